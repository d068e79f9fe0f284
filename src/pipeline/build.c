/* From a document to nodes with their parameters, and to the insides of subflows. */
#include "pipeline/graph.h"

#include "io/parameter_file.h"
#include "os/file.h"
#include "pipeline/references.h"

#include <stdlib.h>
#include <string.h>

/* Files that include each other twice over would otherwise multiply without end. */
enum { MOST_NODES = 2000 };

typedef struct site {
    cornu_flow *flow;
    const char *folder;
    const char *file;         /* that holds this graph; may be NULL */
    const struct site *outer; /* NULL for the outermost */
    int depth;
    int *node_count;
} site;

/* Stands in where a node's ports are unknown, so that those after it are not blamed. */
static const cornu_descriptor unknown_descriptor = {
    .name = "", .outputs = (const cornu_field[]){{.name = "", .type = CN_ANY}, {0}}};
static const cn_node_kind unknown_kind = {.descriptor = &unknown_descriptor};

static cornu_status build_graph(const site *at, json_t *document, cn_node *owner, cn_graph **graph);

const char *cn_node_override(const cn_node *node, const char *parameter)
{
    const size_t length = strlen(node->path);
    const char *key = NULL;
    json_t *value = NULL;
    const cornu_field wanted[] = {{.name = parameter}, {0}};
    json_object_foreach(node->flow->overrides, key, value)
    {
        if (strncmp(key, node->path, length) == 0 && key[length] == '.' &&
            cn_field_find(wanted, key + length + 1) == 0)
            return json_string_value(value);
    }
    return NULL;
}

/* NULL where the node has none. `folder` becomes what a path in it is relative to. */
static const char *value_of(const cn_node *node, json_t *source, const cornu_field *field,
                            cn_label *room, const char **folder)
{
    const char *override = cn_node_override(node, field->name), *key = NULL;
    json_t *value = NULL;
    const cornu_field wanted[] = {*field, {0}};
    if (override) {
        *folder = "";
        return override;
    }
    json_object_foreach(json_object_get(source, "parameters"), key, value)
    {
        if (cn_field_find(wanted, key) == 0)
            return cn_document_value(value, room);
    }
    return NULL;
}

static cornu_status define(cn_node *node, const char *key, json_t *value)
{
    return json_object_set_new(node->definition, key, value) == 0 ? CORNU_OK
                                                                  : cn_out_of_memory(node->error);
}

static cornu_status set_parameter(cn_node *node, const cornu_field *field, const char *text)
{
    CN_TRY(cornu_operation_set(node->operation, field->name, text));
    char key[CN_LONGEST_NODE_NAME];
    return define(node, cn_format(key, sizeof key, ".%s", field->name), json_string_nocheck(text));
}

static cornu_status check_readable(cn_node *node, const char *path)
{
    const cn_bounds files_only = {.root = node->flow->bounds.root};
    CN_TRY(cn_place_check(&files_only, path, node->error));
    return cn_paths_add(&node->files_read, path, node->error);
}

static cornu_status set_from_file(cn_node *node, const cornu_field *field, const char *path)
{
    char *text = NULL;
    CN_TRY(check_readable(node, path));
    CN_TRY(cn_parameter_file_read(path, &text, node->error));
    const cornu_status status = set_parameter(node, field, text);
    free(text);
    return status;
}

static cornu_status set_path(cn_node *node, const cornu_field *field, const char *path)
{
    CN_TRY(cn_place_check(&node->flow->bounds, path, node->error));
    if (field->is_written)
        return node->flow->is_preview ? CORNU_OK : set_parameter(node, field, path);
    CN_TRY(set_parameter(node, field, path));
    const bool is_read = node->output_count > 0 && !cn_place_is_live(path);
    return is_read ? define(node, "stamp", json_real(cn_place_stamp(path))) : CORNU_OK;
}

