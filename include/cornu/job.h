/* A job runs one operation, or a flow, over whole recordings, as the command line does.
 * docs/recordings.md describes what it does, and docs/commands.md every option.
 *
 * A job opens its own devices and threads, but calls every handler on the thread that runs it. Its
 * context receives errors and warnings, and lends its options where the job has none. If the job
 * has none at all and the context's device is open, it lends that too, and must do no other work
 * until the job has finished or is released. A warning that starts with "note: " tells of nothing
 * wrong. */
#ifndef CORNU_JOB_H
#define CORNU_JOB_H

#include <cornu/operation.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cornu_job cornu_job;

/* A NULL operation copies frames from one format to another. */
CORNU_API cornu_status cornu_job_create(cornu_context *context, const char *operation,
                                        cornu_job **job);

/* Give it the flow's file with cornu_job_add_input, or its JSON as the option `text`. It also
 * takes `folder`, `root` and NODE.PARAMETER, as cornu_flow_set does. Where a job's calls name a
 * port, name a node: one of type input, read or read_table for data, of type output for results. */
CORNU_API cornu_status cornu_job_create_flow(cornu_context *context, cornu_job **job);

/* Stops a job that has not ended, and drops its unfinished files. */
CORNU_API void cornu_job_release(cornu_job *job);

/* The options that apply to this job, such as output, frames and device. NULL past the last. */
CORNU_API const cornu_field *cornu_job_option(const cornu_job *job, size_t index);

/* Sets an option or a parameter, or names the file for a port other than the main ones. */
CORNU_API cornu_status cornu_job_set(cornu_job *job, const char *name, const char *value);

/* A file, a folder, a pattern, or "-" for standard input. */
CORNU_API cornu_status cornu_job_add_input(cornu_job *job, const char *path);

/* An input from memory, in place of files; a NULL port is the main one. The job takes its own
 * reference, and reads the memory until it is released. Frame n is at time_s + n * interval_s. */
CORNU_API cornu_status cornu_job_set_array(cornu_job *job, const char *port, cornu_array *frames);
CORNU_API cornu_status cornu_job_set_table(cornu_job *job, const char *port, cornu_table *table);

/* Gives frame `index` as a new array, or NULL past the end. The job copies and releases it before
 * any other handler is called. Set its time_s, interval_s and the like where they are known.
 * CORNU_ERROR_DATA marks this frame as damaged; any other failure ends the job. */
typedef cornu_status (*cornu_frame_handler)(size_t index, cornu_array **frame, void *user_data);

/* An input from a handler. Of a known number of frames, any may be asked for, and more than once.
 * With -1 the source is live: each is asked for once, in order, and only when it is needed. */
CORNU_API cornu_status cornu_job_set_source(cornu_job *job, const char *port, ptrdiff_t frames,
                                            cornu_frame_handler handler, void *user_data);

/* Asks for an output's results through cornu_job_next; a NULL port is the main one, or every output
 * of a flow. They go to a file as well if one is named, and never to standard output unasked. */
CORNU_API cornu_status cornu_job_request(cornu_job *job, const char *port);

/* Called about ten times a second. Any result but 0 ends the run at once, with
 * CORNU_ERROR_STOPPED. */
typedef int (*cornu_progress_handler)(const cornu_job *job, void *user_data);
CORNU_API void cornu_job_on_progress(cornu_job *job, cornu_progress_handler handler,
                                     void *user_data);

/* What Ctrl-C means: live sources end here, and the job finishes with the frames that have come.
 * Any other job ends with CORNU_ERROR_STOPPED. Safe on any thread and in a signal handler. */
CORNU_API void cornu_job_stop(cornu_job *job);

/* Outputs appear only on success. A damaged frame is skipped with a warning. A job runs once. */
CORNU_API cornu_status cornu_job_run(cornu_job *job);

/* Runs the job up to its next requested result, in frame order: an image in host memory or a table,
 * which the caller releases. A long result comes in pieces, and a flow's scalar as a row of step
 * and value. `port` lives as long as the job, and is NULL once the job has finished. */
CORNU_API cornu_status cornu_job_next(cornu_job *job, const char **port, cornu_array **image,
                                      cornu_table **table);

/* Opens the inputs and finds mistakes, but computes and writes nothing. It makes `total`, `period`
 * and `live` known. The job can then run, but takes no more settings. */
CORNU_API cornu_status cornu_job_check(cornu_job *job);

/* Instead of running: a row for each input file. Columns: file, format, frames, height, width,
 * channels, dtype, bit_depth, pixel_um, interval_s, exposure_s, error (empty unless the file is
 * damaged), series, slices, series_names, channel_names and mosaic. Of several series, it shows
 * the chosen or the first. It also makes `total` known. The caller releases the table. */
CORNU_API cornu_status cornu_job_inspect(cornu_job *job, cornu_table **files);

/* What a further input of images comes to, as a new array: its only frame, or the median of a
 * stack. NULL if it has none. The job needs no main input for this, and can still be run. */
CORNU_API cornu_status cornu_job_constant(cornu_job *job, const char *port, cornu_array **image);

/* Instead of running: does the frames first <= n < end of the `total`, and writes their results to
 * a file in the format of --resume. Both are multiples of `period`, or `end` is the total.
 * The part 0 to 0 holds what all parts share, such as a median background. A job may make
 * any number of parts, in any order. */
CORNU_API cornu_status cornu_job_run_part(cornu_job *job, size_t first, size_t end,
                                          const char *path);

/* Takes results from a part that a job with the same settings and inputs wrote. A run computes
 * only what no part holds, and for a report the last frame; a part takes only the part 0 to 0.
 * After a check, it refuses another job's part with CORNU_ERROR_USAGE, and a cut one with
 * CORNU_ERROR_DATA. */
CORNU_API cornu_status cornu_job_add_part(cornu_job *job, const char *path);

/* How far the run has come; NaN when unknown, and for an unknown name.
 *   total    frames to do          done  frames done or skipped
 *   skipped  damaged frames        rate  frames per second
 *   dropped  frames that the option live left out
 *   latency_s  mean time from reading a frame to having written its results
 *   live     1 if a source is a pipe, a webcam or a live handler
 *   prints   1 if results go to standard output
 *   period   what parts start at multiples of; NaN if the work cannot be divided
 *   overlap  the frames before its own that a part must do too
 *   step     which of the `total` the last result stems from; the total itself for the flush */
CORNU_API double cornu_job_get(const cornu_job *job, const char *name);

/* JSON that lives as long as the job; NULL before it is known, and for an unknown name.
 *   parameters  after a run: what the parameter file holds, whether or not one was written
 *   identity    after a check: the first line of its parts and of its resume file
 *   flow        after a check of a flow: cornu_flow_text
 * The name of a setting gives its value instead; for a `file` parameter, the text that was read. */
CORNU_API const char *cornu_job_text(cornu_job *job, const char *name);

/* After a run, cornu_context_profile of the job's device number `index`; NULL past the last device
 * and when profiling is off. The caller releases the table. */
CORNU_API cornu_status cornu_job_profile(cornu_job *job, size_t index, cornu_table **profile);

/* The median that a job takes of 1 to 255 frames, as a new float32 frame, for programs that feed an
 * operation themselves. Each array is one dense frame, all of one size and type. For a background,
 * set `is_lit`: each frame's light above `dark` (a frame, or NULL) is then evened out first. */
CORNU_API cornu_status cornu_median(cornu_context *context, cornu_array *const *frames,
                                    size_t count, int is_lit, cornu_array *dark,
                                    cornu_array **median);

#ifdef __cplusplus
}
#endif
#endif
