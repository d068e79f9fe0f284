/* Colour histograms of 8 x 8 x 8 bins, and their distance. Grey counts as three equal colours. */
#ifndef CN_SIMILARITY_HISTOGRAM_H
#define CN_SIMILARITY_HISTOGRAM_H

#include "device/simd.h"
#include "similarity/histogram_shape.h"
#include "similarity/pixels.h"

typedef struct cn_colour_counts {
    uint32_t bins[CN_COLOUR_BINS];
} cn_colour_counts;

/* `scratch` is a buffer of the size of the counts. */
cornu_status cn_count_colours(cn_device *device, cn_byte_image image, cn_buffer *scratch,
                              cn_colour_counts *counts, cn_error *error);

/* Of some rows, with each level shared between its two nearest bins, so that no small change of
 * colour moves much. */
cornu_status cn_share_colours(cn_device *device, cn_byte_image image, cn_colour_counts *counts,
                              cn_error *error);

/* sqrt(1 - sum sqrt(a b)) of the normalised counts, as OpenCV's HISTCMP_BHATTACHARYYA. */
double cn_bhattacharyya_distance(const cn_colour_counts *a, const cn_colour_counts *b);

/* Adds to `bins` atomically. */
typedef void cn_colour_counter(const uint8_t *samples, int pixels, int channels, uint32_t *bins);
CN_SIMD_DECLARE(cn_colour_counter, cn_cpu_count_colours);

#endif
