#include "pipeline/reload.h"

#include "io/parameter_file.h"
#include "os/file.h"
#include "pipeline/command.h"
#include "pipeline/graph.h"

#include <stdlib.h>
#include <string.h>

static const char *text_at(const json_t *object, const char *section, const char *key)
{
    return json_string_value(
        json_object_get(section ? json_object_get(object, section) : object, key));
}

static int folder_length(const char *path)
{
    return (int)(cn_path_base(path) - path);
}

/* The start of the parameter file's path that was the run's current folder, if the output still
 * lies where it was put; else all of the file's folder. */
static int working_folder_length(const cn_reload *request)
{
    const char *output = text_at(request->record, "options", "output");
    const int folder = folder_length(request->path), below = output ? folder_length(output) : 0;
    const int above = folder - below;
    const bool is_in_place = below > 0 && above >= 0 && !cn_path_is_absolute(output) &&
                             strncmp(request->path + above, output, (size_t)below) == 0 &&
                             (above == 0 || cn_is_separator(request->path[above - 1]));
    return is_in_place ? above : folder;
}

static bool names_files(const cn_bounds *bounds, const char *path, bool is_raw)
{
    cn_paths files = {0};
    cn_error unused;
    const bool has_list = path[0] == '@' && !cn_file_exists(path);
    const bool is_there = cn_file_exists(path + has_list) || strpbrk(path, "*?[");
    const bool is_allowed =
        is_there && cn_place_expand(bounds, path, 0, is_raw, &files, &unused) == CORNU_OK;
    cn_paths_clear(&files);
    return is_allowed;
}

/* Tries the run's own folder, the current one, and the parameter file's, which data often moves
 * with. Gives NULL if the files are in none, or out of bounds. */
static const char *locate(const cn_reload *request, const cn_bounds *bounds, const char *given,
                          char path[PATH_MAX])
{
    const bool is_raw = text_at(request->record, "chosen", "raw") != NULL;
    const char *list = given[0] == '@' ? "@" : "", *name = given + strlen(list);
    const char *last = name + strlen(name);
    while (last > name && cn_is_separator(last[-1]))
        last--;
    while (last > name && !cn_is_separator(last[-1]))
        last--;
    const struct {
        int folder;
        const char *name;
    } places[] = {{cn_path_is_absolute(name) ? 0 : working_folder_length(request), name},
                  {0, name},
                  {folder_length(request->path), last}};
    for (size_t i = 0; i < CN_COUNT(places); i++) {
        cn_format(path, PATH_MAX, "%s%.*s%s", list, places[i].folder, request->path,
                  places[i].name);
        if (names_files(bounds, path, is_raw))
            return path;
    }
    return NULL;
}

static cornu_status take_inputs(cn_settings *settings, const cn_reload *request,
                                const cn_bounds *bounds, cn_error *error)
{
    if (request->recording) {
        const bool is_raw = text_at(request->record, "chosen", "raw") != NULL;
        cn_paths files = {0};
        const cornu_status status =
            cn_place_expand(bounds, request->recording, 0, is_raw, &files, error);
        cn_paths_clear(&files);
        CN_TRY(status);
        return cn_paths_add(&settings->inputs, request->recording, error);
    }
    const json_t *inputs = json_object_get(request->record, "inputs");
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        const char *given = json_string_value(json_array_get(inputs, i));
        char path[PATH_MAX];
        if (!given || strcmp(given, CN_FROM_MEMORY) == 0 || cn_place_is_live(given))
            return cn_fail(error, CORNU_ERROR_DATA,
                           "the frames came from a pipe or from memory; if they were saved, name "
                           "them as recording");
        if (!locate(request, bounds, given, path))
            return cn_fail(error, CORNU_ERROR_FILE,
                           "its input %s is not to be found; name the frames as recording", given);
        CN_TRY(cn_paths_add(&settings->inputs, path, error));
    }
    return CORNU_OK;
}

static cornu_status take_choice(cn_settings *settings, const cn_reload *request,
                                const cn_bounds *bounds, const cn_job_setting *entry,
                                cn_error *error)
{
    const char *name = entry->field->name, *used = text_at(request->record, "parameters", name);
    const json_t *chosen = json_object_get(json_object_get(request->record, "chosen"), name);
    if (entry->kind == CN_SETTING_INPUT && used && strcmp(used, CN_FROM_MEMORY) == 0)
        return cn_fail(error, CORNU_ERROR_DATA,
                       "the %s came from memory; save it, and run again with its file", name);
    if (!chosen || json_is_null(chosen))
        return CORNU_OK;
    if (json_is_object(chosen) || json_is_array(chosen))
        return cn_fail(error, CORNU_ERROR_DATA, "%s: give one value, in quotes", name);
    cn_label room;
    char path[PATH_MAX];
    const char *value = cn_document_value(chosen, &room);
    const cn_job_setting given = {entry->field, entry->kind, .value = (char *)value};
    const bool is_file =
        cn_setting_names_files(&given) || cn_parameter_names_file(entry->field, value);
    if (is_file && !locate(request, bounds, value, path))
        return cn_fail(error, CORNU_ERROR_FILE,
                       "its %s %s is not to be found; put it beside the parameter file", name,
                       value);
    return cn_settings_set(settings, name, is_file ? path : value, error);
}

