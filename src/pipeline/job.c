/* cornu_job: takes the settings, and serves the caller while a thread of its own does a task. */
#include "pipeline/run.h"

#include "core/threads.h"
#include "pipeline/cache.h"
#include "pipeline/feed.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct cornu_job {
    cornu_context *context;
    cornu_progress_handler on_progress;
    void *progress_data;
    cn_settings settings;
    cn_monitor monitor;
    cn_run run;
    cn_paths parts; /* that wait for the check */

    enum { NEW, CHECKED, MAKES_PARTS, RUNNING, SPENT } stage;
    cn_thread driver;
    bool has_driver;
    cornu_status (*task)(cornu_job *job);
    struct {
        size_t first, end;
        const char *text; /* a part's path, or a port */
        cn_datum result;
    } errand;

    size_t step; /* of the last result */
    char *texts[2];
};

static cn_error *error_of(const cornu_job *job)
{
    return cn_context_error(job->context);
}

static cornu_status create(cornu_context *context, const cornu_descriptor *descriptor,
                           cornu_job **created)
{
    cornu_job *job = *created = calloc(1, sizeof *job);
    if (!job)
        return cn_out_of_memory(cn_context_error(context));
    job->context = cn_context_retain(context);
    job->monitor = (cn_monitor)CN_MONITOR;
    job->run = (cn_run){&job->settings, &job->monitor, context};
    const cornu_status status = cn_settings_init(&job->settings, descriptor, error_of(job));
    if (status != CORNU_OK) {
        cornu_job_release(job);
        *created = NULL;
    }
    return status;
}

cornu_status cornu_job_create(cornu_context *context, const char *operation, cornu_job **job)
{
    *job = NULL;
    const cornu_descriptor *descriptor =
        operation ? cornu_descriptor_find(operation) : &cn_copy_job;
    if (!descriptor)
        return cn_fail(cn_context_error(context), CORNU_ERROR_USAGE, "there is no operation '%s'",
                       operation);
    return create(context, descriptor, job);
}

cornu_status cornu_job_create_flow(cornu_context *context, cornu_job **job)
{
    return create(context, &cn_flow_job, job);
}

static void join_driver(cornu_job *job)
{
    if (job->has_driver)
        cn_thread_join(job->driver);
    job->has_driver = false;
}

void cornu_job_release(cornu_job *job)
{
    if (!job)
        return;
    cn_monitor_fail(&job->monitor, CORNU_ERROR_STOPPED, &(cn_error){"stopped"});
    join_driver(job);
    cn_datum_clear(&job->errand.result);
    cn_run_clear(&job->run);
    cn_settings_clear(&job->settings);
    cn_monitor_clear(&job->monitor);
    cn_paths_clear(&job->parts);
    for (size_t i = 0; i < CN_COUNT(job->texts); i++)
        free(job->texts[i]);
    cornu_context_release(job->context);
    free(job);
}

void cornu_job_use_cache(cornu_job *job, cornu_cache *cache)
{
    if (!job->run.cache)
        job->run.cache = cn_cache_retain(cache);
}

const cornu_field *cornu_job_option(const cornu_job *job, size_t index)
{
    for (size_t i = 0; i < job->settings.count; i++)
        if (job->settings.entries[i].kind == CN_SETTING_OPTION && index-- == 0)
            return job->settings.entries[i].field;
    return NULL;
}

static cornu_status check_stage(const cornu_job *job, unsigned latest)
{
    if (job->stage <= latest)
        return CORNU_OK;
    return cn_fail(error_of(job), CORNU_ERROR_USAGE, "this job has %s; create another",
                   job->stage == CHECKED ? "been checked" : "run");
}

cornu_status cornu_job_set(cornu_job *job, const char *name, const char *value)
{
    CN_TRY(check_stage(job, NEW));
    return cn_settings_set(&job->settings, name, value, error_of(job));
}

cornu_status cornu_job_add_input(cornu_job *job, const char *path)
{
    CN_TRY(check_stage(job, NEW));
    if (!path || !*path)
        return cn_fail(error_of(job), CORNU_ERROR_USAGE, "the name of an input is empty");
    return cn_paths_add(&job->settings.inputs, path, error_of(job));
}

