#include "pipeline/run.h"

#include "core/arithmetic.h"
#include "io/output.h"
#include "pipeline/cache.h"
#include "pipeline/command.h"
#include "pipeline/graph.h"
#include "pipeline/identity.h"
#include "pipeline/learn.h"
#include "pipeline/provenance.h"

#include <stdlib.h>
#include <string.h>

static cn_error *error_of(const cn_run *run)
{
    return cn_context_error(run->flow->context);
}

/* The caller's options count where the job has none; so does its device, if that is open. */
static cornu_status configure(cn_run *run, cornu_context *context)
{
    static const char *const options[] = {"threads", "memory", "simd", "profile"};
    const cornu_context *caller = run->caller;
    const char *list = cn_settings_option(run->settings, "device").text;
    bool is_callers = !list && caller->device;
    context->options = caller->options;
    for (size_t i = 0; i < CN_COUNT(options); i++) {
        const cn_job_setting *entry = cn_settings_find(run->settings, options[i]);
        if (entry && entry->kind == CN_SETTING_OPTION && entry->value) {
            CN_TRY(cornu_context_set(context, options[i], entry->value));
            is_callers = false;
        }
    }
    list = list                ? list
           : caller->device    ? caller->device->info.identifier
           : *caller->selector ? caller->selector
                               : NULL;
    CN_TRY(cn_devices_parse(&run->devices, list, cn_context_error(context)));
    CN_TRY(cornu_context_set(context, "device", run->devices.names[0]));
    context->device = is_callers ? cn_device_retain(caller->device) : NULL;
    return CORNU_OK;
}

static cornu_status load(cn_run *run, const char *only)
{
    cornu_flow *flow = run->flow;
    flow->monitor = run->monitor;
    cornu_flow_use_cache(flow, run->cache);
    CN_TRY(configure(run, flow->context));
    CN_TRY(cn_settings_restore(run->settings, error_of(run)));
    flow->config = cn_settings_option(run->settings, "config").text;
    CN_TRY(run->settings->descriptor == &cn_flow_job ? cn_job_flow_load(flow, run->settings)
                                                     : cn_command_load(flow, run->settings, only));
    flow->heading = cn_settings_describe(run->settings);
    if (!flow->heading)
        return cn_out_of_memory(error_of(run));
    CN_TRY(cn_division_find(&run->division, flow));
    run->merger = (cn_merger){flow, &run->division};
    flow->progress = cn_flow_progress(flow);
    cn_monitor_set_progress(run->monitor, &flow->progress);
    return CORNU_OK;
}

static cornu_status with_message(cn_run *run, cornu_status status)
{
    return cn_pass_on(status, run->flow->context, &run->error);
}

cornu_status cn_run_check(cn_run *run, const char *only)
{
    if (run->flow)
        return CORNU_OK;
    cornu_context *context = NULL;
    CN_TRY(cn_monitor_context(run->monitor, &context, &run->error));
    const cornu_status status =
        cn_pass_on(cornu_flow_create(context, &run->flow), context, &run->error);
    cornu_context_release(context);
    return status == CORNU_OK ? with_message(run, load(run, only)) : status;
}

/* `use` says what is asked, for the message. */
static cornu_status identify(cn_run *run, const char *use)
{
    if (run->division.is_live)
        return cn_fail(error_of(run), CORNU_ERROR_USAGE, "%s: a pipe cannot be read again", use);
    if (!run->division.is_possible)
        return cn_fail(error_of(run), CORNU_ERROR_USAGE,
                       "%s: this work cannot be divided by frames, as %s", use,
                       run->division.obstacle.message);
    return run->identity ? CORNU_OK : cn_identity_create(run->flow, &run->division, &run->identity);
}

cornu_status cn_run_identify(cn_run *run)
{
    return with_message(run, identify(run, "parts"));
}

static cn_restart restart_within(const cn_run *run, size_t limit)
{
    return (cn_restart){run->division.split.period, limit, cn_division_has_windows(&run->division)};
}

