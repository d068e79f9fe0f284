#include "pipeline/command.h"

#include "core/arithmetic.h"
#include "io/output.h"
#include "io/writer.h"
#include "os/file.h"
#include "pipeline/graph.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct builder {
    cornu_flow *flow;
    cn_settings *settings;
    cn_error *error;
    json_t *nodes;
    cn_paths others;   /* the files of further inputs and parameters */
    bool lacks_memory; /* for some of the JSON */
} builder;

static void put(builder *self, json_t *object, const char *key, const char *text)
{
    if (text)
        self->lacks_memory |= json_object_set_new(object, key, json_string_nocheck(text)) != 0;
}

static void set(builder *self, json_t *node, const char *parameter, const char *text)
{
    put(self, json_object_get(node, "parameters"), parameter, text);
}

static void wire(builder *self, json_t *node, const char *input, const char *origin)
{
    put(self, json_object_get(node, "inputs"), input, origin);
}

static json_t *add_node(builder *self, const char *name, const char *type)
{
    json_t *node = json_pack("{ss s{} s{}}", "type", type, "inputs", "parameters");
    self->lacks_memory |= json_object_set_new(self->nodes, name, node) != 0;
    return json_object_get(self->nodes, name);
}

static const char *option(const builder *self, const char *name)
{
    const cn_job_setting *entry = cn_settings_find(self->settings, name);
    return entry && entry->kind == CN_SETTING_OPTION ? entry->value : NULL;
}

/* Where crops go, if that is a folder: any name that is not of a format. */
static const char *crop_folder(const builder *self)
{
    for (const cornu_field *port = self->settings->descriptor->outputs; port->name; port++) {
        const char *path =
            port->is_per_row ? cn_settings_find(self->settings, port->name)->value : NULL;
        const struct cn_encoder *encoder;
        cn_error unused;
        if (path && (cn_file_at(path).kind == CN_FOLDER ||
                     (cn_encoder_for(path, NULL, &encoder, &unused) != CORNU_OK &&
                      !cn_path_has_extension(path, "zip"))))
            return path;
    }
    return NULL;
}

static bool names_archive(const builder *self, const char *path)
{
    const char *format = option(self, "format");
    return format ? strcasecmp(format, "zip") == 0 : cn_path_has_extension(path, "zip");
}

/* A further input is bare frames if the main one is, unless its name tells otherwise. */
static json_t *add_reader(builder *self, const cornu_field *port, const cn_binding *binding,
                          bool is_main)
{
    json_t *node = add_node(self, binding->node, port->type == CN_TABLE ? "read_table" : "read");
    if (port->type == CN_TABLE)
        return node;
    set(self, node, "median", is_main ? NULL : "true");
    set(self, node, "frames", is_main ? option(self, "frames") : NULL);
    set(self, node, "live", is_main ? option(self, "live") : NULL);
    set(self, node, "name_files", is_main ? option(self, "name_files") : NULL);
    set(self, node, "roi", option(self, "roi"));
    if (is_main || binding->paths.count > 0) {
        set(self, node, "raw",
            is_main || cn_path_is_raw(binding->paths.names[0]) ? option(self, "raw") : NULL);
        set(self, node, "channel", option(self, "channel"));
        set(self, node, "series", option(self, "series"));
        set(self, node, "slice", option(self, "slice"));
        set(self, node, "stored", option(self, "stored"));
    }
    return node;
}

static cornu_status add_median(builder *self, const cn_job_setting *entry)
{
    static const cornu_field window = {
        .name = "background median:N", .type = CN_INTEGER, .minimum = "3", .maximum = "255"};
    const char *colon = strchr(entry->value, ':');
    if (!json_object_get(self->nodes, CN_COMMAND_INPUT))
        return cn_fail(self->error, CORNU_ERROR_USAGE, "background: a median needs a recording");
    CN_TRY(cn_value_parse(&window, colon ? colon + 1 : NULL, &(cn_value){0}, self->error));
    json_t *node = add_node(self, entry->field->name, "background");
    wire(self, node, "frames", CN_COMMAND_INPUT);
    set(self, node, "window", colon ? colon + 1 : NULL);
    return CORNU_OK;
}

