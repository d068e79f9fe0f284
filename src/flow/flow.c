/* cornu_flow: its options, loading and running. results.c tells what came of it. */
#include "flow/flow.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_WARNINGS_OF_A_NODE = 10 };

static const cornu_field option_fields[] = {{.name = "folder", .type = CN_TEXT},
                                            {.name = "root", .type = CN_TEXT},
                                            {.name = "preview", .type = CN_FLAG},
                                            {.name = "live", .type = CN_FLAG},
                                            {.name = "steps", .type = CN_INTEGER, .minimum = "1"},
                                            {0}};

cornu_status cornu_flow_create(cornu_context *context, cornu_flow **flow)
{
    cornu_flow *made = *flow = calloc(1, sizeof *made);
    if (!made)
        return cn_out_of_memory(&context->error);
    made->context = cn_context_retain(context);
    made->options = json_object();
    made->overrides = json_object();
    if (made->options && made->overrides)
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
}

void cornu_flow_release(cornu_flow *flow)
{
    if (!flow)
        return;
    unload(flow);
    json_decref(flow->options);
    json_decref(flow->overrides);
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

static void take_warning(const char *message, void *argument)
{
    static const char note[] = "note: ";
    const cornu_flow *flow = argument;
    cn_node *node = flow->node_at_work;
    if (!node || (node->warning && strcmp(node->warning, message) == 0))
        return;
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

static void catch_warnings(cornu_flow *flow)
{
    flow->on_warning = flow->context->on_warning;
    flow->warning_data = flow->context->warning_data;
    cornu_context_on_warning(flow->context, take_warning, flow);
}

static void release_warnings(cornu_flow *flow)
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
    bounds->root = root.known ? realpath(root.text, NULL) : NULL;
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
    flow->file = file ? strdup(file) : NULL;
    flow->text = cn_document_layout(document);
    CN_TRY(find_bounds(flow, &flow->bounds));
    char *folder = file              ? strndup(file, (size_t)(cn_path_base(file) - file))
                   : given && *given ? cn_path_join(given, strlen(given), "/")
                                     : strdup("");
    const cornu_status status = folder && flow->text && (flow->file || !file)
                                    ? cn_graph_build(flow, document, folder, &flow->graph)
                                    : cn_out_of_memory(&flow->context->error);
    free(folder);
    return status;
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
    if (node && flow->failure == CORNU_OK)
        flow->failure = cn_fail(&flow->failure_error, node->fault, "node '%s': %s", node->path,
                                node->fault_text ? node->fault_text : "out of host memory");
    if (flow->failure != CORNU_OK)
        flow->context->error = flow->failure_error;
    return flow->failure;
}

static cornu_status load(cornu_flow *flow, json_t *document, const char *file)
{
    cornu_flow before = *flow;
    const cornu_status status = build(flow, document, file);
    json_decref(document);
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
    flow->has_ended = false;
    flow->failure = CORNU_OK;
    catch_warnings(flow);
    cn_graph_check(flow->graph);
    cn_graph_check_files(flow->graph, flow->file);
    release_warnings(flow);
    return recall_failure(flow);
}

cornu_status cornu_flow_load(cornu_flow *flow, const char *text)
{
    json_t *document = NULL;
    CN_TRY(cn_document_parse(text, &document, &flow->context->error));
    return load(flow, document, NULL);
}

cornu_status cornu_flow_load_file(cornu_flow *flow, const char *path)
{
    cn_error *error = &flow->context->error;
    cn_bounds bounds;
    CN_TRY(find_bounds(flow, &bounds));
    const cornu_status status = cn_place_check(&bounds, path, error);
    free(bounds.root);
    CN_TRY(status);
    json_t *document = NULL;
    CN_TRY(cn_document_read(path, &document, error));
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
    catch_warnings(flow);
    const cornu_status status = cn_flow_reach(flow, steps, ends);
    release_warnings(flow);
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
        flow->failure = CORNU_OK;
    return reach(flow, steps, false);
}
