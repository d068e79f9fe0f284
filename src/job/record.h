/* The payload of a journal's record, as journal.h lays it out. */
#ifndef CN_JOB_RECORD_H
#define CN_JOB_RECORD_H

#include "job/journal.h"

#include <stdio.h>

void cn_record_write(FILE *file, const cn_record *record);

/* The caller releases record->rows, also after a failure. record->damage points into `text`. */
cornu_status cn_record_parse(const unsigned char *payload, size_t size, cn_record *record,
                             cn_error *text, cn_error *error);

#endif
