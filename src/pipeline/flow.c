/* cornu_flow: its options, loading and running. results.c tells what came of it. */
#include "pipeline/graph.h"

#include "pipeline/cache.h"
#include "pipeline/lineage.h"
#include "pipeline/recall.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_WARNINGS_OF_A_NODE = 10 };

static const cornu_field option_fields[] = {{.name = "folder", .type = CN_TEXT},
                                            {.name = "root", .type = CN_TEXT},
                                            {.name = "preview", .type = CN_FLAG},
                                            {.name = "live", .type = CN_FLAG},
                                            {.name = "steps", .type = CN_INTEGER, .minimum = "1"},
                                            {.name = "watch", .type = CN_TEXT},
                                            {.name = "spare", .type = CN_TEXT},
                                            {.name = "only_watched", .type = CN_FLAG},
                                            {0}};

cornu_status cornu_flow_create(cornu_context *context, cornu_flow **flow)
{
    cornu_flow *made = *flow = calloc(1, sizeof *made);
    if (!made)
        return cn_out_of_memory(&context->error);
    made->context = cn_context_retain(context);
    made->options = json_object();
    made->overrides = json_object();
    made->skipped = json_array();
    if (made->options && made->overrides && made->skipped)
        return CORNU_OK;
    cornu_flow_release(made);
    *flow = NULL;
    return cn_out_of_memory(&context->error);
}

static void unload(cornu_flow *flow)
{
    cn_graph_release(flow->graph);
    free(flow->bounds.root);
    free(flow->text);
    free(flow->file);
    free(flow->folder);
    json_decref(flow->document);
}

void cornu_flow_release(cornu_flow *flow)
{
    if (!flow)
        return;
    unload(flow);
    json_decref(flow->options);
    json_decref(flow->overrides);
    json_decref(flow->skipped);
    json_decref(flow->used);
    free(flow->note.damage);
    cornu_cache_release(flow->cache);
    cornu_context_release(flow->context);
    free(flow);
}

cornu_status cornu_flow_set(cornu_flow *flow, const char *name, const char *value)
{
    cn_error *error = &flow->context->error;
    const int option = cn_field_find(option_fields, name);
    cn_value parsed;
    if (option >= 0)
        CN_TRY(cn_value_parse(&option_fields[option], value, &parsed, error));
    else if (!strchr(name, '.'))
        return cn_fail(error, CORNU_ERROR_USAGE, "'%s' is neither an option nor NODE.PARAMETER",
                       name);
    json_t *list = option >= 0 ? flow->options : flow->overrides;
    json_object_del(list, name);
    if (value && json_object_set_new_nocheck(list, name, json_string_nocheck(value)) != 0)
        return cn_out_of_memory(error);
    return CORNU_OK;
}

void cornu_flow_on_progress(cornu_flow *flow, cornu_flow_handler handler, void *user_data)
{
    flow->on_progress = handler;
    flow->progress_data = user_data;
}

void cornu_flow_use_cache(cornu_flow *flow, cornu_cache *cache)
{
    if (!flow->cache)
        flow->cache = cn_cache_retain(cache);
}

static void take_warning(const char *message, void *argument)
{
    static const char note[] = "note: ";
    const cornu_flow *flow = argument;
    cn_node *node = flow->node_at_work;
    if (node)
        cn_recall_record_warning(node, message);
    if (!node || (node->warning && strcmp(node->warning, message) == 0))
        return;
    /* What a window says of its first frames is the first worker's to say. */
    if (node->is_muted)
        return;
    if (flow->is_command) {
        flow->on_warning(message, flow->warning_data);
        return;
    }
    free(node->warning);
    node->warning = strdup(message);
    if (!flow->on_warning || ++node->warnings > MOST_WARNINGS_OF_A_NODE + 1)
        return;
    if (node->warnings > MOST_WARNINGS_OF_A_NODE)
        message = "further warnings are left out";
    const size_t lead = strncmp(message, note, strlen(note)) == 0 ? strlen(note) : 0;
    cn_error named;
    cn_error_set(&named, "%.*snode '%s': %s", (int)lead, note, node->path, message + lead);
    flow->on_warning(named.message, flow->warning_data);
}

void cn_flow_catch_warnings(cornu_flow *flow)
{
    flow->on_warning = flow->context->on_warning;
    flow->warning_data = flow->context->warning_data;
    cornu_context_on_warning(flow->context, take_warning, flow);
}