static cornu_status add_further_input(builder *self, const cn_job_setting *entry)
{
    const cornu_field *port = entry->field;
    const cn_binding *given = cn_binding_find(self->settings->sources, port->name);
    if (!given && cn_setting_is_level(entry)) {
        json_t *node = add_node(self, port->name, "fill");
        set(self, node, "value", entry->value);
        set(self, node, "size", "1x1");
        return CORNU_OK;
    }
    if (!given && !cn_setting_names_files(entry))
        return port->use != CN_REQUIRED
                   ? CORNU_OK
                   : cn_fail(self->error, CORNU_ERROR_USAGE, "%s: a file is required (%s)",
                             port->name, port->help);
    cn_binding *binding = NULL;
    CN_TRY(cn_binding_copy(&self->flow->bindings, port->name, given, &binding, self->error));
    const cornu_status status =
        given ? CORNU_OK : cn_paths_expand(&binding->paths, entry->value, false, NULL, self->error);
    if (status != CORNU_OK) {
        const bool is_bare_word =
            strcmp(port->name, "background") == 0 && !strpbrk(entry->value, "./*");
        return cn_fail(self->error, status, "%s: %s%s", port->name, self->error->message,
                       is_bare_word ? "; give a file, median, median:N or none" : "");
    }
    if (port->type == CN_TABLE && binding->paths.count > 1)
        return cn_fail(self->error, CORNU_ERROR_USAGE, "%s: give one CSV file", port->name);
    for (size_t i = 0; i < binding->paths.count; i++)
        CN_TRY(cn_paths_add(&self->others, binding->paths.names[i], self->error));
    add_reader(self, port, binding, false);
    return CORNU_OK;
}

static cornu_status check_main_input(const cn_settings *settings, cn_error *error)
{
    const cn_paths *inputs = &settings->inputs;
    const size_t count = inputs->count + (cn_binding_find(settings->sources, "") != NULL);
    if (settings->takes_frames && count == 0)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "no input: give files, a folder or a pattern in quotes");
    if (settings->takes_frames && inputs->count > 0 && count > inputs->count)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "give the input as files or from memory, not both");
    if (settings->takes_table && count != 1)
        return cn_fail(error, CORNU_ERROR_USAGE, "give one CSV file as the input, not %zu", count);
    if (!settings->takes_frames && !settings->takes_table && inputs->count > 0)
        return cn_fail(error, CORNU_ERROR_USAGE, "unexpected '%s': this command takes no input",
                       inputs->names[0]);
    return CORNU_OK;
}

/* A background that lies in the folder of frames is not one of them. */
static cornu_status add_main_input(builder *self)
{
    const cn_settings *settings = self->settings;
    const char *crops = crop_folder(self);
    cn_binding *binding = NULL;
    CN_TRY(cn_binding_copy(&self->flow->bindings, CN_COMMAND_INPUT,
                           cn_binding_find(settings->sources, ""), &binding, self->error));
    for (size_t i = 0; i < settings->inputs.count; i++) {
        const char *input = settings->inputs.names[i];
        if (crops && cn_path_same(input, crops))
            return cn_fail(self->error, CORNU_ERROR_USAGE,
                           "crops: %s is the folder of frames; choose another", crops);
        if (cn_path_of_list(input))
            CN_TRY(cn_paths_add(&binding->lists, cn_path_of_list(input), self->error));
        CN_TRY(settings->takes_table
                   ? cn_paths_add(&binding->paths, input, self->error)
                   : cn_paths_expand(&binding->paths, input, option(self, "raw") != NULL,
                                     &self->others, self->error));
    }
    add_reader(self, settings->descriptor->inputs, binding, true);
    return CORNU_OK;
}

/* A required output that the user did not name goes beside the main one, as STEM.PORT.csv or .tif.
 * Release with free. */
static char *path_beside(const char *output, const cornu_field *port)
{
    const char *base = cn_path_base(output), *dot = strrchr(base, '.');
    const size_t length = dot && dot != base ? (size_t)(dot - base) : strlen(base);
    const size_t stem = CN_MIN(length, strcspn(base, "%"));
    return cn_path_join(output, (size_t)(base - output) + stem, "%s%s.%s", stem ? "." : "",
                        port->name, port->type == CN_TABLE ? "csv" : "tif");
}

static void add_image_sink(builder *self, json_t *node, const char *input, const char *origin)
{
    const char *range = option(self, "range");
    wire(self, node, input, origin);
    /* A conversion changes no value unless it is told to. */
    set(self, node, "range", !range && self->settings->descriptor == &cn_copy_job ? "none" : range);
    set(self, node, "colormap", option(self, "colormap"));
}

/* Whether the file that the operation writes by itself is standard output. */
static bool operation_prints(const cn_settings *settings)
{
    for (const cn_job_setting *entry = settings->entries;
         entry < settings->entries + settings->count; entry++)
        if (entry->field->is_written && entry->value && strcmp(entry->value, "-") == 0)
            return true;
    return false;
}

