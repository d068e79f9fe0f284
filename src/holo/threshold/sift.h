/* From regions to particles, on the host: weak regions go, pieces of one object are merged, the
 * dark rings that a particle casts out of focus go, and then whatever has the wrong size. */
#ifndef CN_HOLO_THRESHOLD_SIFT_H
#define CN_HOLO_THRESHOLD_SIFT_H

#include "holo/threshold/rules.h"

/* Memory that is kept from frame to frame. It starts as zeros. */
typedef struct cn_sifter {
    size_t capacity;
    cn_region *regions; /* the input */
    cn_threshold_particle *particles;
    cn_threshold_particle **order; /* the output: `count` particles by z, then y, then x */
    size_t count;
    int *cell_first, *next_in_cell;
} cn_sifter;

/* Makes room for this many regions. */
cornu_status cn_sifter_reserve(cn_sifter *sifter, size_t regions, cn_error *error);
void cn_sifter_free(cn_sifter *sifter);

/* The result does not depend on the order of the regions. */
void cn_sift(cn_sifter *sifter, size_t regions, const cn_rules *rules);

#endif
