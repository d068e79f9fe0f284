/* Results so far, in a file that survives any kind of break: OUTPUT.resume, or a part.
 *
 * Version 1 is a line of JSON that identifies the run (identity.h), then records. Each is its
 * payload's size, the payload's FNV-1a hash, and the payload (record.h). A part's first line also
 * has "part": [FIRST, END], its steps counted from 0. */
#ifndef CN_PIPELINE_CHECKPOINT_H
#define CN_PIPELINE_CHECKPOINT_H

#include "pipeline/monitor.h"
#include "pipeline/record.h"

#include <jansson.h>

typedef struct cn_checkpoint cn_checkpoint;

/* A run can go on after a multiple of `period` steps, up to `limit`; with windows, only before the
 * first damaged frame. */
typedef struct cn_restart {
    size_t period, limit;
    bool has_windows;
} cn_restart;

/* The steps first <= n < end can be taken from it. */
typedef struct cn_coverage {
    size_t first, end;
    bool has_flush; /* then the records of the flush follow */
    bool is_shared; /* it is the part 0 to 0 */
} cn_coverage;

/* Starts a resume file, or takes up one whose identity agrees, and cuts off what the run cannot go
 * on from. Release a checkpoint also after a failure. */
cornu_status cn_checkpoint_resume(const char *path, const json_t *identity, cn_restart restart,
                                  cn_monitor *monitor, cn_checkpoint **checkpoint, cn_error *error);

/* To read. It fails with CORNU_ERROR_DATA unless the part is whole. */
cornu_status cn_checkpoint_open_part(const char *path, const json_t *identity, cn_restart restart,
                                     cn_checkpoint **checkpoint, cn_error *error);

/* To write. It appears with cn_checkpoint_complete. */
cornu_status cn_checkpoint_create_part(const char *path, const json_t *identity, size_t first,
                                       size_t end, cn_checkpoint **checkpoint, cn_error *error);

cn_coverage cn_checkpoint_coverage(const cn_checkpoint *checkpoint);

/* The next record that is covered, valid until the next call. Read them all before adding any. */
cornu_status cn_checkpoint_read(cn_checkpoint *checkpoint, const cn_record **record,
                                cn_error *error);

/* A step's end hands everything to the system. */
cornu_status cn_checkpoint_add(cn_checkpoint *checkpoint, const cn_record *record, cn_error *error);

/* Places a part; lets a resume file go. */
cornu_status cn_checkpoint_complete(cn_checkpoint *checkpoint, cn_error *error);

/* Removes a resume file that holds nothing to go on from. */
void cn_checkpoint_release(cn_checkpoint *checkpoint);

#endif
