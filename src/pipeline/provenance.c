#include "pipeline/provenance.h"

#include "io/output.h"
#include "io/parameter_file.h"
#include "os/file.h"
#include "pipeline/feed.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char format_name[] = "cornu-parameters";
enum { FORMAT_VERSION = 1 };

cornu_status cn_json_check_format(const json_t *root, const char *format, int version,
                                  const char *path, const char *what, cn_error *error)
{
    const char *found = json_string_value(json_object_get(root, "format"));
    const json_t *stated = json_object_get(root, "format_version");
    const double found_version =
        json_is_string(stated) ? cn_parse_number(json_string_value(stated), &(const char *){NULL})
                               : json_number_value(stated);
    if (!found || strcmp(found, format) != 0 || !(found_version >= 1))
        return cn_fail(error, CORNU_ERROR_DATA, "%s is not %s of Cornu", path, what);
    if (found_version > version)
        return cn_fail(error, CORNU_ERROR_DATA,
                       "%s has format version %g, which needs a later release than %s", path,
                       found_version, cornu_version());
    return CORNU_OK;
}

json_t *cn_json_path(const char *path)
{
    char folder[PATH_MAX], full[2 * PATH_MAX];
    const char *name = cn_path_of_list(path) ? cn_path_of_list(path) : path;
    if (cn_path_is_absolute(name) || strchr("~", name[0]) || cn_output_is_stream(path) ||
        !cn_current_folder(folder))
        return cn_json_text(path);
    return cn_json_text(
        cn_format(full, sizeof full, "%s%s/%s", name > path ? "@" : "", folder, name));
}

static bool add_parameters(json_t *parameters, const cn_node *node, bool is_named)
{
    const json_t *used = json_object_get(node->flow->used, "parameters");
    for (int i = 0; i < node->operation->setting_count; i++) {
        const char *name = node->descriptor->parameters[i].name;
        char key[CN_MESSAGE_SIZE];
        json_t *workers =
            json_object_get(used, cn_format(key, sizeof key, "%s.%s", node->path, name));
        if (cornu_operation_applies(node->operation, name) &&
            json_object_set_new(parameters, is_named ? key : name,
                                workers ? json_incref(workers)
                                        : cn_json_text(cornu_operation_get(node->operation, name))))
            return false;
    }
    return true;
}

json_t *cn_parameters_in_use(const cornu_flow *flow)
{
    json_t *parameters = json_object();
    for (const cn_node *node = NULL; parameters && (node = cn_graph_next(flow->graph, node));)
        if (cn_node_zone(node) == CN_PARALLEL_NODES && !add_parameters(parameters, node, true)) {
            json_decref(parameters);
            parameters = NULL;
        }
    return parameters;
}

/* A path is the current folder's, and the node has it by now. */
static json_t *choice_of(const cornu_flow *flow, const char *key, const char *value)
{
    const size_t length = strcspn(key, ".");
    const cn_node *node = cn_graph_find(flow->graph, key, length);
    const int index = cn_field_find(node->descriptor->parameters, key + length + 1);
    const cornu_field *field = &node->descriptor->parameters[index];
    return field->is_path || cn_parameter_names_file(field, value) ? cn_json_path(value)
                                                                   : cn_json_text(value);
}

static bool describe_flow(json_t *root, const cornu_flow *flow, bool lists_parameters)
{
    bool whole = json_object_set_new(root, "flow_file",
                                     flow->file ? cn_json_path(flow->file) : json_null()) == 0 &&
                 json_object_set(root, "flow", flow->document) == 0;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(flow->overrides, key, value)
    {
        whole &= json_object_set_new(json_object_get(root, "chosen"), key,
                                     choice_of(flow, key, json_string_value(value))) == 0;
    }
    for (const cn_node *node = NULL; (node = cn_graph_next(flow->graph, node));) {
        const char *path = node->output_count > 0 ? cn_node_value(node, "path")->text : NULL;
        if (path)
            whole &=
                json_array_append_new(json_object_get(root, "inputs"), cn_json_text(path)) == 0;
        if (lists_parameters)
            whole &= add_parameters(json_object_get(root, "parameters"), node, true);
    }
    return whole;
}

static bool add_outcome(json_t *root, const cornu_flow *flow)
{
    const cn_progress *progress = &flow->progress;
    bool reads_frames = false;
    for (const cn_node *node = NULL; (node = cn_graph_next(flow->graph, node));)
        reads_frames |= node->kind == &cn_read_node &&
                        (!flow->is_command || !strcmp(node->name, CN_COMMAND_INPUT));
    if ((reads_frames || !flow->is_command) &&
        (json_object_set_new(root, "frames", json_integer((json_int_t)flow->done)) != 0 ||
         json_object_set(root, "skipped", flow->skipped) != 0))
        return false;
    return !progress->is_live || progress->latency_sum_s == 0 ||
           json_object_set_new(root, "pipe",
                               json_pack("{sI sf sf}", "dropped", (json_int_t)progress->dropped,
                                         "mean_latency_s", cn_progress_get(progress, "latency_s"),
                                         "longest_latency_s", progress->longest_latency_s)) == 0;
}

static json_t *device_of(const cornu_flow *flow, const char *key, const char *own)
{
    json_t *workers = json_object_get(flow->used, key);
    return workers ? json_incref(workers) : cn_json_text(own);
}

/* A command's further inputs are listed with its parameters, where they apply. */
static bool add_heading(json_t *root, const cornu_flow *flow, const cn_node *subject)
{
    if (flow->heading && json_object_update_recursive(root, flow->heading) != 0)
        return false;
    for (int role = CORNU_INPUT; flow->is_command && subject && role <= CORNU_OUTPUT; role++)
        for (const cornu_field *port = cornu_descriptor_field(subject->descriptor, role, 0);
             port && port->name; port++)
            if (!cornu_operation_applies(subject->operation, port->name))
                json_object_del(
                    json_object_get(root, role == CORNU_INPUT ? "parameters" : "options"),
                    port->name);
    return true;
}