static bool names_file(const char *value, const char *path)
{
    if (strpbrk(value, "\n{"))
        return false;
    const cn_file_kind kind = cn_file_at(path).kind;
    return strpbrk(value, "./") || (kind != CN_NO_FILE && kind != CN_FOLDER);
}

static cornu_status take_parameter(cn_node *node, const cornu_field *field, const char *value,
                                   const char *folder)
{
    if (!field->is_path && !field->may_name_file)
        return set_parameter(node, field, value);
    if (!*value)
        return cn_fail(node->error, CORNU_ERROR_USAGE, "%s: it is empty", field->name);
    char *path = cn_place_join(folder, value);
    if (!path)
        return cn_out_of_memory(node->error);
    node->folder_length = strlen(path) - strlen(value);
    const cornu_status status = field->is_path            ? set_path(node, field, path)
                                : names_file(value, path) ? set_from_file(node, field, path)
                                                          : set_parameter(node, field, value);
    free(path);
    return status;
}

static cornu_status take_parameters(const site *at, cn_node *node, json_t *source)
{
    const char *key = NULL;
    json_t *value = NULL;
    int index = 0;
    json_t *given = json_object_get(source, "parameters");
    json_object_foreach(given, key, value)
    {
        CN_TRY(cn_operation_find(node->operation, CORNU_PARAMETER, key, &index));
        const char *name = node->descriptor->parameters[index].name;
        if (strcmp(key, name) != 0 && json_object_get(given, name))
            return cn_fail(node->error, CORNU_ERROR_USAGE, "%s: it is given twice", name);
    }
    for (int i = node->input_count; i < node->wire_count; i++) {
        if (node->binding && cn_node_field(node, i)->is_path) {
            const cn_paths *paths = &node->binding->paths;
            CN_TRY(set_parameter(node, cn_node_field(node, i),
                                 paths->count > 0 ? paths->names[0] : CN_FROM_MEMORY));
            continue;
        }
        cn_label room;
        const char *folder = at->folder;
        const char *text = value_of(node, source, cn_node_field(node, i), &room, &folder);
        if (text)
            CN_TRY(take_parameter(node, cn_node_field(node, i), text, folder));
    }
    return CORNU_OK;
}

/* An override takes the place of a wire. A subflow's input hides a parameter of its name, so that
 * later releases may add parameters. */
static cornu_status take_wires(cn_node *node, json_t *source)
{
    CN_TRY(define(node, "inputs", json_object()));
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(json_object_get(source, "inputs"), key, value)
    {
        const int parameter = cn_field_find(node->descriptor->parameters, key);
        if (parameter >= 0 && cn_field_find(node->descriptor->inputs, key) < 0 &&
            cn_node_override(node, node->descriptor->parameters[parameter].name))
            continue;
        if (json_object_set(json_object_get(node->definition, "inputs"), key, value) != 0)
            return cn_out_of_memory(node->error);
    }
    return CORNU_OK;
}

static bool is_within_file(const site *at, const char *path)
{
    return (at->file && cn_path_same(at->file, path)) ||
           (at->outer && is_within_file(at->outer, path));
}

static cornu_status include_file(const site *at, cn_node *node, const char *path)
{
    CN_TRY(check_readable(node, path));
    if (is_within_file(at, path))
        return cn_fail(node->error, CORNU_ERROR_DATA, "%s includes itself", path);
    json_t *document = NULL;
    CN_TRY(cn_document_read(path, &document, node->error));
    char *folder = strndup(path, (size_t)(cn_path_base(path) - path));
    const site inner = {at->flow, folder, path, at, at->depth + 1, at->node_count};
    const cornu_status status =
        folder ? build_graph(&inner, document, node, &node->inside) : cn_out_of_memory(node->error);
    free(folder);
    json_decref(document);
    return status;
}

