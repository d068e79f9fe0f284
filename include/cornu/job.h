/* A job runs one operation over a recording, from files to files, as the command line does.
 * docs/recordings.md describes what it does, and docs/commands.md every option.
 *
 * A job opens its own devices and threads. Its context only receives errors and warnings. A
 * warning that starts with "note: " tells of nothing wrong. */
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

/* After a stop or a failure, it waits for the frames that were under way. */
CORNU_API void cornu_job_release(cornu_job *job);

/* The options that apply to this job, such as output, frames and device. NULL past the last. */
CORNU_API const cornu_field *cornu_job_option(const cornu_job *job, size_t index);

/* Sets an option or a parameter, or names the file for a port other than the main ones. */
CORNU_API cornu_status cornu_job_set(cornu_job *job, const char *name, const char *value);

/* A file, a folder, a pattern, or "-" for standard input. */
CORNU_API cornu_status cornu_job_add_input(cornu_job *job, const char *path);

/* Called on the thread that runs the job, about ten times a second. Any result but 0 ends the run
 * at once, with CORNU_ERROR_STOPPED. */
typedef int (*cornu_progress_handler)(const cornu_job *job, void *user_data);
CORNU_API void cornu_job_on_progress(cornu_job *job, cornu_progress_handler handler,
                                     void *user_data);

/* Outputs appear only on success. A damaged frame is skipped with a warning. A job runs once. */
CORNU_API cornu_status cornu_job_run(cornu_job *job);

/* Instead of running: a row for each input file. Columns: file, format, frames, height, width,
 * channels, dtype, bit_depth, pixel_um, interval_s, exposure_s, and error, which is empty unless
 * the file is damaged. It also makes `total` known. The caller releases the table. */
CORNU_API cornu_status cornu_job_inspect(cornu_job *job, cornu_table **files);

/* How far the run has come; NaN when unknown, and for an unknown name.
 *   total    frames to do          done  frames done or skipped
 *   skipped  damaged frames        rate  frames per second
 *   dropped  frames that the option live left out
 *   latency_s  mean time from reading a frame to having written its results */
CORNU_API double cornu_job_get(const cornu_job *job, const char *name);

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