json_t *cn_provenance_create(const cornu_flow *flow, const cn_node *subject)
{
    const cn_device *device = cn_context_last_device(flow->context);
    if (flow->is_command)
        subject = cn_graph_find(flow->graph, CN_COMMAND_NODE, strlen(CN_COMMAND_NODE));
    json_t *root =
        json_pack("{ss si ss ss so so s[] s{} s{} s{}}", "format", format_name, "format_version",
                  FORMAT_VERSION, "version", cornu_version(), "operation",
                  subject            ? subject->type
                  : flow->is_command ? "convert"
                                     : CN_FLOW_OPERATION,
                  "device", device_of(flow, "device", device ? device->info.identifier : "cpu"),
                  "device_name", device_of(flow, "device_name", device ? device->info.name : ""),
                  "inputs", "chosen", "parameters", "options");
    const bool whole =
        root && (!subject || add_parameters(json_object_get(root, "parameters"), subject, false)) &&
        add_heading(root, flow, subject) &&
        (flow->is_command || describe_flow(root, flow, !subject)) && add_outcome(root, flow);
    if (whole)
        return root;
    json_decref(root);
    return NULL;
}

cornu_status cn_provenance_declare(cn_node *node, const char *path)
{
    if (cn_output_is_stream(path))
        return CORNU_OK;
    char *beside = cn_path_join(path, strlen(path), ".json");
    const cornu_status status =
        beside ? cn_node_will_write(node, beside) : cn_out_of_memory(node->error);
    free(beside);
    return status;
}

cornu_status cn_provenance_stage(cn_node *node, size_t rows, cn_output **file)
{
    CN_TRY(cn_output_open(node->files_written.names[1], file, node->error));
    json_t *provenance = cn_provenance_create(node->flow, NULL);
    if (!provenance ||
        (rows != SIZE_MAX &&
         json_object_set_new(provenance, "rows", json_integer((json_int_t)rows)) != 0)) {
        json_decref(provenance);
        return cn_out_of_memory(node->error);
    }
    json_dumpf(provenance, cn_output_file(*file), JSON_INDENT(2));
    fputc('\n', cn_output_file(*file));
    json_decref(provenance);
    return cn_output_close(*file, node->error);
}

static cornu_status find_choices(json_t *root, const char *path, const char *operation,
                                 json_t **chosen, cn_error *error)
{
    const char *recorded = json_string_value(json_object_get(root, "operation"));
    if (!recorded || !json_is_object(json_object_get(root, "chosen")))
        return cn_fail(error, CORNU_ERROR_DATA, "%s lacks \"operation\" or \"chosen\"", path);
    if (strcmp(recorded, operation) != 0)
        return cn_fail(error, CORNU_ERROR_USAGE, "%s holds parameters of %s, not of %s", path,
                       recorded, operation);
    *chosen = json_incref(json_object_get(root, "chosen"));
    return CORNU_OK;
}

/* Editors on Windows put a byte-order mark first. */
static void skip_byte_order_mark(FILE *file)
{
    const int first = fgetc(file);
    if (first != 0xEF)
        ungetc(first, file);
    else if (fgetc(file) == 0xBB)
        fgetc(file);
}

cornu_status cn_provenance_load(const char *path, json_t **record, cn_error *error)
{
    FILE *file = cn_file_open(path, CN_READ_FILE);
    if (!file)
        return cn_fail(error, CORNU_ERROR_FILE, "%s: %s", path, strerror(errno));
    skip_byte_order_mark(file);
    json_error_t problem;
    json_t *root = json_loadf(file, JSON_REJECT_DUPLICATES, &problem);
    fclose(file);
    if (!root)
        return cn_fail(error, CORNU_ERROR_DATA, "%s is not valid JSON: line %d, column %d: %s",
                       path, problem.line, problem.column, problem.text);
    const cornu_status status =
        cn_json_check_format(root, format_name, FORMAT_VERSION, path, "a parameter file", error);
    if (status == CORNU_OK)
        *record = root;
    else
        json_decref(root);
    return status;
}

static json_t *provenance_of_input(const cn_node *node, int port)
{
    if (!node->descriptor->inputs[port].reads_provenance || !cn_node_source(node, port))
        return json_false();
    const cn_node *source = node->graph->nodes[node->wires[port].node];
    const cn_feed *feed = cn_node_source(node, port)->outline.feed;
    const bool reads = source->kind == &cn_read_node || source->kind == &cn_read_median_node ||
                       source->kind == &cn_read_table_node;
    const cn_paths *files = feed ? &feed->sequence.paths : &source->files_read;
    if (!reads || files->count == 0 || cn_output_is_stream(files->names[0]))
        return json_false();
    char *path = cn_path_join(files->names[0], strlen(files->names[0]), ".json");
    json_t *record = json_null();
    if (path && cn_file_at(path).kind == CN_REGULAR_FILE)
        cn_provenance_load(path, &record, &(cn_error){0}); /* other programs write such files too */
    free(path);
    return record;
}

json_t *cn_provenance_of_inputs(const cn_node *node)
{
    json_t *list = json_array();
    for (int port = 0; port < node->input_count; port++)
        json_array_append_new(list, provenance_of_input(node, port));
    return list;
}

cornu_status cn_provenance_read(const char *path, const char *operation, json_t **chosen,
                                cn_error *error)
{
    json_t *root = NULL;
    CN_TRY(cn_provenance_load(path, &root, error));
    const cornu_status status = find_choices(root, path, operation, chosen, error);
    json_decref(root);
    return status;
}
