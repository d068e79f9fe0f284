/* How much the light of whole frames changes within a temporal run, which would pass for contrast.
 *
 * If the frames' light has the variance f over its squared mean, a run shows f + (1 + f) K^2. */
#ifndef CN_SPECKLE_FLICKER_H
#define CN_SPECKLE_FLICKER_H

#include "speckle/screen.h"

/* Starts as zeros, and then finds nothing. Release it also after a failure. */
typedef struct cn_flicker {
    size_t run, frames_seen;
    cn_tile *tiles;
    cn_remedy *remedies;
    float *lights; /* of each tile of the last frame; NaN where it is dark or has a glint */
    struct cn_light_step *steps; /* a ring */
    bool has_warned;
} cn_flicker;

cornu_status cn_flicker_start(cn_flicker *flicker, const cn_screen *screen, int run,
                              cn_error *error);
void cn_flicker_release(cn_flicker *flicker);

/* Takes the lone frame that was screened last, and gives f of the run that it ends: 0 if it does
 * not matter, and NaN if it drowns the speckle. */
cornu_status cn_flicker_follow(cn_flicker *flicker, const cn_screen *screen, cn_step *step,
                               int index, float *variance);

#endif
