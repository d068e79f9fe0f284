/* Adds simulated particles to a recorded frame, as its optics would show them. */
#ifndef CN_HOLO_SIZES_INJECT_H
#define CN_HOLO_SIZES_INJECT_H

#include "holo/fit/instrument.h"
#include "holo/simulate/scene.h"

/* What the particles are like, and how they are seen. */
typedef struct cn_injection {
    cn_optics optics;
    double medium_index;
    cn_instrument instrument; /* all zeros for perfect optics */
    double particle_index;    /* NaN for discs */
    double strength;          /* of the discs; spheres have the instrument's amplitude factor */
} cn_injection;

/* The light above `dark`, which may be NULL or a single level, is multiplied by the particles'
 * hologram; so they get the frame's own beam, noise and neighbours. The result is a new frame of
 * floats, as rounding would take away fringes of less than a count. The images are dense, in host
 * memory. Places count from the frame's own first pixel. */
cornu_status cn_inject(cn_step *step, const cn_injection *injection, cn_points particles,
                       const cornu_array *frame, const cornu_array *dark, cornu_array **result);

#endif
