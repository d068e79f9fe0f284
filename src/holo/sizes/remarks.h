/* What the user of holo.sizes should know beside its tables. */
#ifndef CN_HOLO_SIZES_REMARKS_H
#define CN_HOLO_SIZES_REMARKS_H

#include "holo/sizes/moments.h"
#include "holo/sizes/specimen.h"

/* Tells which rows are not counted and which bins are doubtful, and sums up the whole recording. */
void cn_remark_on_sizes(cn_step *step, const cn_size_tally *tally, const cn_sample_volume *volume,
                        size_t frames);

/* Warns if the table has other rows than the run wrote, by their number. */
void cn_remark_on_lost_rows(cn_step *step, const cn_specimen *specimen);

#endif