void cn_flow_release_warnings(cornu_flow *flow)
{
    cornu_context_on_warning(flow->context, flow->on_warning, flow->warning_data);
    flow->node_at_work = NULL;
}

static cn_value option(const cornu_flow *flow, const char *name)
{
    cn_value value;
    cn_error unused; /* it was checked when it was set */
    cn_value_parse(&option_fields[cn_field_find(option_fields, name)],
                   json_string_value(json_object_get(flow->options, name)), &value, &unused);
    return value;
}

static cornu_status find_bounds(const cornu_flow *flow, cn_bounds *bounds)
{
    const cn_value root = option(flow, "root"), live = option(flow, "live");
    bounds->allows_live = live.known ? live.number != 0 : option(flow, "preview").number == 0;
    char real[PATH_MAX];
    bounds->root = root.known && cn_real_path(root.text, real) ? strdup(real) : NULL;
    if (root.known && !bounds->root)
        return cn_fail(&flow->context->error, CORNU_ERROR_FILE, "root: %s: %s", root.text,
                       strerror(errno));
    return CORNU_OK;
}

/* Fills in what belongs to a load. Whatever the outcome, those members are the flow's to free. */
static cornu_status build(cornu_flow *flow, json_t *document, const char *file)
{
    const cn_value steps = option(flow, "steps");
    const char *given = option(flow, "folder").text;
    flow->is_preview = option(flow, "preview").number != 0;
    flow->most_steps =
        (size_t)(steps.known ? steps.number
                             : json_number_value(json_object_get(document, "steps")));
    flow->graph = NULL;
    flow->computes = false;
    flow->document = json_incref(document);
    flow->file = file ? strdup(file) : NULL;
    flow->text = flow->is_command ? strdup("") : cn_document_layout(document);
    flow->folder = file              ? strndup(file, (size_t)(cn_path_base(file) - file))
                   : given && *given ? cn_path_join(given, strlen(given), "/")
                                     : strdup("");
    CN_TRY(find_bounds(flow, &flow->bounds));
    if (!flow->folder || !flow->text || (file && !flow->file))
        return cn_out_of_memory(&flow->context->error);
    CN_TRY(cn_graph_build(flow, document, flow->folder, &flow->graph));
    if (flow->is_preview)
        cn_graph_watch(flow->graph, option(flow, "watch").text,
                       flow->cache ? option(flow, "spare").text : NULL);
    return CORNU_OK;
}

static bool can_reuse(const cornu_flow *flow, const cornu_flow *before)
{
    const char *root = flow->bounds.root, *old_root = before->bounds.root;
    return flow->is_preview && before->is_preview &&
           flow->bounds.allows_live == before->bounds.allows_live &&
           strcmp(root ? root : "", old_root ? old_root : "") == 0;
}

static const cn_node *first_fault(const cn_graph *graph)
{
    for (int i = 0; graph && i < graph->count; i++) {
        const cn_node *node = graph->nodes[graph->order[i]];
        const cn_node *faulty = node->is_faulty_as_built ? node : first_fault(node->inside);
        if (faulty)
            return faulty;
    }
    return NULL;
}

static cornu_status recall_failure(cornu_flow *flow)
{
    const cn_node *node = flow->is_preview ? NULL : first_fault(flow->graph);
    if (node && flow->failure == CORNU_OK) {
        const char *cause = node->fault_text ? node->fault_text : "out of host memory";
        flow->failure = flow->is_command ? cn_fail(&flow->failure_error, node->fault, "%s", cause)
                                         : cn_fail(&flow->failure_error, node->fault,
                                                   "node '%s': %s", node->path, cause);
    }
    if (flow->failure != CORNU_OK)
        flow->context->error = flow->failure_error;
    return flow->failure;
}

cornu_status cn_flow_recheck_files(cornu_flow *flow)
{
    cn_flow_check_files(flow);
    return recall_failure(flow);
}

static void start_over(cornu_flow *flow)
{
    free(flow->note.damage);
    flow->note = (cn_step_note){0};
    flow->progress = (cn_progress){0};
    json_array_clear(flow->skipped);
    flow->failure = CORNU_OK;
}

