/* What the fit's host code and kernels share. Lengths are in pixels of the working image, z is
 * never negative, and frequencies are in cycles for each pixel. Energies and costs are in units of
 * the noise's variance, as a chi-square is. */
#ifndef CN_HOLO_FIT_TYPES_H
#define CN_HOLO_FIT_TYPES_H

enum {
    CN_RINGS_PER_PIXEL = 4, /* samples of a radial profile */
    CN_RING_SUMS = 6,       /* plain, times cos and times sin of an angle; each is complex */
    CN_TILE = 32,           /* side of the squares that list the particles touching them */
    CN_MAX_SAMPLES = 256,
    CN_LONGEST_PROFILE = 768,
    CN_MAX_LOBES = 4,
    CN_MAX_SLOTS = 16,
    CN_SUM_GROUP = 32, /* work-items that share one particle's sums on a GPU */
    CN_TILE_GROUP = 32,
    CN_MAX_PARTICLES = 65535, /* in one list: what a GPU's grid takes along y */
    CN_BESSEL_STEPS = 32,     /* table entries for each unit of the argument */
    CN_CPU_COLUMNS = 16,      /* that one item of the search's filter takes on the CPU */
    CN_LENS_RINGS = 56,       /* a pixel apart: see select/lens_scan.h */
    CN_BUNDLE = 12            /* planes of a search in which a pixel can give one peak */
};

/* The samples of a profile that a patch of this radius uses. */
#define CN_RINGS_IN(patch) ((int)((patch)*CN_RINGS_PER_PIXEL) + 2)

/* The Fourier-Bessel series in which all radial functions are held. */
typedef struct cn_radial_samples {
    float frequency[CN_MAX_SAMPLES];
    float area[CN_MAX_SAMPLES];     /* of the ring of frequencies that a sample stands for */
    float axial[CN_MAX_SAMPLES];    /* cycles gained on the beam for each pixel of travel */
    float slope[CN_MAX_SAMPLES];    /* sideways travel for each pixel of travel */
    float response[CN_MAX_SAMPLES]; /* of a pixel, times the MTF */
    float aperture[CN_MAX_SAMPLES]; /* the share of the ring that lies inside it */
    float weight[CN_MAX_SAMPLES];   /* in the fit: about 1 over the noise power */
    float noise[CN_MAX_SAMPLES];    /* measured noise power times weight */
} cn_radial_samples;

/* With rho the frequency over the rim's, the pupil's amplitude is exp(MTF_2 rho^2 + MTF_4 rho^4).
 * The others are phases in waves: rho^4, rho^3 (cos, sin) phi, rho^2 (cos, sin) 2 phi and
 * rho^3 (cos, sin) 3 phi. Those before CN_COUPLED_TERMS trade against a particle's parameters. */
enum cn_pupil_term {
    CN_SPHERICAL,
    CN_MTF_2,
    CN_MTF_4,
    CN_COMA_X,
    CN_COMA_Y,
    CN_COUPLED_TERMS,
    CN_ASTIGMATISM_X = CN_COUPLED_TERMS,
    CN_ASTIGMATISM_Y,
    CN_TREFOIL_X,
    CN_TREFOIL_Y,
    CN_PUPIL_TERMS
};

typedef struct cn_pupil {
    float terms[CN_PUPIL_TERMS];
    float aperture; /* the frequency that is half passed, or 0 if none is cut */
    float edge;     /* the frequencies over which the aperture fades out */
} cn_pupil;

/* The last three are a particle's traits, which its material has a prior for. */
enum cn_fit_parameter {
    CN_X,
    CN_Y,
    CN_Z,
    CN_LOG_RADIUS,
    CN_INDEX,
    CN_LOG_STRENGTH,
    CN_PHASE,
    CN_OWN_PARAMETERS,
    CN_ALL_PARAMETERS = CN_OWN_PARAMETERS + CN_COUPLED_TERMS
};
enum cn_trait { CN_TRAIT_INDEX, CN_TRAIT_STRENGTH, CN_TRAIT_PHASE, CN_TRAITS };

/* Masks are fitted apart, and join the others only in the final list. */
enum cn_model_kind { CN_DISC, CN_SPHERE, CN_MASK };

