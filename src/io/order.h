/* The numbers in the names of files, as people mean them. */
#ifndef CN_IO_ORDER_H
#define CN_IO_ORDER_H

#include "core/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* frame2 comes before frame10, t0.25 before t0.5, and img-2 before img-1 where there is an img0.
 * The names together decide whether a dash is a sign, and whether a point starts a fraction. */
cornu_status cn_names_sort(char **names, size_t count, cn_error *error);

/* Sorted names that differ in one number alone, a count or a time, which mostly rises by `step`. */
typedef struct cn_counter {
    size_t prefix, suffix; /* the bytes before and after it */
    double step;
    bool is_even; /* every rise is near a whole number of steps */
    int digits;   /* that its whole part is padded to */
    int least_decimals, decimals;
    bool keeps_zeros; /* at the end of a fraction */
    char mark;
    /* Of day, or a date: 120059 is followed by 120100. The second is with milliseconds. */
    bool may_be_time[2];
} cn_counter;

cornu_status cn_counter_find(char *const *names, size_t count, cn_counter *counter, bool *is_found,
                             cn_error *error);

/* How many names are absent between two neighbours. */
size_t cn_counter_gap(const cn_counter *counter, const char *name, const char *next);

/* The name that comes `steps` after this one; of times that jitter, a near one. */
const char *cn_counter_name(const cn_counter *counter, const char *name, size_t steps, char *text,
                            size_t size);

#endif
