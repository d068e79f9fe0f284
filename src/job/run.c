/* The steps of a run. Mistakes that are cheap to find are found first. */
#include "core/arithmetic.h"
#include "job/identity.h"
#include "job/job.h"
#include "job/sidecar.h"

static cornu_status check_inputs(const cn_settings *settings, cn_error *error)
{
    const cn_paths *inputs = &settings->inputs;
    if (settings->takes_frames && inputs->count == 0)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "no input: give files, a folder or a pattern in quotes");
    if (settings->takes_table && inputs->count != 1)
        return cn_fail(error, CORNU_ERROR_USAGE, "give one CSV file as the input, not %zu",
                       inputs->count);
    if (!settings->takes_frames && !settings->takes_table && inputs->count > 0)
        return cn_fail(error, CORNU_ERROR_USAGE, "unexpected '%s': this command takes no input",
                       inputs->names[0]);
    return CORNU_OK;
}

/* A background that lies in the folder of frames is not one of them. */
static cornu_status find_files(cornu_job *job, cn_paths *constants, cn_error *error)
{
    const cn_settings *settings = &job->settings;
    const bool raw = cn_settings_option(settings, "raw").known;
    CN_TRY(cn_constants_files(settings, constants, error));
    for (size_t i = 0; settings->takes_frames && i < settings->inputs.count; i++)
        CN_TRY(cn_paths_expand(&job->recording.paths, settings->inputs.names[i], raw, constants,
                               error));
    CN_TRY(cn_targets_protect(&job->targets, constants, error));
    return cn_targets_protect(
        &job->targets, settings->takes_frames ? &job->recording.paths : &settings->inputs, error);
}

static cornu_status open_recording(cornu_job *job, cn_error *error)
{
    const cn_settings *settings = &job->settings;
    CN_TRY(check_inputs(settings, error));
    cn_paths constants = {0};
    const cornu_status status = find_files(job, &constants, error);
    cn_paths_clear(&constants);
    if (status != CORNU_OK || !settings->takes_frames)
        return status;
    return cn_sequence_open(&job->recording, settings, true, &job->monitor, error);
}

static cornu_status select_frames(cornu_job *job, size_t first, size_t *end, cn_error *error)
{
    const cn_sequence *recording = &job->recording;
    if (recording->frames == 0)
        return cn_fail(error, CORNU_ERROR_DATA, "%s holds no frames", recording->paths.names[0]);
    if (first >= recording->frames)
        return cn_fail(error, CORNU_ERROR_USAGE, "frames: there is no frame %zu; the last is %zu",
                       first, recording->frames - 1);
    *end = CN_MIN(*end, recording->frames);
    cn_monitor_set_total(&job->monitor, *end == SIZE_MAX ? 0 : *end - first);
    return CORNU_OK;
}

cornu_status cn_job_survey(cornu_job *job, cn_error *error)
{
    size_t first = 0, end = 0;
    CN_TRY(cn_settings_frames(&job->settings, &first, &end, error));
    CN_TRY(open_recording(job, error));
    return select_frames(job, first, &end, error);
}

/* The last frame is always done anew, so that the automatic values are worked out again. */
static cornu_status resume(cornu_job *job, size_t *first, size_t end, cn_error *error)
{
    json_t *identity = NULL;
    cornu_status status =
        cn_identity_create(&job->settings, &job->recording.paths, &job->lanes, &identity, error);
    if (status == CORNU_OK)
        status = cn_sink_resume(&job->sink, identity, end - 1, first, error);
    json_decref(identity);
    return status;
}

static size_t last_lane(const cornu_job *job)
{
    return job->sink.last_sound_frame % job->lanes.count;
}

static bool reads_a_pipe(const cornu_job *job)
{
    return job->recording.frames == SIZE_MAX;
}

