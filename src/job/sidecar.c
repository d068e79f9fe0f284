#include "job/sidecar.h"

#include "core/text.h"
#include "io/output.h"
#include "job/constants.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char format_name[] = "cornu-parameters";
enum { FORMAT_VERSION = 1 };

json_t *cn_json_text(const char *text)
{
    if (!text)
        return json_null();
    json_t *value = json_string(text);
    char *plain = value ? NULL : strdup(text);
    for (char *letter = plain; letter && *letter; letter++)
        if ((unsigned char)*letter > 127)
            *letter = '?';
    if (plain)
        value = json_string(plain);
    free(plain);
    return value;
}

json_t *cn_json_devices(const cn_lanes *lanes, bool names)
{
    char text[CN_MOST_DEVICES * (sizeof lanes->devices[0]->info.name + 1)] = "";
    for (size_t i = 0; i < lanes->device_count; i++) {
        const cn_device_info *info = &lanes->devices[i]->info;
        const size_t used = strlen(text);
        cn_format(text + used, sizeof text - used, "%s%s", i ? "," : "",
                  names ? info->name : info->identifier);
    }
    return cn_json_text(text);
}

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

/* Files get their full path, so that the choices serve from any folder. */
static json_t *choice_of(const cn_job_setting *entry)
{
    char folder[PATH_MAX], path[2 * PATH_MAX];
    if (!(cn_constant_names_files(entry) || cn_setting_names_file(entry)) ||
        strchr("/~", entry->value[0]) || cn_output_is_stream(entry->value) ||
        !getcwd(folder, sizeof folder))
        return cn_json_text(entry->value);
    return cn_json_text(cn_format(path, sizeof path, "%s/%s", folder, entry->value));
}

static bool add_setting(json_t *root, const cn_job_setting *entry, const cornu_operation *last)
{
    const char *name = entry->field->name;
    if (entry->kind != CN_SETTING_OPTION && !cornu_operation_applies(last, name))
        return true;
    if (entry->value && entry->shapes_results &&
        json_object_set_new(json_object_get(root, "chosen"), name, choice_of(entry)) != 0)
        return false;
    if (entry->kind == CN_SETTING_OPTION && !entry->value)
        return true;
    const char *used =
        entry->kind == CN_SETTING_PARAMETER ? cornu_operation_get(last, name) : entry->value;
    json_t *section = json_object_get(root, entry->shapes_results ? "parameters" : "options");
    return json_object_set_new(section, name, cn_json_text(used)) == 0;
}

json_t *cn_sidecar_create(const cn_settings *settings, const cn_lanes *lanes,
                          const cornu_operation *last, size_t frames, json_t *skipped)
{
    json_t *root = json_pack(
        "{ss si ss ss so so s[] s{} s{} s{}}", "format", format_name, "format_version",
        FORMAT_VERSION, "version", cornu_version(), "operation", settings->descriptor->name,
        "device", cn_json_devices(lanes, false), "device_name", cn_json_devices(lanes, true),
        "inputs", "chosen", "parameters", "options");
    bool whole = root != NULL;
    for (size_t i = 0; whole && i < settings->inputs.count; i++)
        whole = json_array_append_new(json_object_get(root, "inputs"),
                                      cn_json_text(settings->inputs.names[i])) == 0;
    for (size_t i = 0; whole && i < settings->count; i++)
        whole = add_setting(root, &settings->entries[i], last);
    if (whole && skipped)
        whole = json_object_set_new(root, "frames", json_integer((json_int_t)frames)) == 0 &&
                json_object_set(root, "skipped", skipped) == 0;
    if (whole)
        return root;
    json_decref(root);
    return NULL;
}

/* A file that was edited by hand may have numbers and truth values without quotes. */
static cornu_status restore_choice(cn_settings *settings, const char *name, const json_t *value,
                                   cn_error *error)
{
    const cn_job_setting *entry = cn_settings_find(settings, name);
    if (!entry || !entry->shapes_results)
        return cn_fail(error, CORNU_ERROR_USAGE, "%s has no parameter '%s'",
                       settings->descriptor->name, name);
    if (entry->value || json_is_null(value))
        return CORNU_OK;
    char number[32];
    const char *text = json_string_value(value);
    if (json_is_number(value))
        text = cn_format(number, sizeof number, "%.15g", json_number_value(value));
    if (json_is_boolean(value))
        text = json_is_true(value) ? "true" : "false";
    if (!text)
        return cn_fail(error, CORNU_ERROR_USAGE, "%s: give one value, in quotes", name);
    return cn_settings_set(settings, name, text, error);
}

static cornu_status restore(cn_settings *settings, json_t *root, const char *path, cn_error *error)
{
    CN_TRY(
        cn_json_check_format(root, format_name, FORMAT_VERSION, path, "a parameter file", error));
    const char *operation = json_string_value(json_object_get(root, "operation"));
    json_t *chosen = json_object_get(root, "chosen");
    if (!operation || !json_is_object(chosen))
        return cn_fail(error, CORNU_ERROR_DATA, "%s lacks \"operation\" or \"chosen\"", path);
    if (strcmp(operation, settings->descriptor->name) != 0)
        return cn_fail(error, CORNU_ERROR_USAGE, "%s holds parameters of %s, not of %s", path,
                       operation, settings->descriptor->name);
    for (void *place = json_object_iter(chosen); place;
         place = json_object_iter_next(chosen, place)) {
        const cornu_status status = restore_choice(settings, json_object_iter_key(place),
                                                   json_object_iter_value(place), error);
        if (status != CORNU_OK)
            return cn_fail(error, status, "%s: %s", path, error->message);
    }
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

cornu_status cn_sidecar_restore(cn_settings *settings, const char *path, cn_error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return cn_fail(error, CORNU_ERROR_FILE, "%s: %s", path, strerror(errno));
    skip_byte_order_mark(file);
    json_error_t problem;
    json_t *root = json_loadf(file, JSON_REJECT_DUPLICATES, &problem);
    fclose(file);
    if (!root)
        return cn_fail(error, CORNU_ERROR_DATA, "%s is not valid JSON: line %d, column %d: %s",
                       path, problem.line, problem.column, problem.text);
    const cornu_status status = restore(settings, root, path, error);
    json_decref(root);
    return status;
}