static cornu_status build_inside(const site *at, cn_node *node, json_t *source)
{
    cn_label room;
    const char *folder = at->folder;
    const cornu_field *fields = node->descriptor->parameters;
    const char *file =
        value_of(node, source, &fields[cn_field_find(fields, "file")], &room, &folder);
    json_t *flow = json_object_get(source, "flow");
    if (!file == !flow)
        return cn_fail(node->error, CORNU_ERROR_USAGE, "give it either a \"flow\" or a file%s",
                       file ? ", not both" : "");
    if (at->depth == CN_MOST_FLOW_DEPTH)
        return cn_fail(node->error, CORNU_ERROR_DATA,
                       "subflows are nested too deeply; the most is %d", CN_MOST_FLOW_DEPTH);
    if (flow) {
        const site inner = {at->flow, at->folder, NULL, at, at->depth + 1, at->node_count};
        return build_graph(&inner, flow, node, &node->inside);
    }
    char *path = cn_place_join(folder, file);
    const cornu_status status = path ? include_file(at, node, path) : cn_out_of_memory(node->error);
    free(path);
    return status;
}

/* A type's kind also depends on what a job has bound to the node, and a median has an input. */
static const cn_node_kind *vary_kind(const cn_node *node, const cn_node_kind *kind, json_t *source)
{
    if (node->binding && kind == &cn_input_node)
        return node->binding->table ? &cn_read_table_node : &cn_read_node;
    if (node->binding && kind == &cn_output_node)
        return &cn_result_node;
    if (kind != &cn_read_node)
        return kind;
    const cornu_field *fields = kind->descriptor->parameters;
    const cornu_field *median = &fields[cn_field_find(fields, "median")];
    cn_label room;
    cn_value value;
    cn_error unused; /* a wrong value is refused with the other parameters */
    const char *text = value_of(node, source, median, &room, &(const char *){NULL});
    const bool is_median =
        cn_value_parse(median, text, &value, &unused) == CORNU_OK && value.number != 0;
    return is_median ? &cn_read_median_node : kind;
}

static cornu_status find_kind(const site *at, cn_node *node, json_t *source)
{
    const cn_node_kind *kind =
        vary_kind(node, cn_node_kind_find(node->type, &node->descriptor), source);
    if (kind && kind->descriptor)
        node->descriptor = kind->descriptor;
    node->kind = kind ? kind : &unknown_kind;
    if (!kind)
        return cn_fail(node->error, CORNU_ERROR_USAGE, "there is no type of node '%.80s'",
                       node->type);
    node->state = calloc(1, kind->state_size + 1);
    if (!node->state)
        return cn_out_of_memory(node->error);
    if (kind == &cn_subflow_node || kind == &cn_repeat_node) {
        CN_TRY(build_inside(at, node, source));
        return cn_subflow_describe(node);
    }
    if (json_object_get(source, "flow"))
        return cn_fail(node->error, CORNU_ERROR_USAGE, "only a subflow or a repeat has a \"flow\"");
    return CORNU_OK;
}

static cornu_status make_ports(cn_node *node)
{
    const cornu_descriptor *descriptor = node->descriptor;
    const int inputs = cn_field_count(descriptor->inputs);
    const int wires = inputs + cn_field_count(descriptor->parameters);
    const int outputs = cn_field_count(descriptor->outputs);
    node->wires = calloc((size_t)wires + 1, sizeof *node->wires);
    node->outputs = calloc((size_t)outputs + 1, sizeof *node->outputs);
    if (!node->wires || !node->outputs)
        return cn_out_of_memory(node->error);
    node->input_count = inputs;
    node->wire_count = wires;
    node->output_count = outputs;
    for (int i = 0; i < wires; i++)
        node->wires[i].node = -1;
    for (int i = 0; i < outputs; i++)
        node->outputs[i].outline.type = descriptor->outputs[i].type;
    return cn_operation_create(node->flow->context, descriptor, &node->operation);
}