static cornu_status add_sinks(builder *self, int index)
{
    const cn_settings *settings = self->settings;
    const cornu_field *port = &settings->descriptor->outputs[index];
    const cn_job_setting *entry = index > 0 ? cn_settings_find(settings, port->name) : NULL;
    const char *output = option(self, "output"), *path = index > 0 ? entry->value : output;
    const bool is_requested =
        cn_binding_find(settings->requests, index > 0 ? port->name : "") != NULL;
    const bool shows = index == 0 && cn_settings_option(settings, "show").number != 0;
    char origin[2 * CN_LONGEST_NODE_NAME], name[2 * CN_LONGEST_NODE_NAME];
    if (settings->descriptor == &cn_copy_job)
        cn_format(origin, sizeof origin, CN_COMMAND_INPUT);
    else
        cn_format(origin, sizeof origin, CN_COMMAND_NODE ".%s", port->name);
    if (index == 0 && !path && !settings->requests && !shows) {
        if (port->type == CN_IMAGE)
            return cn_fail(
                self->error, CORNU_ERROR_USAGE,
                "output: name a file for the images, such as -o out.tif (or .png, .npy)");
        path = operation_prints(settings) ? NULL : "-";
    }
    if (port->is_per_row && crop_folder(self))
        path = NULL;
    char *beside = NULL;
    if (!path && index > 0 && port->use == CN_REQUIRED && output && !cn_output_is_stream(output)) {
        path = beside = path_beside(output, port);
        self->lacks_memory |= !beside;
    }
    if (path && index == 0 && names_archive(self, path)) {
        json_t *node = add_node(self, "archive", "archive");
        set(self, node, "path", path);
        wire(self, node, "table", origin);
    } else if (path) {
        json_t *node = add_node(
            self,
            cn_format(name, sizeof name, "%s-%s", beside ? CN_UNASKED_FILE : "file", port->name),
            "write");
        set(self, node, "path", path);
        set(self, node, "format", index == 0 ? option(self, "format") : NULL);
        add_image_sink(self, node, "data", origin);
    }
    free(beside);
    if (shows)
        add_image_sink(self, add_node(self, "window", "show"), "image", origin);
    if (!is_requested)
        return CORNU_OK;
    cn_binding *binding = NULL;
    wire(self, add_node(self, cn_format(name, sizeof name, "result-%s", port->name), "output"),
         "value", origin);
    CN_TRY(cn_binding_copy(&self->flow->bindings, name, NULL, &binding, self->error));
    binding->port = port->name;
    return CORNU_OK;
}

static const char *text_of(const cn_job_setting *entry)
{
    return entry->file_text ? entry->file_text : entry->value;
}

/* What an earlier release recorded may lack a value that has since become necessary. */
static cornu_status restore_assumption(cn_settings *settings, cornu_operation *operation)
{
    const cornu_descriptor *descriptor = settings->descriptor;
    const cn_assumption former = descriptor->former_assumption
                                     ? descriptor->former_assumption(&operation->step)
                                     : (cn_assumption){0};
    if (!former.cause || !cn_settings_find(settings, former.cause)->is_restored)
        return CORNU_OK;
    cn_job_setting *entry = cn_settings_find(settings, former.name);
    free(entry->value);
    entry->value = strdup(former.value);
    cn_step_warn(&operation->step, "%s", former.warning);
    return entry->value ? cornu_operation_set(operation, former.name, former.value)
                        : cn_out_of_memory(operation->step.error);
}

/* What an earlier run recorded may not apply to this one, and is then left out. */
static cornu_status judge(cn_settings *settings, cornu_operation *operation)
{
    for (size_t i = 0; i < settings->count; i++)
        if (settings->entries[i].kind == CN_SETTING_PARAMETER)
            CN_TRY(cornu_operation_set(operation, settings->entries[i].field->name,
                                       text_of(&settings->entries[i])));
    CN_TRY(restore_assumption(settings, operation));
    for (size_t i = 0; i < settings->count; i++) {
        cn_job_setting *entry = &settings->entries[i];
        const char *name = entry->field->name;
        if (entry->is_restored && entry->kind != CN_SETTING_OPTION &&
            !cornu_operation_applies(operation, name)) {
            free(entry->value);
            free(entry->file_text);
            entry->value = entry->file_text = NULL;
            if (entry->kind == CN_SETTING_PARAMETER)
                CN_TRY(cornu_operation_set(operation, name, NULL));
        }
        if (entry->kind == CN_SETTING_INPUT &&
            (entry->value || cn_binding_find(settings->sources, name)))
            CN_TRY(cn_operation_admit(operation, entry->field, operation->step.error));
        if (entry->kind == CN_SETTING_OUTPUT &&
            (entry->value || cn_binding_find(settings->requests, name)))
            CN_TRY(cornu_operation_request(operation, name));
    }
    return cornu_operation_check(operation);
}