/* A flow's nodes are not known yet. CN_ANY takes either type. */
static cornu_status bind(cornu_job *job, cornu_role role, const char *port, cn_field_type type,
                         cn_binding **binding)
{
    cn_settings *settings = &job->settings;
    cn_binding **list = role == CORNU_INPUT ? &settings->sources : &settings->requests;
    CN_TRY(check_stage(job, NEW));
    if (settings->descriptor == &cn_flow_job)
        return cn_binding_add(list, port ? port : "", binding, error_of(job));
    const cornu_field *fields = cornu_descriptor_field(settings->descriptor, role, 0);
    const bool has_main = role == CORNU_OUTPUT || settings->takes_frames || settings->takes_table;
    const int index = port ? cn_field_find(fields, port) : has_main ? 0 : -1;
    if (index < 0)
        return cn_fail(error_of(job), CORNU_ERROR_USAGE, "%s has no %s '%s'",
                       settings->descriptor->name, role == CORNU_INPUT ? "input" : "output",
                       port ? port : "");
    if (type != CN_ANY && fields[index].type != type)
        return cn_fail(error_of(job), CORNU_ERROR_USAGE, "the port '%s' carries %ss",
                       fields[index].name, cornu_field_get(&fields[index], "type"));
    return cn_binding_add(list, index == 0 && has_main ? "" : fields[index].name, binding,
                          error_of(job));
}

cornu_status cornu_job_set_array(cornu_job *job, const char *port, cornu_array *frames)
{
    cn_binding *binding = NULL;
    CN_TRY(frames ? cn_array_host(frames, error_of(job))
                  : cn_fail(error_of(job), CORNU_ERROR_USAGE, "the input is NULL"));
    CN_TRY(bind(job, CORNU_INPUT, port, CN_IMAGE, &binding));
    binding->array = cn_array_retain(frames);
    return CORNU_OK;
}

cornu_status cornu_job_set_table(cornu_job *job, const char *port, cornu_table *table)
{
    cn_binding *binding = NULL;
    if (!table)
        return cn_fail(error_of(job), CORNU_ERROR_USAGE, "the input is NULL");
    CN_TRY(bind(job, CORNU_INPUT, port, CN_TABLE, &binding));
    binding->table = cn_table_retain(table);
    return CORNU_OK;
}

cornu_status cornu_job_set_source(cornu_job *job, const char *port, ptrdiff_t frames,
                                  cornu_frame_handler handler, void *user_data)
{
    cn_binding *binding = NULL;
    if (!handler)
        return cn_fail(error_of(job), CORNU_ERROR_USAGE, "the input is NULL");
    CN_TRY(bind(job, CORNU_INPUT, port, CN_IMAGE, &binding));
    binding->supplier = (cn_supplier){&job->monitor, handler, user_data};
    binding->supplied_frames = frames < 0 ? SIZE_MAX : (size_t)frames;
    return CORNU_OK;
}

cornu_status cornu_job_request(cornu_job *job, const char *port)
{
    return bind(job, CORNU_OUTPUT, port, CN_ANY, &(cn_binding *){NULL});
}

void cornu_job_on_progress(cornu_job *job, cornu_progress_handler handler, void *user_data)
{
    job->on_progress = handler;
    job->progress_data = user_data;
}

void cornu_job_stop(cornu_job *job)
{
    job->monitor.stop = true;
}

static void *drive(void *argument)
{
    cornu_job *job = argument;
    if (cn_monitor_fail(&job->monitor, job->task(job), &job->run.error) != CORNU_OK)
        cn_run_close(&job->run);
    cn_monitor_finish(&job->monitor);
    return NULL;
}

static cornu_status start(cornu_job *job, cornu_status (*task)(cornu_job *))
{
    job->task = task;
    job->monitor.finished = job->monitor.is_committing = false;
    CN_TRY(cn_thread_start(&job->driver, drive, job, error_of(job)));
    job->has_driver = true;
    job->stage = RUNNING;
    return CORNU_OK;
}

static bool wants_stop(void *argument)
{
    const cornu_job *job = argument;
    return job->on_progress && job->on_progress(job, job->progress_data) != 0;
}