/* What the particles of one kind are like. */
typedef struct cn_material {
    float mean[CN_TRAITS], spread[CN_TRAITS];
    float price;                          /* of belonging to it */
    float pupil_change[CN_COUPLED_TERMS]; /* since the residual was measured */
    float log_radius, size_weight;        /* a prior that only follow/throng.c gives any weight */
} cn_material;

enum cn_particle_role {
    CN_MODELLED, /* its light is subtracted from the hologram */
    CN_TRIAL,    /* it might take the place of one or two modelled particles */
    CN_PROBING,  /* a candidate, fitted alone to what the model leaves */
    CN_PROBED,   /* a candidate that needs no more steps */
    CN_DROPPED
};

enum cn_scan_extent {
    CN_SCAN_OVER,
    CN_SCAN_NEAR, /* one tile round a candidate */
    CN_SCAN_WIDE, /* all sizes and depths near a trial's own */
    CN_SCAN_AXIS  /* any disc that could throw a bright spot where a candidate is */
};

/* No real disc passes 2; a sphere that acts as a lens may look as if it did. */
#define CN_MAX_STRENGTH 3.3f
#define CN_LEAST_RADIUS 0.3f
#define CN_LEAST_INDEX 0.2f
#define CN_GREATEST_INDEX 5.0f

/* Beyond this, a sphere's series is too long for single precision, and is within 0.4% of a disc. */
#define CN_MAX_SIZE_PARAMETER 4000.0f
#define CN_LEAST_SIZE_PARAMETER 0.3f

/* The share of its step that a modelled particle takes while all goes well. */
#define CN_FULL_GAIN 0.9f

/* A candidate's band limit starts at CN_FIRST_BAND over its radius, and doubles at each step. The
 * other two are the shares of its full band at which scans and steps end. */
#define CN_FIRST_BAND 0.75f
#define CN_LAST_SCAN 0.7f
#define CN_FULL_BAND 1.1f

/* A particle takes its model's field times strength * exp(i phase) out of the beam. That factor is
 * 1 for an opaque disc, and the amplitude factor for a sphere. */
typedef struct cn_particle {
    float x, y, z, radius, strength, phase;
    float index; /* of a sphere, over the medium's */
    int model;   /* the members up to here set its light */
    int material, role;
    int level;       /* of the search that found a candidate */
    int replaces[2]; /* a trial's rivals in the model; the second may be -1 */
    int site;        /* where its data are: see solve/sites.clh */
    int was_split, was_restarted;
    struct {
        float z, radius, strength, phase, cost;
    } former; /* while a restart is on trial: see select/restarts.c */

    /* Where it is drawn: the patch of this radius round it, in its slab's plane. */
    int plane;
    int offset; /* of its profile */
    float slab_z, patch;
    float full_band;  /* its spectrum fades out from here on */
    float place_band; /* the frequency whose light its place is true for: see CN_CONE_COMA */

    float band; /* the band limit of a candidate or a trial */
    int scanning;

    float forward[2]; /* its light on the axis over an opaque disc's: real and imaginary */
    float energy;     /* of its light */
    float saving;     /* how far it lowers the chi-square; for a trial, beyond what its rivals do */
    float price;      /* of its traits */
    float flaws;      /* the price of lying where a stronger particle's model may err */
    float noise;      /* the variance of what is left at it, over that which the weights assume */
    float misfit;     /* unexplained energy of round form beyond chance, over its own */
    float outline;    /* the same for forms with two to four lobes */
    float errors[CN_INDEX + 1];
    float ambiguity[2]; /* the spread of z and of log radius over other minima of the cost */

    /* The traits that its data alone would give, and the weights that their priors had. */
    float free_traits[CN_TRAITS], free_errors[CN_TRAITS], prior_weights[CN_TRAITS];

    float gain, last_step[CN_OWN_PARAMETERS];

    /* Near its focus, a sphere's equations fall far short of its stiffness. It then takes just this
     * share of each step, and neither a site nor the shared step judges it. Otherwise 0. */
    float lens_gain;
} cn_particle;

/* The noise that weighs a particle's data against its priors and prices. Where nothing fits, what
 * explains most is still best. */
#define CN_WEIGHING_NOISE(particle) fminf((particle)->noise, 1 + (particle)->energy / 1000)