/* Before any file is opened. The operation blames a parameter for what is wrong in its file. */
static cornu_status check_parameters(const builder *self)
{
    cn_settings *settings = self->settings;
    cornu_operation *operation = NULL;
    CN_TRY(cn_operation_create(self->flow->context, settings->descriptor, &operation));
    const cornu_status status = judge(settings, operation);
    cornu_operation_release(operation);
    const char *message = self->error->message;
    for (size_t i = 0; status != CORNU_OK && i < settings->count; i++) {
        const cn_job_setting *entry = &settings->entries[i];
        const size_t length = strlen(entry->field->name);
        if (entry->file_text && strncmp(message, entry->field->name, length) == 0 &&
            message[length] == ':')
            cn_error_set(self->error, "%s%s", entry->value, message + length);
    }
    return status;
}

static cornu_status add_operation(builder *self)
{
    const cn_settings *settings = self->settings;
    json_t *node = add_node(self, CN_COMMAND_NODE, settings->descriptor->name);
    if (settings->takes_frames || settings->takes_table)
        wire(self, node, settings->descriptor->inputs->name, CN_COMMAND_INPUT);
    for (size_t i = 0; i < settings->count; i++) {
        const cn_job_setting *entry = &settings->entries[i];
        const char *name = entry->field->name;
        if (entry->kind == CN_SETTING_PARAMETER)
            set(self, node, name, text_of(entry));
        if (entry->kind != CN_SETTING_INPUT)
            continue;
        if (entry->value && strcmp(entry->value, "none") != 0 &&
            !json_object_get(self->nodes, name))
            CN_TRY(add_median(self, entry));
        if (json_object_get(self->nodes, name))
            wire(self, node, name, name);
    }
    if (!option(self, "report") && !crop_folder(self))
        return CORNU_OK;
    node = add_node(self, "report", "report");
    wire(self, node, "table", CN_COMMAND_NODE);
    set(self, node, "path", option(self, "report"));
    set(self, node, "crops", crop_folder(self));
    return CORNU_OK;
}

/* Sinks come first, so that their files are opened before a camera is waited for. */
static cornu_status add_all(builder *self)
{
    const cn_settings *settings = self->settings;
    const bool computes = settings->descriptor != &cn_copy_job;
    CN_TRY(check_main_input(settings, self->error));
    if (computes)
        CN_TRY(check_parameters(self));
    for (int port = 0; settings->descriptor->outputs[port].name; port++)
        CN_TRY(add_sinks(self, port));
    for (size_t i = 0; i < settings->count; i++) {
        const cn_job_setting *entry = &settings->entries[i];
        if (entry->kind == CN_SETTING_INPUT)
            CN_TRY(add_further_input(self, entry));
        else if (entry->file_text)
            CN_TRY(cn_paths_add(&self->others, entry->value, self->error));
    }
    if (settings->takes_frames || settings->takes_table)
        CN_TRY(add_main_input(self));
    return computes ? add_operation(self) : CORNU_OK;
}

static cornu_status add_only(builder *self, const char *port)
{
    if (!*port) {
        CN_TRY(check_main_input(self->settings, self->error));
        return add_main_input(self);
    }
    const cn_job_setting *entry = cn_settings_find(self->settings, port);
    const cn_job_setting *dark = cn_settings_find(self->settings, "dark");
    CN_TRY(add_further_input(self, entry));
    json_t *node = json_object_get(self->nodes, entry->field->name);
    if (!node && entry->value && strcmp(entry->value, "none") != 0)
        return add_median(self, entry);
    if (!node || !dark || strcmp(port, "background") != 0)
        return CORNU_OK;
    CN_TRY(add_further_input(self, dark));
    wire(self, node, "dark", json_object_get(self->nodes, "dark") ? "dark" : NULL);
    return CORNU_OK;
}

cornu_status cn_command_load(cornu_flow *flow, cn_settings *settings, const char *only)
{
    json_t *document = json_pack("{s{}}", "nodes");
    builder self = {flow, settings, cn_context_error(flow->context),
                    json_object_get(document, "nodes")};
    flow->is_command = true;
    cornu_status status = only ? add_only(&self, only) : add_all(&self);
    if (status == CORNU_OK)
        status =
            self.lacks_memory ? cn_out_of_memory(self.error) : cn_flow_load(flow, document, NULL);
    json_decref(document);
    cn_paths_clear(&self.others);
    /* No node has opened the files whose text is a parameter. */
    for (size_t i = 0; status == CORNU_OK && !only && i < settings->count; i++)
        if (settings->entries[i].file_text) {
            cn_node *node = cn_graph_find(flow->graph, CN_COMMAND_NODE, strlen(CN_COMMAND_NODE));
            status = cn_paths_add(&node->files_read, settings->entries[i].value, self.error);
            if (status == CORNU_OK)
                status = cn_flow_recheck_files(flow);
        }
    return status;
}
