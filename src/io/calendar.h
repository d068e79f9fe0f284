/* Dates and times of day in the names of files, where their biggest part does not come first. */
#ifndef CN_IO_CALENDAR_H
#define CN_IO_CALENDAR_H

#include <stddef.h>

/* What rewriting may add to a name. */
enum { CN_CALENDAR_GROWTH = 3 };

/* Rewrites a date in each name as 2025-12-30, and a 12-hour time as a 24-hour one, so that they
 * sort field by field. Day and month are told apart by all names together: where both could be
 * either, the dates are those that span less time. */
void cn_rewrite_calendars(char *const *names, size_t count);

#endif