static cornu_status take_settings(cn_settings *settings, const cn_reload *request,
                                  const cn_bounds *bounds, cn_error *error)
{
    CN_TRY(cn_settings_init(settings, cornu_descriptor_find(request->operation), error));
    CN_TRY(take_inputs(settings, request, bounds, error));
    for (size_t i = 0; i < settings->count; i++)
        if (settings->entries[i].shapes_results)
            CN_TRY(take_choice(settings, request, bounds, &settings->entries[i], error));
    const char *frames = text_at(request->record, "options", "frames");
    return frames ? cn_settings_set(settings, "frames", frames, error) : CORNU_OK;
}

static cornu_status reload_command(cornu_flow *flow, const cn_reload *request, cn_node **subject)
{
    const cn_bounds bounds = {(char *)text_at(flow->options, NULL, "root"), false};
    cn_settings settings;
    cornu_status status =
        take_settings(&settings, request, &bounds, cn_context_error(flow->context));
    if (status == CORNU_OK)
        status = cn_command_load(flow, &settings, NULL);
    cn_settings_clear(&settings);
    CN_TRY(status);
    *subject = cn_graph_find(flow->graph, CN_COMMAND_NODE, strlen(CN_COMMAND_NODE));
    return CORNU_OK;
}

static bool writes_beside(const cn_node *node, const char *parameter_file)
{
    const char *name = cn_path_base(parameter_file);
    for (cn_link link = {0}; cn_node_next_link(node, 0, &link);) {
        const char *path =
            link.node->kind == &cn_write_node ? cn_node_value(link.node, "path")->text : NULL;
        const size_t length = path ? strlen(cn_path_base(path)) : 0;
        if (path && strncmp(name, cn_path_base(path), length) == 0 &&
            strcmp(name + length, ".json") == 0)
            return true;
    }
    return false;
}

/* The only node of its type, or else the one that wrote the table. */
static cornu_status find_subject(const cornu_flow *flow, const cn_reload *request,
                                 cn_node **subject)
{
    int candidates = 0, writers = 0;
    for (int i = 0; i < flow->graph->count; i++) {
        cn_node *node = flow->graph->nodes[i];
        if (!node->type || strcmp(node->type, request->operation) != 0)
            continue;
        const bool writes = writes_beside(node, request->path);
        *subject = writes || writers == 0 ? node : *subject;
        candidates++;
        writers += writes;
    }
    if (candidates == 1 || writers == 1)
        return CORNU_OK;
    return cn_fail(cn_context_error(flow->context), CORNU_ERROR_DATA,
                   "its flow has %d nodes of %s, and no one of them wrote the table", candidates,
                   request->operation);
}

static cornu_status reload_flow(cornu_flow *flow, const cn_reload *request, cn_node **subject)
{
    cn_error *error = cn_context_error(flow->context);
    const json_t *inputs = json_object_get(request->record, "inputs");
    if (request->recording)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "recording: it applies only to the table of a command, not of a flow");
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        const char *input = json_string_value(json_array_get(inputs, i));
        if (input && strcmp(input, CN_FROM_MEMORY) == 0)
            return cn_fail(error, CORNU_ERROR_DATA, "its flow took data from memory");
    }
    const char *key = NULL, *file = text_at(request->record, NULL, "flow_file");
    json_t *value = NULL, *document = NULL;
    json_object_foreach(json_object_get(request->record, "chosen"), key, value)
    {
        /* Other keys would be the flow's own options, such as its root. */
        if (strchr(key, '.'))
            CN_TRY(cornu_flow_set(flow, key, json_string_value(value)));
    }
    /* As text, it is checked like any flow. */
    char *text = json_dumps(json_object_get(request->record, "flow"), JSON_COMPACT);
    cornu_status status = cn_document_parse(text ? text : "", &document, error);
    free(text);
    if (status == CORNU_OK)
        status = cn_flow_load(flow, document, file && cn_file_exists(file) ? file : request->path);
    json_decref(document);
    CN_TRY(status);
    return find_subject(flow, request, subject);
}

cornu_status cn_flow_reload(cornu_flow *flow, const cn_reload *request, cn_node **subject)
{
    const char *operation = text_at(request->record, NULL, "operation");
    if (operation && strcmp(operation, request->operation) == 0)
        return reload_command(flow, request, subject);
    if (operation && strcmp(operation, CN_FLOW_OPERATION) == 0)
        return reload_flow(flow, request, subject);
    return cn_fail(cn_context_error(flow->context), CORNU_ERROR_DATA,
                   "it holds parameters of %s, not of %s; name the right one as parameter_file",
                   operation ? operation : "no operation", request->operation);
}