static cornu_status serve(cornu_job *job, cn_delivery *result)
{
    const cornu_status status =
        cn_monitor_serve(&job->monitor, job->context, wants_stop, job, result);
    if (result->port)
        return status;
    if (status == CORNU_OK)
        join_driver(job);
    job->stage = SPENT;
    return status;
}

/* A task that gives no results, and leaves the job at a stage if it succeeds. */
static cornu_status perform(cornu_job *job, cornu_status (*task)(cornu_job *), unsigned stage)
{
    CN_TRY(start(job, task));
    CN_TRY(serve(job, &(cn_delivery){0}));
    job->stage = stage;
    return CORNU_OK;
}

static cornu_status check(cornu_job *job)
{
    CN_TRY(cn_run_check(&job->run, NULL));
    for (size_t i = 0; i < job->parts.count; i++)
        CN_TRY(cn_run_add_part(&job->run, job->parts.names[i]));
    cn_paths_clear(&job->parts);
    return CORNU_OK;
}

cornu_status cornu_job_check(cornu_job *job)
{
    CN_TRY(check_stage(job, CHECKED));
    return perform(job, check, CHECKED);
}

static cornu_status run_all(cornu_job *job)
{
    CN_TRY(check(job));
    CN_TRY(cn_run_all(&job->run));
    cn_run_close(&job->run);
    return CORNU_OK;
}

cornu_status cornu_job_next(cornu_job *job, const char **port, cornu_array **image,
                            cornu_table **table)
{
    cn_delivery result = {0};
    cornu_status status = job->stage == RUNNING ? CORNU_OK : check_stage(job, CHECKED);
    if (status == CORNU_OK && job->stage != RUNNING)
        status = start(job, run_all);
    if (status == CORNU_OK)
        status = serve(job, &result);
    *port = result.port;
    *image = result.image;
    *table = result.table;
    job->step = result.step;
    return status;
}

cornu_status cornu_job_run(cornu_job *job)
{
    for (const char *port = ""; port;) {
        cornu_array *image = NULL;
        cornu_table *table = NULL;
        CN_TRY(cornu_job_next(job, &port, &image, &table));
        cornu_array_release(image);
        cornu_table_release(table);
    }
    return CORNU_OK;
}

static cornu_status open_main_input(cornu_job *job)
{
    return cn_run_check(&job->run, "");
}

cornu_status cornu_job_inspect(cornu_job *job, cornu_table **files)
{
    *files = NULL;
    CN_TRY(check_stage(job, NEW));
    if (!job->settings.takes_frames)
        return cn_fail(error_of(job), CORNU_ERROR_USAGE, "%s takes no frames",
                       job->settings.descriptor->name);
    CN_TRY(perform(job, open_main_input, SPENT));
    const cn_feed *feed = job->run.flow->graph->nodes[0]->outputs[0].outline.feed;
    return cn_sequence_describe(&feed->sequence, files, error_of(job));
}

/* In a run of its own, so that the job's is still to come. */
static cornu_status find_constant(cornu_job *job)
{
    const char *port = job->errand.text;
    cn_run run = {&job->settings, &job->monitor, job->context};
    cornu_status status = cn_run_check(&run, port);
    const cn_node *node =
        status == CORNU_OK ? cn_graph_find(run.flow->graph, port, strlen(port)) : NULL;
    if (node)
        status = cn_pass_on(cornu_flow_step(run.flow), run.flow->context, &run.error);
    if (node && status == CORNU_OK)
        status = cn_datum_detach(&job->errand.result, &node->outputs[0].datum, &run.error);
    job->run.error = run.error;
    cn_run_clear(&run);
    return status;
}

cornu_status cornu_job_constant(cornu_job *job, const char *port, cornu_array **image)
{
    *image = NULL;
    CN_TRY(check_stage(job, NEW));
    const cn_job_setting *entry = cn_settings_find(&job->settings, port);
    if (!entry || entry->kind != CN_SETTING_INPUT || entry->field->type != CN_IMAGE)
        return cn_fail(error_of(job), CORNU_ERROR_USAGE, "%s has no further input of images '%s'",
                       job->settings.descriptor->name, port);
    job->errand.text = entry->field->name;
    CN_TRY(perform(job, find_constant, NEW));
    *image = job->errand.result.image;
    job->errand.result.image = NULL;
    return CORNU_OK;
}

