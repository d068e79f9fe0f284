/* What the fit's host code and kernels share. Lengths are in pixels of the working image, z is
 * never negative, and frequencies are in cycles for each pixel. */
#ifndef CN_HOLO_FIT_TYPES_H
#define CN_HOLO_FIT_TYPES_H

enum {
    CN_RINGS_PER_PIXEL = 4, /* samples of a radial profile */
    CN_RING_SUMS = 6,       /* plain, times cos and times sin of an angle; each is complex */
    CN_TILE = 32,           /* side of the squares that list the discs touching them */
    CN_MAX_NODES = 256,
    CN_LONGEST_PROFILE = 768,
    CN_MAX_LOBES = 4,
    CN_MAX_SLOTS = 16,
    CN_STEP_GROUP = 32,
    CN_TILE_GROUP = 32,
    CN_MAX_DISCS = 65535, /* in one list: what a GPU's grid takes along y */
    CN_SCAN_DEPTHS = 16,
    CN_SCAN_RADII = 16,
    CN_LADDERS = 4,
    CN_LADDER_RUNGS = 64,
    CN_BESSEL_STEPS = 32, /* table entries for each unit of the argument */
    CN_CPU_COLUMNS = 16,  /* that one item of the search's filter takes on the CPU */
    CN_BUNDLE = 12        /* planes of a search in which a pixel can give one peak */
};

/* The samples of a profile that a patch of this radius uses. */
#define CN_RINGS_IN(patch) ((int)((patch)*CN_RINGS_PER_PIXEL) + 2)

/* The radii that a scan tries are CN_LADDER_FOOT * CN_LADDER_RATIO^n. Each further ladder has
 * twice as many rungs over the same span, and follows the last in one table. */
#define CN_LADDER_START(ladder) ((CN_LADDER_RUNGS << (ladder)) - CN_LADDER_RUNGS)
#define CN_LADDER_FOOT 0.5f
#define CN_LADDER_RATIO 1.11f

/* After them comes a ladder with even steps, for doubted discs. */
#define CN_EVEN_RUNG 0.4f
#define CN_EVEN_RUNGS 336
#define CN_LADDER_COLUMNS (CN_LADDER_START(CN_LADDERS) + CN_EVEN_RUNGS)

/* A scan has tiles of CN_SCAN_DEPTHS by CN_SCAN_RADII trials. */
#define CN_DEPTH_TILES(disc)                                                                       \
    ((disc)->scanning == CN_SCAN_AXIS || (disc)->radius >= 4 ? 5 : (disc)->radius >= 2.2f ? 2 : 1)
#define CN_RADIUS_TILES(disc)                                                                      \
    ((disc)->scanning == CN_SCAN_AXIS ? 7 : (disc)->radius >= 8 ? 4 : (disc)->radius >= 4 ? 2 : 1)
#define CN_SCAN_TILES(disc)                                                                        \
    ((disc)->scanning > CN_SCAN_NEAR ? CN_DEPTH_TILES(disc) * CN_RADIUS_TILES(disc) : 1)

/* Whether the data bear a disc out well enough to learn the lens from it. */
#define CN_SHOWS_LENS(disc)                                                                        \
    ((disc)->energy > 49 &&                                                                        \
     (disc)->significance * (disc)->significance > 0.64f * (disc)->energy && (disc)->misfit < 1)

enum cn_scan_extent {
    CN_SCAN_OVER,
    CN_SCAN_NEAR, /* one tile round a candidate */
    CN_SCAN_WIDE, /* all sizes and depths near a doubted disc's own */
    CN_SCAN_AXIS  /* any disc that could throw a bright spot where a candidate is */
};

/* No real disc passes 2; a sphere that acts as a lens may look as if it did. */
#define CN_MAX_STRENGTH 3.3f
#define CN_LEAST_STRENGTH 0.1f

/* The share of its step that a modelled disc takes while all goes well. */
#define CN_FULL_GAIN 0.9f

/* A candidate first hears frequencies up to CN_FIRST_BAND over its radius, and twice as many at
 * each step. The other two are the shares of its slab's band at which scans and steps end. */
#define CN_FIRST_BAND 0.75f
#define CN_LAST_SCAN 0.7f
#define CN_FULL_BAND 1.1f

enum cn_disc_role {
    CN_MODELLED, /* its light is subtracted from the hologram */
    CN_PROBING,  /* a candidate, fitted alone to what the model leaves */
    CN_DOUBTED,  /* a copy of a modelled disc, scanned for a better size and depth */
    CN_PROBED,   /* a candidate that needs no more steps */
    CN_REVISED,  /* a doubted disc that has found them */
    CN_DROPPED
};

/* A disc takes its diffracted field times strength * exp(i phase) out of the beam. That factor is 1
 * when it is opaque. */
typedef struct cn_disc {
    float x, y, z, radius, strength, phase;
    int role;
    int origin; /* a candidate's search level; a doubted disc's index in the model */

    /* Where it is drawn: the patch of this radius round it, in its slab's plane. */
    int plane;
    int offset; /* of its profile if it is modelled, or else of its trials */
    float slab_z, slab_band, patch;

    float band; /* a candidate sees frequencies up to about this */
    int scanning;

    float energy; /* of its light, in units of the noise */
    float significance;
    float misfit;  /* unexplained energy of round form, over its own */
    float outline; /* the same for forms with two to four lobes */
    float x_error, y_error, z_error, log_radius_error;

    /* The strength that the data alone would give. */
    float free_log_strength, free_log_error, free_phase, free_phase_error;

    float gain, last_step[6];
} cn_disc;

/* One frequency of the Fourier-Bessel series in which all radial functions are held. */
typedef struct cn_radial_sample {
    float frequency;
    float area;     /* of the ring of frequencies that it stands for */
    float axial;    /* cycles gained on the beam for each pixel of travel */
    float slope;    /* sideways travel for each pixel of travel */
    float response; /* of a pixel */
    float weight;   /* in the fit: about 1 over the noise power */
    float noise;    /* measured noise power times weight */
    float lens;     /* the share that the optics pass */
} cn_radial_sample;

/* Means over the directions of one frequency of the weight that the sensor gives it, times the
 * direction's components. On the device each disc has a row of nodes for each member. */
typedef struct cn_view {
    float all, x, y, xx, xy;
} cn_view;

/* What strengths are like in this hologram. */
typedef struct cn_prior {
    float log_strength, log_spread, phase, phase_spread;
} cn_prior;

typedef struct cn_fit_limits {
    int width, height;
    int padded_width, padded_height;
    int block, blocks_x, blocks_y; /* beam and noise are estimated in squares of `block` pixels */
    int nodes, node_stride, ring_stride;
    float wavelength;
    float taper; /* a disc's spectrum fades out over this much past its slab's band */
    float z_low, z_high, max_radius;
    float max_patch;
    float scan_step; /* between trial depths, in units of 1 / (wavelength band^2) */
} cn_fit_limits;

/* The middle plane of a slab that holds discs. */
typedef struct cn_slab_plane {
    int z;
    float inverse_band;
} cn_slab_plane;

/* The planes that are carried together. */
typedef struct cn_slots {
    cn_slab_plane planes[CN_MAX_SLOTS];
} cn_slots;

typedef struct cn_peak {
    int level, plane, pixel;
    float significance;
} cn_peak;

#endif
