#include "job/job.h"

#include "operation/context.h"

#include <stdlib.h>

cornu_status cornu_job_create(cornu_context *context, const char *operation, cornu_job **created)
{
    cn_error *error = cn_context_error(context);
    *created = NULL;
    const cornu_descriptor *descriptor = operation ? cornu_descriptor_find(operation) : NULL;
    if (operation && !descriptor)
        return cn_fail(error, CORNU_ERROR_USAGE, "there is no operation '%s'", operation);
    cornu_job *job = calloc(1, sizeof *job);
    if (!job)
        return cn_out_of_memory(error);
    job->context = cn_context_retain(context);
    cn_monitor_init(&job->monitor);
    cn_sink_init(&job->sink, &job->settings, &job->targets, &job->monitor);
    const cornu_status status = cn_settings_init(&job->settings, descriptor, error);
    if (status == CORNU_OK)
        *created = job;
    else
        cornu_job_release(job);
    return status;
}

static void join_driver(cornu_job *job)
{
    if (job->driver_is_running)
        pthread_join(job->driver, NULL);
    job->driver_is_running = false;
}

void cornu_job_release(cornu_job *job)
{
    if (!job)
        return;
    join_driver(job);
    cn_sink_clear(&job->sink);
    cn_constants_clear(&job->constants);
    cn_lanes_clear(&job->lanes);
    cn_sequence_clear(&job->recording);
    cn_targets_clear(&job->targets);
    cn_settings_clear(&job->settings);
    cn_monitor_clear(&job->monitor);
    cornu_context_release(job->context);
    free(job);
}

const cornu_field *cornu_job_option(const cornu_job *job, size_t index)
{
    for (size_t i = 0; i < job->settings.count; i++)
        if (job->settings.entries[i].kind == CN_SETTING_OPTION && index-- == 0)
            return job->settings.entries[i].field;
    return NULL;
}

static cornu_status check_not_run(const cornu_job *job)
{
    if (job->has_run)
        return cn_fail(cn_context_error(job->context), CORNU_ERROR_USAGE,
                       "this job has run; create another");
    return CORNU_OK;
}

cornu_status cornu_job_set(cornu_job *job, const char *name, const char *value)
{
    CN_TRY(check_not_run(job));
    return cn_settings_set(&job->settings, name, value, cn_context_error(job->context));
}

cornu_status cornu_job_add_input(cornu_job *job, const char *path)
{
    cn_error *error = cn_context_error(job->context);
    CN_TRY(check_not_run(job));
    if (!path || !*path)
        return cn_fail(error, CORNU_ERROR_USAGE, "the name of an input is empty");
    return cn_paths_add(&job->settings.inputs, path, error);
}

void cornu_job_on_progress(cornu_job *job, cornu_progress_handler handler, void *user_data)
{
    job->on_progress = handler;
    job->progress_data = user_data;
}

static void *drive(void *argument)
{
    cornu_job *job = argument;
    cn_error error;
    cn_monitor_fail(&job->monitor, job->task(job, &error), &error);
    cn_monitor_finish(&job->monitor);
    return NULL;
}

static cornu_status supervise(cornu_job *job, cornu_status (*task)(cornu_job *, cn_error *))
{
    cn_error *error = cn_context_error(job->context);
    CN_TRY(check_not_run(job));
    job->has_run = true;
    job->task = task;
    CN_TRY(cn_thread_start(&job->driver, drive, job, error));
    job->driver_is_running = true;
    while (cn_monitor_relay(&job->monitor, job->context))
        if (job->on_progress && job->on_progress(job, job->progress_data) != 0 &&
            cn_sink_abandon(&job->sink))
            cn_monitor_fail(&job->monitor, cn_fail(error, CORNU_ERROR_STOPPED, "stopped"), error);
    if (!job->monitor.halted) {
        join_driver(job);
        return CORNU_OK;
    }
    cn_sink_abandon(&job->sink);
    *error = job->monitor.error;
    return job->monitor.status;
}

cornu_status cornu_job_run(cornu_job *job)
{
    return supervise(job, cn_job_execute);
}

cornu_status cornu_job_inspect(cornu_job *job, cornu_table **files)
{
    cn_error *error = cn_context_error(job->context);
    *files = NULL;
    if (!job->settings.takes_frames)
        return cn_fail(error, CORNU_ERROR_USAGE, "%s takes no frames",
                       job->settings.descriptor->name);
    CN_TRY(supervise(job, cn_job_survey));
    const cornu_status status = cn_sequence_describe(&job->recording, files, error);
    if (status != CORNU_OK) {
        cornu_table_release(*files);
        *files = NULL;
    }
    return status;
}

double cornu_job_get(const cornu_job *job, const char *name)
{
    return cn_monitor_get((cn_monitor *)&job->monitor, name);
}

cornu_status cornu_job_profile(cornu_job *job, size_t index, cornu_table **profile)
{
    *profile = NULL;
    if (job->driver_is_running || job->settings.is_copy || index >= job->lanes.count ||
        !job->lanes.contexts[index]->options.profile)
        return CORNU_OK;
    cornu_context *context = job->lanes.contexts[index];
    return cn_pass_on(cornu_context_profile(context, profile), context,
                      cn_context_error(job->context));
}