cornu_status cn_flow_load(cornu_flow *flow, json_t *document, const char *file)
{
    cornu_flow before = *flow;
    const cornu_status status = build(flow, document, file);
    if (status != CORNU_OK) {
        unload(flow);
        *flow = before;
        return status;
    }
    if (can_reuse(flow, &before))
        cn_graph_reuse(flow->graph, before.graph);
    else
        flow->done = 0;
    unload(&before);
    const bool is_narrowed = flow->is_preview && option(flow, "only_watched").number != 0;
    cn_graph_keep_to(flow->graph, is_narrowed ? option(flow, "watch").text : NULL);
    flow->has_ended = false;
    start_over(flow);
    cn_flow_catch_warnings(flow);
    cn_graph_check(flow->graph);
    cn_flow_release_warnings(flow);
    if (flow->cache)
        cn_flow_trace_lineages(flow);
    return flow->original ? recall_failure(flow) : cn_flow_recheck_files(flow);
}

static cornu_status load(cornu_flow *flow, json_t *document, const char *file)
{
    const cornu_status status = cn_flow_load(flow, document, file);
    json_decref(document);
    return status;
}

cornu_status cn_flow_replicate(const cornu_flow *flow, cornu_context *context, size_t worker,
                               cornu_flow **replica)
{
    CN_TRY(cornu_flow_create(context, replica));
    cornu_flow *made = *replica;
    made->monitor = flow->monitor;
    made->bindings = flow->bindings;
    made->is_command = flow->is_command;
    made->original = flow;
    made->worker = worker;
    cornu_flow_use_cache(made, flow->cache);
    if (json_object_update(made->options, flow->options) != 0 ||
        json_object_update(made->overrides, flow->overrides) != 0)
        return cn_out_of_memory(&context->error);
    return cn_flow_load(made, flow->document, flow->file);
}

cornu_status cornu_flow_load(cornu_flow *flow, const char *text)
{
    json_t *document = NULL;
    CN_TRY(cn_document_parse(text, &document, &flow->context->error));
    return load(flow, document, NULL);
}

cornu_status cn_flow_read(const cornu_flow *flow, const char *path, json_t **document)
{
    cn_error *error = &flow->context->error;
    cn_bounds bounds;
    CN_TRY(find_bounds(flow, &bounds));
    const cornu_status status = cn_place_check(&bounds, path, error);
    free(bounds.root);
    CN_TRY(status);
    return cn_document_read(path, document, error);
}

cornu_status cornu_flow_load_file(cornu_flow *flow, const char *path)
{
    json_t *document = NULL;
    CN_TRY(cn_flow_read(flow, path, &document));
    return load(flow, document, path);
}

static cornu_status check_loaded(const cornu_flow *flow)
{
    return flow->graph ? CORNU_OK
                       : cn_fail(&flow->context->error, CORNU_ERROR_USAGE, "no flow is loaded");
}

cornu_status cornu_flow_push(cornu_flow *flow, const char *name, cornu_array *frames)
{
    CN_TRY(check_loaded(flow));
    const int index = cn_graph_index(flow->graph, name, strlen(name));
    if (index < 0 || flow->graph->nodes[index]->kind != &cn_input_node)
        return cn_fail(&flow->context->error, CORNU_ERROR_USAGE,
                       "the flow has no node '%s' of the type input", name);
    return cn_input_node_push(flow->graph->nodes[index], frames);
}

static cornu_status reach(cornu_flow *flow, size_t steps, bool ends)
{
    CN_TRY(check_loaded(flow));
    CN_TRY(recall_failure(flow));
    cn_flow_catch_warnings(flow);
    const cornu_status status = cn_flow_reach(flow, steps, ends);
    cn_flow_release_warnings(flow);
    return status;
}

cornu_status cornu_flow_step(cornu_flow *flow)
{
    return flow->has_ended ? recall_failure(flow) : reach(flow, flow->done + 1, false);
}

cornu_status cornu_flow_finish(cornu_flow *flow)
{
    CN_TRY(check_loaded(flow));
    /* A step that a stop cut short is completed, as some nodes have taken it. */
    size_t steps = flow->done;
    for (int i = 0; i < flow->graph->count; i++)
        if (flow->graph->nodes[i]->time > flow->done && !flow->graph->nodes[i]->is_flushed)
            steps = flow->done + 1;
    return flow->has_ended ? recall_failure(flow) : reach(flow, steps, true);
}

cornu_status cornu_flow_seek(cornu_flow *flow, size_t steps)
{
    CN_TRY(check_loaded(flow));
    for (int i = 0; steps == 0 && i < flow->graph->count; i++)
        cn_node_rewind(flow->graph->nodes[i]);
    if (steps == 0)
        start_over(flow);
    return reach(flow, steps, false);
}