static cornu_status open_part(const cn_run *run, const char *path, cn_checkpoint **part)
{
    return cn_checkpoint_open_part(
        path, run->identity, restart_within(run, cn_flow_total(run->flow)), part, error_of(run));
}

cornu_status cn_run_add_part(cn_run *run, const char *path)
{
    CN_TRY(cn_run_identify(run));
    cn_part *parts = realloc(run->parts, (run->part_count + 1) * sizeof *parts);
    if (!parts)
        return cn_out_of_memory(&run->error);
    run->parts = parts;
    cn_checkpoint *part = NULL;
    cornu_status status = with_message(run, open_part(run, path, &part));
    char *copy = status == CORNU_OK ? strdup(path) : NULL;
    if (copy)
        parts[run->part_count++] = (cn_part){copy, cn_checkpoint_coverage(part)};
    else if (status == CORNU_OK)
        status = cn_out_of_memory(&run->error);
    cn_checkpoint_release(part);
    return status;
}

static cornu_status open_devices(cn_run *run, bool must_divide)
{
    if (run->has_devices)
        return CORNU_OK;
    CN_TRY(cn_devices_open(&run->devices, run->flow, &run->division, must_divide));
    run->has_devices = true;
    if (run->identity &&
        json_object_set_new(run->identity, "device", cn_devices_json(&run->devices, false)))
        return cn_out_of_memory(error_of(run));
    return CORNU_OK;
}

static cornu_status find_constants(cn_run *run)
{
    cn_checkpoint *shared = NULL;
    cornu_status status = CORNU_OK;
    for (size_t i = 0; i < run->part_count && !shared && !run->merger.has_constants; i++)
        if (run->parts[i].coverage.is_shared)
            status = open_part(run, run->parts[i].path, &shared);
    if (status == CORNU_OK)
        status = cn_merger_find_constants(&run->merger, shared);
    cn_checkpoint_release(shared);
    return status;
}

static cornu_status compute(cn_run *run, size_t end, size_t last)
{
    CN_TRY(open_devices(run, true));
    CN_TRY(find_constants(run));
    if (!run->workers)
        CN_TRY(cn_workers_create(&run->merger, &run->devices, &run->workers));
    CN_TRY(cn_workers_run(run->workers, end, last));
    const bool is_at_end = run->merger.steps < end || run->merger.steps == cn_flow_total(run->flow);
    return is_at_end ? cn_workers_flush(run->workers) : CORNU_OK;
}

static cornu_status make_part(cn_run *run, size_t first, size_t end, const char *path)
{
    cn_merger *merger = &run->merger;
    CN_TRY(identify(run, "parts"));
    const size_t total = cn_flow_total(run->flow), period = run->division.split.period;
    if (end > total || (first >= end && first + end > 0) || first % period != 0 ||
        (end % period != 0 && end != total))
        return cn_fail(error_of(run), CORNU_ERROR_USAGE,
                       "%zu to %zu is no part: it must lie within %zu frames, at multiples of %zu",
                       first, end, total, period);
    CN_TRY(cn_flow_check_target(run->flow, path));
    CN_TRY(open_devices(run, true));
    cn_flow_stream_pieces(run->flow, true);
    CN_TRY(cn_checkpoint_create_part(path, run->identity, first, end, &merger->checkpoint,
                                     error_of(run)));
    merger->only_keeps = true;
    merger->steps = first;
    json_array_clear(run->flow->skipped);
    if (run->workers)
        cn_workers_rewind(run->workers);
    if (end > 0) {
        CN_TRY(compute(run, end, end));
    } else {
        CN_TRY(find_constants(run));
        CN_TRY(cn_flow_learn(run->flow));
        CN_TRY(cn_merger_keep_constants(merger));
    }
    CN_TRY(cn_monitor_begin_commit(run->monitor, error_of(run)));
    return cn_checkpoint_complete(merger->checkpoint, error_of(run));
}

