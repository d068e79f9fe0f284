/* Unbiased moments of the light, which may be averaged over time and over regions.
 *
 * If the samples of a window have the share c of the speckle's variance S in common, then their
 * variance V (divisor N) and their mean M expect <V> = (1 - c) S and <M^2> = Q + c S, where Q is
 * the square of the true mean. The camera's noise adds to both. Each window's V and M give S and Q,
 * nothing is cut off at 0, and K^2 = <S> / <Q> comes last. Frames count as independent. */
#ifndef CN_SPECKLE_MOMENTS_H
#define CN_SPECKLE_MOMENTS_H

#include "speckle/calibration.h"
#include "speckle/moments_plan.h"
#include "speckle/recipe.h"

typedef struct cn_moments {
    cn_device *device;
    cn_moments_plan plan;
    cn_buffer *roots;
} cn_moments;

cornu_status cn_moments_start(cn_moments *moments, cn_arena *arena, cn_moments_plan plan,
                              const cn_speckle_calibration *calibration, cn_error *error);

/* From maps of the windows' K^2 and means to the first two planes. The frames were means of
 * `blended` frames, and so have less noise. */
void cn_moments_of(const cn_moments *moments, const cn_buffer *squares, const cn_buffer *means,
                   int blended, cn_buffer *planes);

/* From planes to a map of recipe.result. `static_share` is 0, a share or CN_MEASURED_SHARE. */
void cn_moments_to_map(cn_device *device, cn_recipe recipe, float static_share,
                       cn_unweighted unweighted, int width, int height, const cn_buffer *planes,
                       cn_buffer *map);

#endif
