/* OUTPUT.resume: the results of a run so far, which survive any kind of break.
 *
 * Version 1 is a line of JSON that identifies the run, then records. A record is its payload's
 * size, the payload's FNV-1a hash, and the payload: kind, frame, and then a table or a text.
 * Numbers are 64 bits, little-endian; a text is its length and its bytes; a table is its numbers of
 * rows and columns, then each column's name, type and cells. */
#ifndef CN_JOB_JOURNAL_H
#define CN_JOB_JOURNAL_H

#include "core/table.h"
#include "job/monitor.h"

#include <jansson.h>

typedef struct cn_journal cn_journal;

typedef enum cn_record_kind { CN_NO_RECORD = 0, CN_ROWS = 1, CN_FRAME_END = 2 } cn_record_kind;

typedef struct cn_record {
    cn_record_kind kind;
    size_t frame;
    cornu_table *rows;
    const char *damage; /* at a frame's end: why it was skipped, or NULL */
} cn_record;

/* Starts a journal, or takes up one whose identity agrees (see identity.h). Keeps the frames below
 * `limit` that were finished, and cuts off the rest. Release it also after a failure. */
cornu_status cn_journal_open(const char *path, const json_t *identity, size_t limit,
                             cn_monitor *monitor, cn_journal **journal, cn_error *error);

/* Removes the file if the run is `complete`, or if it holds nothing to go on from. */
void cn_journal_release(cn_journal *journal, bool complete);

/* The next record that was kept, valid until the next call. Read them all before adding any. */
cornu_status cn_journal_read(cn_journal *journal, cn_record *record, cn_error *error);

/* A frame's end hands everything to the system. */
cornu_status cn_journal_add(cn_journal *journal, const cn_record *record, cn_error *error);

#endif
