/* Warnings about frames and first maps that point to a mistake in the set-up or the flags.
 * They copy a few rows to the host, so ask cn_speckle_intake.may_read first. */
#ifndef CN_SPECKLE_WARNINGS_H
#define CN_SPECKLE_WARNINGS_H

#include "operation/step.h"

/* Of some rows of a map. */
typedef struct cn_glance {
    double nan_share, zero_share;
    double geometric_mean; /* of the values above 0 */
} cn_glance;

cornu_status cn_glance_at(cn_step *step, const cn_buffer *map, int width, int height,
                          cn_glance *glance);

/* Names the first of these frames in view that is clipped. It is for those that are not repaired.
 */
cornu_status cn_warn_of_clipping(cn_step *step, int first, int frames, bool *has_warned);

/* Whether a map is empty or, if it holds flow, at rest. */
cornu_status cn_warn_of_map(cn_step *step, const cn_buffer *map, int width, int height,
                            bool is_flow);

#endif
