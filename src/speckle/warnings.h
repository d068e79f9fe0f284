/* Warnings about first frames and first maps that point to a mistake in the set-up or the flags.
 * They copy a few rows to the host, so ask cn_meter.may_warn first. */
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

/* Whether the first frame in view is clipped. */
cornu_status cn_warn_of_clipping(cn_step *step, int port);

/* Whether a map is empty or, if it holds flow, at rest. */
cornu_status cn_warn_of_map(cn_step *step, const cn_buffer *map, int width, int height,
                            bool is_flow);

#endif
