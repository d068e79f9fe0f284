/* A recording as a sequence of one or more files, whose frames are numbered through. */
#ifndef CN_JOB_SEQUENCE_H
#define CN_JOB_SEQUENCE_H

#include "core/array.h"
#include "job/monitor.h"
#include "job/settings.h"

#include <cornu/io.h>

/* What opening a file told. One that is too damaged to open counts as a single frame. */
typedef struct cn_sequence_file {
    size_t first, frames;
    char *damage; /* NULL for a file that opens */
    char format[16];
    cornu_dtype dtype;
    size_t shape[CORNU_AXES];
    cn_frame_metadata metadata;
    bool sequential;
} cn_sequence_file;

/* Fill in the paths and open it. */
typedef struct cn_sequence {
    cn_paths paths;
    const char *raw, *channel, *stored;
    int threads;
    cn_sequence_file *files;
    const cn_sequence_file *model; /* the first that opens */
    size_t frames;                 /* SIZE_MAX for a pipe */
    bool sequential;
    bool clocks_restart; /* each file counts time from its own start */
    /* The reader of a single file, for the first cursor: a pipe cannot be opened twice. */
    _Atomic(cornu_reader *) spare;
} cn_sequence;

/* Puts the files in natural order and opens each. Fails if none is sound. The option `raw` counts
 * only if they `may_be_raw`. */
cornu_status cn_sequence_open(cn_sequence *recording, const cn_settings *settings, bool may_be_raw,
                              cn_monitor *monitor, cn_error *error);
void cn_sequence_clear(cn_sequence *recording);

size_t cn_sequence_frame_bytes(const cn_sequence *recording);

/* The index of the file that holds a frame. */
size_t cn_sequence_file_of(const cn_sequence *recording, size_t number);
bool cn_sequence_has_times(const cn_sequence *recording);

/* Fails unless all files have frames of one size and type. */
cornu_status cn_sequence_check_alike(const cn_sequence *recording, cn_error *error);

/* See cornu_job_inspect. */
cornu_status cn_sequence_describe(const cn_sequence *recording, cornu_table **files,
                                  cn_error *error);

/* One thread's place in a recording. It starts as {recording, context}; release the reader. */
typedef struct cn_cursor {
    cn_sequence *recording;
    cornu_context *context;
    cornu_reader *reader;
    size_t file;
} cn_cursor;

/* Fills an array of its file's type and shape. `found` is false past the end of a pipe.
 * CORNU_ERROR_DATA concerns this frame alone. */
cornu_status cn_cursor_read(cn_cursor *cursor, size_t number, cornu_array *frame, bool *found,
                            cn_error *error);

#endif
