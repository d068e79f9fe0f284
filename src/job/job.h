/* The inside of cornu_job. job.c is its face, run.c sets a run up, and stream.c moves the frames.
 */
#ifndef CN_JOB_JOB_H
#define CN_JOB_JOB_H

#include "job/constants.h"
#include "job/sink.h"

#include <cornu/job.h>

struct cornu_job {
    /* For the caller's thread alone. */
    cornu_context *context;
    cornu_progress_handler on_progress;
    void *progress_data;
    pthread_t driver;
    bool has_run, driver_is_running;

    /* What the driver does. */
    cornu_status (*task)(cornu_job *job, cn_error *error);

    cn_settings settings;
    cn_monitor monitor;
    cn_targets targets;
    cn_sequence recording;
    cn_lanes lanes;
    cn_constants constants;
    cn_sink sink;
};

cornu_status cn_job_survey(cornu_job *job, cn_error *error);
cornu_status cn_job_execute(cornu_job *job, cn_error *error);

/* Takes the frames first <= n < end from the recording through the lanes to the sink. */
cornu_status cn_stream_frames(cornu_job *job, size_t first, size_t end, cn_error *error);

/* Pushes the table, if there is one, ends the stream, and writes what that gives. */
cornu_status cn_stream_finish(cornu_job *job, size_t lane, cornu_table *table, cn_error *error);

#endif
