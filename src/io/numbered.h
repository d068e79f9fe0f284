/* A file for each frame, named as f%04d.png says. The series appears whole or not at all. */
#ifndef CN_IO_NUMBERED_H
#define CN_IO_NUMBERED_H

#include "io/output.h"

typedef struct cn_numbered cn_numbered;

/* Whether the name has %d or %04d. */
bool cn_is_numbered(const char *path);

/* Whether the name of `pattern` gives `name` for some number. */
bool cn_numbered_gives(const char *pattern, const char *name, size_t *number);

/* An earlier series, from 0 without a gap, will be replaced whole. Any other file that fits the
 * pattern is refused. Release it also after a failure. */
cornu_status cn_numbered_open(const char *pattern, cn_numbered **series, cn_error *error);

/* The next file. Commit it to add it to the series. */
cornu_status cn_numbered_next(cn_numbered *series, cn_output **output, cn_error *error);

/* Fails if another program holds a file of the earlier series. Call it before any commit. */
cornu_status cn_numbered_check(const cn_numbered *series, cn_error *error);
cornu_status cn_numbered_commit(cn_numbered *series, cn_error *error);
void cn_numbered_release(cn_numbered *series);

#endif