/* The normal equations of one particle, as if the others stood still. */
#define CN_TRIANGLE(row, column) ((row) * ((row) + 1) / 2 + (column))
enum cn_equation_sum {
    CN_SUM_SAVING,
    CN_SUM_EXCESS,         /* the residual's round part in the main lobes, less its noise */
    CN_SUM_EXPECTED,       /* that noise */
    CN_SUM_WEIGHT,         /* of each frequency for depth and size, and with that weight: */
    CN_SUM_FRAME_NOISE,    /* the noise as measured over the frame, */
    CN_SUM_PARTICLE_NOISE, /* and in the residual's round part at this particle */
    CN_SUM_PULLS           /* the right-hand sides, and after them the matrix's lower triangle */
};
#define CN_EQUATION_SUMS(parameters) (CN_SUM_PULLS + (parameters) + CN_TRIANGLE(parameters, 0))

/* What a particle's residual with so many lobes says of the pupil term with as many. */
typedef struct cn_lobe_sums {
    float pulls[2], stiffness;
    float excess; /* its energy beyond chance */
} cn_lobe_sums;

/* At one sample, summed over particles: their energy if the aperture passed all; the parts of it
 * that the hologram holds, in phase and ahead of it; and the hologram's round light, and its
 * noise's. */
typedef struct cn_ring_evidence {
    float energy, passed, ahead, light, noise;
} cn_ring_evidence;

typedef struct cn_fit_limits {
    int width, height;
    int padded_width, padded_height;
    int block, blocks_x, blocks_y; /* beam and noise are estimated in squares of `block` pixels */
    float border;                  /* the weights rise from the frame's edge over so many pixels */
    int samples, sample_stride, ring_stride;
    float wavelength;
    float rim;          /* the frequency at which the pupil's terms have their values */
    float curvature;    /* 1 over the distance of a point source; 0 in a plane wave */
    float handedness;   /* -1 where z is negative, which conjugates a sphere's spectrum */
    float widest_taper; /* see CN_TAPER */
    float z_low, z_high, max_radius;
    float max_patch;
    float scan_step; /* between trial depths, in units of 1 / (wavelength band^2) */
} cn_fit_limits;

/* A particle's spectrum fades out over this much past its full band, which keeps its patch small.
 */
#define CN_LEAST_TAPER 0.03f
#define CN_TAPER(full_band, limits)                                                                \
    fminf(fmaxf(0.32f * (full_band), CN_LEAST_TAPER), (limits).widest_taper)

/* Whether a particle is so far away, for the frame's size, that few of its fringes are recorded. */
#define CN_IS_FAR(particle) ((particle)->full_band < 0.13f)

/* Of a point source: see holo/optics.h. */
#define CN_MAGNIFICATION(particle, limits)                                                         \
    ((1 + (particle)->z * (limits).curvature) /                                                    \
     (1 + (((particle)->x - 0.5f * (limits).width) * ((particle)->x - 0.5f * (limits).width) +     \
           ((particle)->y - 0.5f * (limits).height) * ((particle)->y - 0.5f * (limits).height)) *  \
              0.25f * (limits).curvature * (limits).curvature))

/* Off a point source's axis, the light of frequency f seems to come from 1 + CN_CONE_COMA f^2 times
 * as far from it. Patches are round and leave that out; the equations have it. */
#define CN_CONE_COMA(particle, limits)                                                             \
    ((particle)->z * (limits).curvature * ((particle)->z * (limits).curvature + 2) *               \
     (limits).wavelength * (limits).wavelength / 4)

/* 2 pi times the true radius, over the wavelength. */
#define CN_SIZE_PARAMETER(particle, limits)                                                        \
    (6.2831853f * (particle)->radius / (limits).wavelength / CN_MAGNIFICATION(particle, limits))

/* The part of a padded plane that is in use, and the plane's depth. It may reach over the plane's
 * edges and come in at the other side. Its corner is that of a tile. */
typedef struct cn_window {
    int z, left, top, width, height;
} cn_window;

/* The nearest place from a window's start to its end. One that is as long as the plane has neither.
 */
#define CN_CLIPPED(place, start, length, period)                                                   \
    ((length) == (period)           ? (place)                                                      \
     : (place) < (start)            ? (start)                                                      \
     : (place) > (start) + (length) ? (start) + (length)                                           \
                                    : (place))

/* Planes that are propagated together. All but the last are whole tiles high. */
typedef struct cn_slots {
    cn_window windows[CN_MAX_SLOTS];
    int count;
} cn_slots;

typedef struct cn_peak {
    int level, plane, pixel;
    float significance;
} cn_peak;

#endif
