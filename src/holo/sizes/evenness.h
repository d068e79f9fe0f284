/* Whether the particles fill the volume evenly, as its measurement assumes: the places of the rows
 * are compared with those of the simulated particles that were found. */
#ifndef CN_HOLO_SIZES_EVENNESS_H
#define CN_HOLO_SIZES_EVENNESS_H

#include "holo/sizes/tally.h"

enum { CN_EVENNESS_LAYERS = 12 };

/* Counts by size bin, axis and layer of the region's bounds. Starts as zeros. */
typedef struct cn_place_counts {
    double counts[CN_MOST_SIZE_BINS][3][CN_EVENNESS_LAYERS];
} cn_place_counts;

/* By the size that was measured; one in no bin is left out. */
void cn_place_counts_add(cn_place_counts *places, const cn_size_tally *tally, const double at[3],
                         double diameter);

/* Warns of the end of the region that most clearly lacks rows, if one does. */
void cn_remark_on_evenness(cn_step *step, const cn_size_tally *tally, const cn_place_counts *rows,
                           const cn_place_counts *simulated);

#endif