cornu_status cn_run_part(cn_run *run, size_t first, size_t end, const char *path)
{
    cn_flow_catch_warnings(run->flow);
    const cornu_status status = make_part(run, first, end, path);
    cn_flow_release_warnings(run->flow);
    cn_checkpoint_release(run->merger.checkpoint);
    run->merger.checkpoint = NULL;
    return with_message(run, status);
}

static const char *first_output_file(const cornu_flow *flow)
{
    for (const cn_node *node = NULL; (node = cn_graph_next(flow->graph, node));)
        if ((node->kind == &cn_write_node || node->kind == &cn_archive_node) &&
            node->files_written.count > 1)
            return node->files_written.names[0];
    return NULL;
}

static cornu_status open_notebook(cn_run *run, const char *path)
{
    if (run->division.is_live)
        return identify(run, "resume");
    cornu_context *context = run->flow->context;
    CN_TRY(cornu_context_device(context, NULL, NULL));
    json_t *identity = NULL;
    cornu_status status = cn_identity_of_notes(run->flow, &identity);
    if (status == CORNU_OK &&
        json_object_set_new(identity, "device", cn_json_text(context->device->info.identifier)))
        status = cn_out_of_memory(error_of(run));
    if (status == CORNU_OK)
        status = cn_checkpoint_resume(path, identity, (cn_restart){1, SIZE_MAX}, run->monitor,
                                      &run->notebook.checkpoint, error_of(run));
    json_decref(identity);
    if (status == CORNU_OK)
        cn_run_notebook_lend(&run->notebook, run->flow);
    return status;
}

/* The last frame is always done anew, so that the automatic values are worked out again. */
static cornu_status open_resume_file(cn_run *run)
{
    const char *output = first_output_file(run->flow);
    if (!output)
        return cn_fail(error_of(run), CORNU_ERROR_USAGE,
                       "resume: needs an output file, such as -o out.csv");
    const bool keeps_notes = cn_flow_keeps_notes(run->flow);
    if (!keeps_notes)
        CN_TRY(identify(run, "resume"));
    char *path = cn_path_join(output, strlen(output), ".resume");
    cornu_status status =
        path ? cn_flow_check_target(run->flow, path) : cn_out_of_memory(error_of(run));
    if (status == CORNU_OK)
        status = keeps_notes ? open_notebook(run, path) : open_devices(run, true);
    if (status == CORNU_OK && !keeps_notes)
        status = cn_checkpoint_resume(path, run->identity,
                                      restart_within(run, cn_flow_total(run->flow) - 1),
                                      run->monitor, &run->merger.checkpoint, error_of(run));
    free(path);
    return status;
}

/* A report's pictures are of a frame that this run does, so it does the last. */
static size_t usable_end(const cn_run *run, cn_coverage coverage)
{
    const size_t period = run->division.split.period;
    return run->division.has_report && coverage.has_flush && coverage.end > 0
               ? (coverage.end - 1) / period * period
               : coverage.end;
}

/* From the part that holds the next step, or else up to the next part. */
static cornu_status advance(cn_run *run)
{
    const size_t step = run->merger.steps, total = cn_flow_total(run->flow);
    size_t end = total;
    for (size_t i = 0; i < run->part_count; i++) {
        const cn_coverage coverage = run->parts[i].coverage;
        if (coverage.first > step)
            end = CN_MIN(end, coverage.first);
        if (coverage.first > step || usable_end(run, coverage) <= step)
            continue;
        cn_checkpoint *part = NULL;
        cornu_status status = open_part(run, run->parts[i].path, &part);
        if (status == CORNU_OK)
            status = cn_merger_replay(&run->merger, part, usable_end(run, coverage));
        cn_checkpoint_release(part);
        return status;
    }
    return step < total ? compute(run, end, total)
                        : cn_merger_take(&run->merger, &(cn_record){CN_RUN_END});
}