static cornu_status run_on_frames(cornu_job *job, size_t first, size_t end, cn_error *error)
{
    cn_sequence *recording = &job->recording;
    if (job->settings.is_copy || !job->settings.descriptor->takes_pictures)
        CN_TRY(cn_sequence_check_alike(recording, error));
    CN_TRY(select_frames(job, first, &end, error));
    if (cn_settings_option(&job->settings, "live").number != 0 && !reads_a_pipe(job))
        return cn_fail(error, CORNU_ERROR_USAGE, "live: the input is not a pipe, so it can wait");

    const size_t *shape = recording->model->shape;
    CN_TRY(cn_lanes_open(&job->lanes, &job->settings, end - first,
                         shape[CORNU_HEIGHT] * shape[CORNU_WIDTH], &job->monitor, error));
    if (job->targets.journal)
        CN_TRY(resume(job, &first, end, error));
    CN_TRY(cn_constants_load(&job->constants, &job->settings, recording, &job->lanes, &job->monitor,
                             error));
    CN_TRY(cn_stream_frames(job, first, end, error));
    if (job->sink.sound_frames == 0)
        return cn_fail(error, CORNU_ERROR_DATA,
                       job->sink.frames ? "every frame is damaged" : "the input gave no frames");
    return job->settings.is_copy ? CORNU_OK : cn_stream_finish(job, last_lane(job), NULL, error);
}

static cornu_status run_once(cornu_job *job, cn_error *error)
{
    const cn_settings *settings = &job->settings;
    CN_TRY(cn_lanes_open(&job->lanes, settings, 0, 0, &job->monitor, error));
    CN_TRY(cn_constants_load(&job->constants, settings, NULL, &job->lanes, &job->monitor, error));
    cornu_context *context = job->lanes.contexts[0];
    cornu_table *table = NULL;
    if (settings->takes_table)
        CN_TRY(cn_pass_on(cornu_table_read(context, settings->inputs.names[0], NULL, &table),
                          context, error));
    const cornu_status status = cn_stream_finish(job, 0, table, error);
    cornu_table_release(table);
    return status;
}

/* Tells how the run kept up with a pipe, and gives that for the sidecar. */
static json_t *report_pace(cn_monitor *monitor)
{
    const double latency_s = cn_monitor_get(monitor, "latency_s");
    cn_monitor_notify(monitor,
                      "%s%zu frames done and %zu dropped; latency %.1f ms, at most %.1f ms",
                      monitor->dropped ? "" : "note: ", monitor->done, monitor->dropped,
                      1e3 * latency_s, 1e3 * monitor->longest_latency_s);
    return json_pack("{sI sf sf}", "dropped", (json_int_t)monitor->dropped, "mean_latency_s",
                     latency_s, "longest_latency_s", monitor->longest_latency_s);
}

static cornu_status commit(cornu_job *job, cn_error *error)
{
    cn_sink *sink = &job->sink;
    const bool is_paced = reads_a_pipe(job) && (!job->settings.is_copy || job->monitor.dropped);
    json_t *pace = is_paced ? report_pace(&job->monitor) : NULL;
    if (!job->targets.sidecar && !job->targets.report) {
        json_decref(pace);
        return cn_sink_commit(sink, NULL, error);
    }
    json_t *sidecar =
        cn_sidecar_create(&job->settings, &job->lanes, job->lanes.operations[last_lane(job)],
                          sink->frames, job->settings.takes_frames ? sink->skipped : NULL);
    if (pace)
        json_object_set_new(sidecar, "pipe", pace);
    const cornu_status status =
        sidecar ? cn_sink_commit(sink, sidecar, error) : cn_out_of_memory(error);
    json_decref(sidecar);
    return status;
}

cornu_status cn_job_execute(cornu_job *job, cn_error *error)
{
    cn_settings *settings = &job->settings;
    const char *config = cn_settings_option(settings, "config").text;
    size_t first = 0, end = 0;
    if (config)
        CN_TRY(cn_sidecar_restore(settings, config, error));
    CN_TRY(check_inputs(settings, error));
    CN_TRY(cn_lanes_check(settings, &job->monitor, error));
    CN_TRY(cn_settings_frames(settings, &first, &end, error));
    CN_TRY(cn_targets_choose(&job->targets, settings, error));
    CN_TRY(open_recording(job, error));
    CN_TRY(cn_sink_open(&job->sink, error));
    CN_TRY(settings->takes_frames ? run_on_frames(job, first, end, error) : run_once(job, error));
    return commit(job, error);
}