/* Fails only when memory runs out. */
static cornu_status build_node(const site *at, cn_node *node, json_t *source)
{
    node->type = strdup(json_string_value(json_object_get(source, "type")));
    node->definition = json_object();
    if (!node->type || !node->definition)
        return cn_out_of_memory(node->error);
    CN_TRY(define(node, "type", json_string(node->type)));
    const cornu_status status = cn_node_blame(node, find_kind(at, node, source));
    if (status == CORNU_ERROR_MEMORY)
        return status;
    if (status != CORNU_OK)
        node->descriptor = &unknown_descriptor;
    CN_TRY(make_ports(node));
    if (status == CORNU_OK) {
        CN_TRY(take_wires(node, source));
        cn_node_blame(node, take_parameters(at, node, source));
    }
    return CORNU_OK;
}

static cornu_status add_node(const site *at, cn_graph *graph, const char *name, json_t *source)
{
    cn_error *error = cn_context_error(at->flow->context);
    const char *outer = graph->owner ? graph->owner->path : "";
    cn_node *node = malloc(sizeof *node);
    char *path = cn_path_join(outer, strlen(outer), "%s%s", *outer ? "/" : "", name);
    if (!node || !path) {
        free(node);
        free(path);
        return cn_out_of_memory(error);
    }
    *node = (cn_node){.flow = at->flow,
                      .graph = graph,
                      .index = graph->count,
                      .error = error,
                      .path = path,
                      .name = cn_path_base(path),
                      .binding = cn_binding_find(at->flow->bindings, path)};
    graph->nodes[graph->count++] = node;
    return build_node(at, node, source);
}

static cornu_status build_graph(const site *at, json_t *document, cn_node *owner, cn_graph **graph)
{
    cn_error *error = cn_context_error(at->flow->context);
    json_t *nodes = json_object_get(document, "nodes"), *source = NULL;
    const size_t count = json_object_size(nodes);
    if (count > (size_t)(MOST_NODES - *at->node_count))
        return cn_fail(error, CORNU_ERROR_DATA, "a flow may have %d nodes, with those in subflows",
                       MOST_NODES);
    *at->node_count += (int)count;
    cn_graph *made = *graph = calloc(1, sizeof *made);
    if (!made)
        return cn_out_of_memory(error);
    made->owner = owner;
    made->nodes = calloc(count + 1, sizeof(cn_node *));
    made->order = calloc(count + 1, sizeof *made->order);
    if (!made->nodes || !made->order)
        return cn_out_of_memory(error);
    const char *name = NULL;
    json_object_foreach(nodes, name, source)
    {
        CN_TRY(add_node(at, made, name, source));
    }
    return cn_graph_wire(made, error);
}

/* A node whose ports are unknown has its own error to tell. */
static cornu_status check_overrides(const cornu_flow *flow, const cn_graph *graph, cn_error *error)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(flow->overrides, key, value)
    {
        const size_t length = strcspn(key, ".");
        const cn_node *outer = cn_graph_find(graph, key, strcspn(key, "/."));
        const cn_node *node = cn_graph_find(graph, key, length);
        if (outer && !*(node ? node : outer)->descriptor->name)
            continue;
        if (!node)
            return cn_fail(error, CORNU_ERROR_USAGE, "%s: there is no node '%.*s'", key,
                           (int)length, key);
        if (cn_field_find(node->descriptor->parameters, key + length + 1) < 0)
            return cn_fail(error, CORNU_ERROR_USAGE, "node '%s': %s has no parameter '%s'",
                           node->path, node->type, key + length + 1);
    }
    return CORNU_OK;
}

cornu_status cn_graph_build(cornu_flow *flow, json_t *document, const char *folder,
                            cn_graph **graph)
{
    int node_count = 0;
    const site outermost = {flow, folder, flow->file, NULL, 0, &node_count};
    *graph = NULL;
    cornu_status status = build_graph(&outermost, document, NULL, graph);
    if (status == CORNU_OK)
        status = check_overrides(flow, *graph, cn_context_error(flow->context));
    if (status == CORNU_OK)
        status = cn_graph_note_references(*graph, cn_context_error(flow->context));
    if (status != CORNU_OK) {
        cn_graph_release(*graph);
        *graph = NULL;
    }
    return status;
}