static cornu_status run_divided(cn_run *run)
{
    cn_merger *merger = &run->merger;
    CN_TRY(cn_graph_anticipate(run->flow->graph, 1, CN_SERIAL_NODES));
    if (run->division.needs_constants)
        CN_TRY(find_constants(run));
    if (merger->checkpoint)
        CN_TRY(cn_merger_replay(merger, merger->checkpoint,
                                cn_checkpoint_coverage(merger->checkpoint).end));
    if (merger->steps > 0)
        cn_monitor_notify(run->monitor, "note: resuming at frame %zu",
                          cn_flow_frame_at(run->flow, merger->steps + 1));
    while (!merger->has_flushed)
        CN_TRY(advance(run));
    CN_TRY(cn_flow_conclude(run->flow));
    return merger->checkpoint ? cn_checkpoint_complete(merger->checkpoint, error_of(run))
                              : CORNU_OK;
}

static void tell_outcome(const cn_run *run)
{
    const cornu_flow *flow = run->flow;
    const cn_progress *progress = &flow->progress;
    if (progress->is_live && !run->division.is_supplied && (flow->computes || progress->dropped))
        cn_monitor_notify(
            run->monitor, "%s%zu frames done and %zu dropped; latency %.1f ms, at most %.1f ms",
            progress->dropped ? "" : "note: ", progress->done, progress->dropped,
            1e3 * cn_progress_get(progress, "latency_s"), 1e3 * progress->longest_latency_s);
    for (const cn_node *node = NULL; flow->is_command && (node = cn_graph_next(flow->graph, node));)
        if (strncmp(node->name, CN_UNASKED_FILE, strlen(CN_UNASKED_FILE)) == 0)
            cn_monitor_notify(run->monitor, "note: the %s is in %s",
                              node->name + strlen(CN_UNASKED_FILE) + 1,
                              node->files_written.names[0]);
}

static cornu_status run_all(cn_run *run)
{
    cornu_flow *flow = run->flow;
    if (cn_settings_option(run->settings, "resume").number != 0)
        CN_TRY(open_resume_file(run));
    if (run->part_count == 0)
        CN_TRY(open_devices(run, run->identity != NULL));
    const bool is_divided = run->part_count > 0 || run->devices.workers > 0;
    cn_flow_stream_pieces(flow, is_divided);
    if (is_divided) {
        cn_flow_catch_warnings(flow);
        const cornu_status status = run_divided(run);
        cn_flow_release_warnings(flow);
        CN_TRY(status);
    }
    while (!is_divided && !flow->has_ended)
        CN_TRY(cornu_flow_step(flow));
    if (run->notebook.checkpoint)
        CN_TRY(cn_checkpoint_complete(run->notebook.checkpoint, error_of(run)));
    flow->progress = cn_flow_progress(flow);
    cn_monitor_set_progress(run->monitor, &flow->progress);
    tell_outcome(run);
    run->provenance = cn_provenance_create(flow, NULL);
    return CORNU_OK;
}

cornu_status cn_run_all(cn_run *run)
{
    return with_message(run, run_all(run));
}

void cn_run_close(cn_run *run)
{
    cn_workers_release(run->workers);
    run->workers = NULL;
    for (int i = 0; run->flow && run->flow->graph && i < run->flow->graph->count; i++)
        cn_node_rewind(run->flow->graph->nodes[i]);
    cn_checkpoint_release(run->merger.checkpoint);
    run->merger.checkpoint = NULL;
    cn_run_notebook_close(&run->notebook);
}

void cn_run_clear(cn_run *run)
{
    cn_run_close(run);
    cn_binding *bindings = run->flow ? run->flow->bindings : NULL;
    json_decref(run->flow ? run->flow->heading : NULL);
    cornu_flow_release(run->flow);
    cn_bindings_release(bindings);
    cornu_cache_release(run->cache);
    cn_devices_clear(&run->devices);
    cn_paths_clear(&run->merger.quantities);
    free(run->division.crossings);
    for (size_t i = 0; i < run->part_count; i++)
        free(run->parts[i].path);
    free(run->parts);
    json_decref(run->identity);
    json_decref(run->provenance);
}
