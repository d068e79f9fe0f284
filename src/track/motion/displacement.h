/* The mean squared displacement of all tracks. */
#ifndef CN_TRACK_MOTION_DISPLACEMENT_H
#define CN_TRACK_MOTION_DISPLACEMENT_H

#include "track/motion/diffusion.h"

typedef struct cn_lag {
    double time;                /* in the detections' unit */
    double msd, error, axes[3]; /* um^2; the error is NaN for one track */
    int64_t frames, pairs, tracks;
} cn_lag;

typedef struct cn_displacements {
    cn_lag *lags; /* those that have any pair; release it with free */
    int count;
} cn_displacements;

/* Each track's mean weighs as its number of independent pairs (Qian, Sheetz and Elson 1991). */
cornu_status cn_displacements_of(const cn_motion *motion, int most_lags, cn_displacements *result,
                                 cn_error *error);

/* Over some lags beyond those of `fit`, which is across: how many times its coefficient the slope
 * is. 1 unless the difference is both significant and large. */
double cn_departure_from_diffusion(const cn_motion *motion, cn_diffusion fit);

/* Warns, and gives true, if the tracks depart from diffusion as a whole or some run straight. */
bool cn_warn_unless_diffusion(cn_step *step, const cn_motion *motion, cn_diffusion fit);

#endif
