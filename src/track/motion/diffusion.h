/* The diffusion coefficient and the localisation error, from the first lags of the displacements.
 * Along each axis, <dx^2> = 2 D t + 2 sigma^2 - 2/3 D exposure (Savin and Doyle 2005). */
#ifndef CN_TRACK_MOTION_DIFFUSION_H
#define CN_TRACK_MOTION_DIFFUSION_H

#include "track/motion/input.h"

/* Along one axis, in um and the detections' unit of time. NaN where the tracks are too short. */
typedef struct cn_diffusion {
    double coefficient, error;
    double intercept, intercept_error; /* of the line, at a lag of 0 */
    int lags;                          /* that it was fitted to */
} cn_diffusion;

/* Of the tracks from `first` up to `end`, over this many lags. */
cn_diffusion cn_diffusion_over(const cn_motion *motion, int32_t first, int32_t end, int direction,
                               int lags);

/* Of all tracks, over the number of lags that suits their noise (Michalet and Berglund 2012). */
cn_diffusion cn_diffusion_of(const cn_motion *motion, int direction);

/* The variance of a position. It is negative where the model does not hold. */
static inline double cn_localisation_variance(cn_diffusion fit, double exposure)
{
    return fit.intercept / 2 + fit.coefficient * exposure / 3;
}

#endif
