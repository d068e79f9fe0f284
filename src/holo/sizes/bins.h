/* The size bins of a distribution. Diameters are in um. */
#ifndef CN_HOLO_SIZES_BINS_H
#define CN_HOLO_SIZES_BINS_H

#include "core/error.h"

#include <stdbool.h>

enum { CN_MOST_SIZE_BINS = 200 };

/* Bin i holds edges[i] <= diameter < edges[i + 1]. */
typedef struct cn_size_bins {
    int count;
    double edges[CN_MOST_SIZE_BINS + 1];
    bool is_automatic; /* they then span every size, and only the occupied stretch is shown */
} cn_size_bins;

/* Reads A:B:STEP, or edges with commas between them. NULL gives ten bins to a decade. */
cornu_status cn_size_bins_parse(const char *text, cn_size_bins *bins, cn_error *error);

/* -1 outside all bins. */
int cn_size_bin_of(const cn_size_bins *bins, double diameter);

static inline double cn_size_bin_middle(const cn_size_bins *bins, int bin)
{
    return (bins->edges[bin] + bins->edges[bin + 1]) / 2;
}

static inline double cn_size_bin_width(const cn_size_bins *bins, int bin)
{
    return bins->edges[bin + 1] - bins->edges[bin];
}

#endif