static cornu_status run_part(cornu_job *job)
{
    CN_TRY(check(job));
    return cn_run_part(&job->run, job->errand.first, job->errand.end, job->errand.text);
}

cornu_status cornu_job_run_part(cornu_job *job, size_t first, size_t end, const char *path)
{
    CN_TRY(check_stage(job, MAKES_PARTS));
    /* The thread may outlast a call that is stopped. */
    CN_TRY(cn_datum_set_scalar(&job->errand.result, path, error_of(job)));
    job->errand.first = first;
    job->errand.end = end;
    job->errand.text = job->errand.result.scalar;
    return perform(job, run_part, MAKES_PARTS);
}

/* It is a task, as it asks the caller's handlers for frames. */
static cornu_status identify(cornu_job *job)
{
    const cn_division *division = &job->run.division;
    return division->is_possible && !division->is_live ? cn_run_identify(&job->run) : CORNU_OK;
}

static cornu_status find_identity(cornu_job *job)
{
    return job->run.identity ? CORNU_OK : perform(job, identify, job->stage);
}

cornu_status cornu_job_add_part(cornu_job *job, const char *path)
{
    CN_TRY(check_stage(job, MAKES_PARTS));
    if (job->stage == NEW)
        return cn_paths_add(&job->parts, path, error_of(job));
    CN_TRY(find_identity(job));
    const cornu_status status = cn_run_add_part(&job->run, path);
    if (status != CORNU_OK)
        *error_of(job) = job->run.error;
    return status;
}

/* Whether the flow has loaded, and no thread is at work on it. */
static bool is_at_rest(const cornu_job *job)
{
    return !job->has_driver && job->run.merger.flow;
}

double cornu_job_get(const cornu_job *job, const char *name)
{
    const cn_division *division = &job->run.division;
    const bool has_parts = is_at_rest(job) && division->is_possible && !division->is_live;
    if (strcmp(name, "period") == 0)
        return has_parts ? (double)division->split.period : NAN;
    if (strcmp(name, "overlap") == 0)
        return has_parts ? (double)division->split.overlap : NAN;
    if (strcmp(name, "step") == 0)
        return job->step > 0 ? (double)(job->step - 1) : NAN;
    const cn_progress progress = cn_monitor_progress((cn_monitor *)&job->monitor);
    return cn_progress_get(&progress, name);
}

const char *cornu_job_text(cornu_job *job, const char *name)
{
    const bool is_identity = strcmp(name, "identity") == 0;
    if (strcmp(name, "flow") == 0)
        return is_at_rest(job) && !job->run.flow->is_command ? job->run.flow->text : NULL;
    if (!is_identity && strcmp(name, "parameters") != 0) {
        const cn_job_setting *entry =
            job->has_driver ? NULL : cn_settings_find(&job->settings, name);
        return !entry ? NULL : entry->file_text ? entry->file_text : entry->value;
    }
    if (is_identity && job->stage == CHECKED && find_identity(job) != CORNU_OK)
        return NULL;
    const json_t *value = !is_at_rest(job) ? NULL
                          : is_identity    ? job->run.identity
                                           : job->run.provenance;
    if (value && !job->texts[is_identity])
        job->texts[is_identity] = json_dumps(value, is_identity ? JSON_COMPACT : JSON_INDENT(2));
    return job->texts[is_identity];
}

cornu_status cornu_job_profile(cornu_job *job, size_t index, cornu_table **profile)
{
    *profile = NULL;
    if (!is_at_rest(job))
        return CORNU_OK;
    const cn_devices *devices = &job->run.devices;
    cornu_context *own = job->run.flow->context;
    cornu_context *context = index < devices->workers ? devices->contexts[index]
                             : index == 0             ? own
                                                      : NULL;
    if (!context || !context->device || !context->options.profile)
        return CORNU_OK;
    return cn_pass_on(cornu_context_profile(context, profile), context, error_of(job));
}
