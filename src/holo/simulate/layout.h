/* What the simulator's host code and kernels share. Lengths are in samples, of which a pixel holds
 * `oversample` along each side. */
#ifndef CN_HOLO_SIMULATE_LAYOUT_H
#define CN_HOLO_SIMULATE_LAYOUT_H

enum {
    CN_DISC_BATCH = 16, /* discs that one launch adds */
    CN_DISC_TILE = 32,  /* on the CPU an item is a square of samples, which suits its cache */
    CN_PROFILE_RUN = 64 /* and a run of a profile's entries */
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

typedef struct cn_sensor {
    int width, height, oversample;
    int bytes;        /* of a pixel: 1 or 2, or 4 for floats */
    float level, top; /* the beam's peak and the greatest value, in grey levels */
    float falloff;    /* the beam is exp(-falloff r^2), with r in pixels from its centre */
    float centre_x, centre_y;
    float electrons;  /* that the beam's peak frees in a pixel; 0 for no shot noise */
    float read_noise; /* as a share of the beam's peak */
    unsigned key_low, key_high;
} cn_sensor;

#endif
