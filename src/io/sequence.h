/* A recording as one sequence of frames with one clock: from files, from memory or from a caller.
 */
#ifndef CN_IO_SEQUENCE_H
#define CN_IO_SEQUENCE_H

#include "core/array.h"
#include "core/rectangle.h"
#include "io/options.h"
#include "io/paths.h"
#include "io/source.h"
#include "os/threads.h"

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
    size_t series, slices;
    size_t frames_a_time; /* over 1 where the slices of several stacks are its frames */
    double start;         /* in the model's intervals, were the files to follow without a pause */
    char *series_names, *channel_names; /* as lists; NULL where the file names none */
} cn_sequence_file;

/* Frames from a caller. `fetch` works as cn_cursor_read does. */
typedef struct cn_supply {
    cornu_status (*fetch)(void *argument, size_t index, cornu_array **frame, bool *found,
                          cn_error *error);
    void *argument;
    size_t frames; /* SIZE_MAX if it is live */
} cn_supply;

/* Starts as zeros. Fill in the first part, and open it. */
typedef struct cn_sequence {
    /* One of these three. */
    cn_paths paths;
    cornu_array *array; /* in host memory; not owned */
    cn_supply supply;
    cn_read_options options;   /* for files */
    int threads;               /* 0: every core */
    const atomic_bool *halted; /* may be NULL; it cuts the opening short */
    bool is_collection;        /* its files are no steps in time, so none can be missing */

    cn_sequence_file *files; /* what is not from files counts as one */
    size_t file_count;
    cn_paths parts; /* the files of data sets, and of headers, that the paths stand for */
    const cn_sequence_file *model; /* the first that opens */
    size_t frames;                 /* SIZE_MAX for a live source */
    bool sequential;
    cn_rectangle roi;    /* its width is 0 unless the sequence is confined */
    bool varies;         /* its files differ in size or type */
    bool clocks_restart; /* each file counts time from its own start */

    /* From the opening, for the first cursor. */
    _Atomic(cornu_reader *) spare_reader;
    _Atomic(cornu_array *) spare_frame;
    cn_mutex lock;
    cn_paths warnings;
    size_t relayed;
} cn_sequence;

/* Puts the files in natural order, unless a list gave theirs, and opens each, but not a pipe. Fails
 * if none is sound. Clear the sequence also after a failure. */
cornu_status cn_sequence_open(cn_sequence *sequence, cn_error *error);
void cn_sequence_clear(cn_sequence *sequence);

/* Part of the opening: turns the files round where their clock runs backwards, and lets a damaged
 * one stand for each that their numbers lack. `warning` tells of a gap that is not kept. */
cornu_status cn_sequence_arrange(cn_sequence *sequence, cn_error *warning, cn_error *error);

/* Gives only this part of each frame from now on. The sequence must be open. */
cornu_status cn_sequence_confine(cn_sequence *sequence, cn_rectangle roi, cn_error *error);

/* Hands the warnings that readers have given, on whichever thread, to this context. */
void cn_sequence_relay(cn_sequence *sequence, cornu_context *context);

size_t cn_sequence_frame_bytes(const cn_sequence *sequence);
bool cn_sequence_has_times(const cn_sequence *sequence);

/* For messages. */
const char *cn_sequence_name(const cn_sequence *sequence);

/* The index of the file that holds a frame. */
size_t cn_sequence_file_of(const cn_sequence *sequence, size_t number);

/* The time of a frame where clocks restart. */
double cn_sequence_joined_time(const cn_sequence *sequence, size_t number);

/* Gives a frame the steps in time and depth that lie between every `stride`th. */
void cn_sequence_thin(const cn_sequence *sequence, size_t number, size_t stride,
                      cn_frame_metadata *metadata);

/* Fails unless all files have frames of one size and type. */
cornu_status cn_sequence_check_alike(const cn_sequence *sequence, cn_error *error);

/* See cornu_job_inspect. */
cornu_status cn_sequence_describe(const cn_sequence *sequence, cornu_table **files,
                                  cn_error *error);

/* For cursors: a context whose warnings the sequence keeps, and a reader of one of its files. */
cornu_status cn_sequence_context(cn_sequence *sequence, cornu_context **context, cn_error *error);
cornu_status cn_sequence_reader(const cn_sequence *sequence, cornu_context *context, size_t file,
                                cornu_reader **reader, cn_error *error);

/* One thread's place in a sequence. It starts as {sequence}. */
typedef struct cn_cursor {
    cn_sequence *sequence;
    cn_pipe_watch watch;
    cornu_context *context;
    cornu_reader *reader;
    cornu_array *whole; /* the frame that a region of interest is cut from */
    size_t file;
    size_t supplied; /* the last frame that a live supply was asked for */
} cn_cursor;

/* Fills *frame, which it replaces if that is NULL or of another size or type. `found` is false
 * past the end of a live source. CORNU_ERROR_DATA concerns this frame alone. */
cornu_status cn_cursor_read(cn_cursor *cursor, size_t number, cornu_array **frame, bool *found,
                            cn_error *error);
void cn_cursor_clear(cn_cursor *cursor);

/* Copies one frame of a host array into *frame, likewise, with its own number and time. */
cornu_status cn_frame_copy(const cornu_array *frames, size_t index, cornu_array **frame,
                           cn_error *error);

#endif
