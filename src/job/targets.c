#include "job/targets.h"

#include "core/arithmetic.h"
#include "io/output.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static cornu_status keep(char **place, char *name, cn_error *error)
{
    *place = name;
    return name ? CORNU_OK : cn_out_of_memory(error);
}

/* The length of the path without its extension and frame number. */
static size_t stem_length(const char *path)
{
    const char *base = cn_path_base(path);
    const char *dot = strrchr(base, '.');
    const size_t length = dot && dot != base ? (size_t)(dot - base) : strlen(base);
    return (size_t)(base - path) + CN_MIN(length, strcspn(base, "%"));
}

static cornu_status choose_extra_port(cn_targets *targets, const cn_settings *settings, size_t port,
                                      cn_error *error)
{
    const cornu_field *field = &settings->descriptor->outputs[port];
    const char *given = cn_settings_text(settings, CN_SETTING_OUTPUT, field->name);
    const char *output = targets->ports[0];
    if (given)
        return keep(&targets->ports[port], strdup(given), error);
    if (field->use != CN_REQUIRED || cn_output_is_stream(output))
        return CORNU_OK;
    const size_t stem = stem_length(output);
    const char *dot = output + stem == cn_path_base(output) ? "" : ".";
    return keep(&targets->ports[port],
                cn_path_join(output, stem, "%s%s.%s", dot, field->name,
                             field->type == CN_TABLE ? "csv" : "tif"),
                error);
}

static cornu_status choose_journal(cn_targets *targets, const cn_settings *settings,
                                   cn_error *error)
{
    const char *output = targets->ports[0];
    if (cn_output_is_stream(output))
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "resume: needs an output file, such as -o out.csv");
    for (size_t i = 0; i < settings->inputs.count; i++)
        if (cn_output_is_stream(settings->inputs.names[i]))
            return cn_fail(error, CORNU_ERROR_USAGE, "resume: a pipe cannot be read again");
    for (size_t port = 1; port < targets->port_count; port++)
        if (targets->ports[port])
            return cn_fail(error, CORNU_ERROR_USAGE,
                           "resume: only the table can be resumed, not the output '%s'",
                           settings->descriptor->outputs[port].name);
    return keep(&targets->journal, cn_path_join(output, strlen(output), ".resume"), error);
}

/* A name that is not a page's is likelier an input that has slipped into the option's place. */
static cornu_status choose_report(cn_targets *targets, const char *path, cn_error *error)
{
    const char *dot = strrchr(cn_path_base(path), '.');
    if (!cn_output_is_stream(path) &&
        (!dot || (strcasecmp(dot, ".html") != 0 && strcasecmp(dot, ".htm") != 0)))
        return cn_fail(error, CORNU_ERROR_USAGE, "report: the name %s must end in .html", path);
    return keep(&targets->report, strdup(path), error);
}

enum { OTHER_TARGETS = 3 };

/* The ports, then the others. */
static const char *target_at(const cn_targets *targets, size_t index)
{
    const char *const others[OTHER_TARGETS] = {targets->sidecar, targets->journal, targets->report};
    return index < targets->port_count ? targets->ports[index]
                                       : others[index - targets->port_count];
}

static cornu_status check_distinct(const cn_targets *targets, cn_error *error)
{
    for (size_t i = 0; i < targets->port_count + OTHER_TARGETS; i++)
        for (size_t j = 0; j < i; j++) {
            const char *a = target_at(targets, i), *b = target_at(targets, j);
            if (a && b && strcmp(a, "-") == 0 && strcmp(b, "-") == 0)
                return cn_fail(error, CORNU_ERROR_USAGE, "two outputs go to standard output");
            if (a && b && cn_path_overwrites(a, b))
                return cn_fail(error, CORNU_ERROR_USAGE, "two outputs go to %s", b);
        }
    return CORNU_OK;
}

cornu_status cn_targets_choose(cn_targets *targets, const cn_settings *settings, cn_error *error)
{
    const cornu_field *outputs = settings->descriptor->outputs;
    const char *output = cn_settings_option(settings, "output").text;
    const bool shows = cn_settings_option(settings, "show").number != 0;
    if (!output && !shows && outputs[0].type == CN_IMAGE)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "output: name a file for the images, such as -o out.tif (or .png, .npy)");
    targets->port_count = CN_MIN((size_t)cn_field_count(outputs), CN_MOST_PORTS);
    CN_TRY(keep(&targets->ports[0], strdup(output ? output : "-"), error));
    for (size_t port = 1; port < targets->port_count; port++)
        CN_TRY(choose_extra_port(targets, settings, port, error));
    if (output && !settings->is_copy && !cn_output_is_stream(output))
        CN_TRY(keep(&targets->sidecar, cn_path_join(output, strlen(output), ".json"), error));
    if (cn_settings_option(settings, "resume").number != 0)
        CN_TRY(choose_journal(targets, settings, error));
    const char *report = cn_settings_option(settings, "report").text;
    if (report)
        CN_TRY(choose_report(targets, report, error));
    return check_distinct(targets, error);
}

void cn_targets_clear(cn_targets *targets)
{
    for (size_t port = 0; port < targets->port_count; port++)
        free(targets->ports[port]);
    free(targets->sidecar);
    free(targets->journal);
    free(targets->report);
    *targets = (cn_targets){0};
}

cornu_status cn_targets_protect(const cn_targets *targets, const cn_paths *inputs, cn_error *error)
{
    for (size_t i = 0; i < targets->port_count + OTHER_TARGETS; i++) {
        const char *target = target_at(targets, i);
        for (size_t input = 0; target && input < inputs->count; input++)
            if (cn_path_overwrites(target, inputs->names[input]))
                return cn_fail(error, CORNU_ERROR_USAGE,
                               "the output %s would replace the input %s; choose another name or "
                               "folder",
                               target, inputs->names[input]);
    }
    return CORNU_OK;
}
