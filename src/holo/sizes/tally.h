/* Counts of particles by period and size bin. Memory grows with the pairs of those that are
 * occupied, not with the rows. */
#ifndef CN_HOLO_SIZES_TALLY_H
#define CN_HOLO_SIZES_TALLY_H

#include "holo/sizes/bins.h"
#include "holo/sizes/flags.h"
#include "holo/sizes/region.h"

/* The variance of a sum of cubes needs the sixth power. */
enum { CN_SIZE_POWERS = 7 };

typedef struct cn_size_cell {
    size_t period;
    int bin;
    double sums[CN_SIZE_POWERS]; /* of the diameters' powers from 0, which is the count */
    double misshapen;            /* rows that are left out for their shape */
} cn_size_cell;

/* Fill in the first two, and leave the rest as zeros. Release `cells` with free. */
typedef struct cn_size_tally {
    cn_size_bins bins;
    cn_count_region region;

    cn_size_cell whole[CN_MOST_SIZE_BINS]; /* over all periods */
    /* A long object fits whole into less of the region than a ball of its diameter, and so stands
     * for more objects (Miles and Lantuejoul's weight). These sum the weights and their squares. */
    double weights[CN_MOST_SIZE_BINS][2];
    cn_size_cell *cells;
    size_t cell_count, capacity;
    size_t rows, counted, counted_not_round;
    size_t outside, misshapen, unbinned; /* why the others are not */
} cn_size_tally;

/* Whether it would count the row. */
bool cn_size_tally_takes(const cn_size_tally *tally, const cn_point *particle,
                         const cn_row_flags *flags);

/* `is_counted` may be NULL. */
cornu_status cn_size_tally_add(cn_size_tally *tally, size_t period, const cn_point *particle,
                               const cn_row_flags *flags, bool *is_counted, cn_error *error);

/* Leaves one cell for each pair, in order of period and then of bin. */
void cn_size_tally_sort(cn_size_tally *tally);

/* The bins to show are first <= bin < end: all, or of automatic ones the occupied stretch. */
void cn_size_tally_span(const cn_size_tally *tally, int *first, int *end);

#endif
