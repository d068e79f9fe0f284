/* The steps of time that a distribution is given for. */
#ifndef CN_HOLO_SIZES_PERIODS_H
#define CN_HOLO_SIZES_PERIODS_H

#include "operation/origin.h"

typedef struct cn_size_period {
    size_t first; /* the index of its first frame in the origin */
    double start_s;
} cn_size_period;

/* Starts as zeros. A step of time in which no frame was taken has no period. */
typedef struct cn_periods {
    cn_size_period *items;
    size_t count, capacity;
} cn_periods;

/* Periods start at multiples of `every_s`; with 0 there is one. With `fps` 0, the times are the
 * recording's own, of which about two are read for each period. */
cornu_status cn_periods_find(cn_origin *origin, double every_s, double fps, cn_periods *periods,
                             cn_error *error);

/* That of a frame, by its index in the origin. */
size_t cn_period_of(const cn_periods *periods, size_t index);

/* How many of a period's frames were not skipped. */
size_t cn_period_frames(const cn_periods *periods, size_t period, const cn_origin *origin);

#endif
