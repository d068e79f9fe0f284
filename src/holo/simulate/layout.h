/* What the simulator's host code and kernels share. Lengths are in samples, of which a pixel holds
 * `oversample` along each side. */
#ifndef CN_HOLO_SIMULATE_LAYOUT_H
#define CN_HOLO_SIMULATE_LAYOUT_H

enum {
    CN_DISC_BATCH = 16,      /* discs that one launch adds */
    CN_DISC_TILE = 32,       /* on the CPU an item is a square of samples, which suits its cache */
    CN_PROFILE_RUN = 64,     /* and a run of a profile's entries */
    CN_SCATTERER_BATCH = 64, /* particles with tables of amplitudes that one launch adds */
    CN_SAMPLE_RUN = 32       /* an item of those on the CPU; it divides half of every fast length */
};

/* A disc and its radial profile, whose entry i lies at the radius first_radius + i * step. */
typedef struct cn_simulated_disc {
    float x, y, z, radius;
    float first_radius, step;
    int entries; /* the last two are zero, for samples that the light does not reach */
    int rim_nodes;
} cn_simulated_disc;

typedef struct cn_disc_light {
    float wavelength;
    /* Waves fade out between these sines of their angle to the axis. */
    float full_sine, last_sine;
    int profile_stride;
} cn_disc_light;

/* A particle and its table of amplitudes. */
typedef struct cn_scatterer {
    float x, y, z;
    int first_entry, entries;
    float entries_per_chord;
    /* For a diverging beam only: the direction of the ray from the source, and 1 / its length. */
    float radius, ray_x, ray_y, ray_z, curvature;
} cn_scatterer;

/* Light that lands `reach` from the tile's middle is halved, within a fade from 1 to 0. */
typedef struct cn_tile_side {
    int length; /* of the transform */
    float middle, reach, half_fade;
} cn_tile_side;

typedef struct cn_spectral_tile {
    cn_tile_side x, y;
    float wavelength;
    float rim; /* the sine of the steepest wave; 1 without a lens */
    int has_lens;
    /* In waves at the rim: the parts in cos and sin of 2 phi, of phi, and of 3 phi. */
    float astigmatism_x, astigmatism_y, coma_x, coma_y, trefoil_x, trefoil_y, spherical;
} cn_spectral_tile;

/* The field over the pixels from (left, top) on, with a border of one sample. Its components follow
 * each other, `rows` apart; the first lies along the beam's polarisation. */
typedef struct cn_field_patch {
    int left, top;
    int stride, components, rows;
} cn_field_patch;

typedef struct cn_sensor {
    int width, height, oversample;
    int bytes;        /* of a pixel: 1 or 2, or 4 for floats */
    float level, top; /* the beam's peak and the greatest value, in grey levels */
    float falloff;    /* the beam is exp(-falloff r^2), with r in pixels from its centre */
    float centre_x, centre_y;
    float electrons;  /* that the beam's peak frees in a pixel; 0 for no shot noise */
    float read_noise; /* as a share of the beam's peak */
    float amplitude_factor;
    unsigned key_low, key_high;
} cn_sensor;

#endif
