/* The tables of holo.sizes. */
#ifndef CN_HOLO_SIZES_TABLES_H
#define CN_HOLO_SIZES_TABLES_H

#include "holo/sizes/moments.h"

enum { CN_BINS_PORT, CN_SUMMARY_PORT, CN_PLOT_PORT };

/* One period's particles. */
typedef struct cn_size_distribution {
    const cn_size_tally *tally;
    const cn_sample_volume *volume;
    const cn_size_cell *cells; /* in order of bin; empty ones may be left out */
    size_t cell_count;
    double start_s; /* NaN for the whole recording */
    double frames;
} cn_size_distribution;

/* Queues an empty table on each wanted port; the summary's is NULL if it is not. */
cornu_status cn_size_tables_start(cn_step *step, bool has_times, cornu_table *tables[2]);

/* Adds a row for each bin that is shown, and one to the summary. */
cornu_status cn_size_tables_add(cornu_table *const tables[2], const cn_size_distribution *sizes,
                                cn_error *error);

#endif
