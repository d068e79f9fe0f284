/* Whether the added particles change what detection finds, as when they lift a frame over a limit
 * of its own, or hide others. The frames' own rows are the evidence: what those gain in a trial,
 * the added particles gain too. */
#ifndef CN_HOLO_SIZES_DISTURBANCE_H
#define CN_HOLO_SIZES_DISTURBANCE_H

#include "holo/sizes/volume.h"

/* Sums over the trials, of a frame's own rows without and with the added particles. Starts as
 * zeros. */
typedef struct cn_disturbance {
    double trials, particles;
    double before, after;
    double before_squares, after_squares, products;
} cn_disturbance;

void cn_disturbance_add(cn_disturbance *sums, size_t particles, size_t before, size_t after);

cn_efficiency_correction cn_disturbance_correction(const cn_disturbance *sums);

/* Warns if the correction, or its error, is large. */
void cn_remark_on_disturbance(cn_step *step, const cn_disturbance *sums);

#endif
