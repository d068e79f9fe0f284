#include "speckle/origins.h"

#include "core/rectangle.h"
#include "core/text.h"
#include "operation/operation.h"

#include <jansson.h>
#include <math.h>
#include <string.h>
#include <strings.h>

/* Cameras record exposures with a little jitter, and no other setting matters more closely. */
#define TOLERANCE 0.005

static const char *text_in(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* The node of this type that a flow's one sink of such files is wired to. */
static const char *written_node(const json_t *nodes, const char *operation)
{
    const char *found = NULL, *name = NULL;
    json_t *node = NULL;
    json_object_foreach((json_t *)nodes, name, node)
    {
        if (strncmp(text_in(node, "type"), "speckle.", strlen("speckle.")) != 0 ||
            strcmp(text_in(node, "type"), "speckle.simulate") == 0)
            continue;
        if (found || strcmp(text_in(node, "type"), operation) != 0)
            return NULL;
        found = name;
    }
    json_object_foreach((json_t *)nodes, name, node)
    {
        const char *wire = text_in(json_object_get(node, "inputs"), "data");
        if (found && strcmp(text_in(node, "type"), "write") == 0 &&
            (strcspn(wire, ".") != strlen(found) || strncmp(wire, found, strlen(found)) != 0))
            return NULL;
    }
    return found;
}

cn_origin_file cn_origin_file_of(const cn_step *step, int port, const char *operation)
{
    const json_t *root = cn_step_input_provenance(step, port);
    const char *node =
        written_node(json_object_get(json_object_get(root, "flow"), "nodes"), operation);
    cn_origin_file origin = {0};
    if (node || strcmp(text_in(root, "operation"), operation) == 0)
        origin.parameters = json_object_get(root, "parameters");
    if (node)
        cn_format(origin.prefix, sizeof origin.prefix, "%s.", node);
    return origin;
}

const char *cn_origin_text(cn_origin_file origin, const char *name, const char *otherwise)
{
    char key[2 * sizeof origin.prefix];
    const char *text =
        text_in(origin.parameters, cn_format(key, sizeof key, "%s%s", origin.prefix, name));
    return *text && strcmp(text, "none") != 0 ? text : otherwise;
}

bool cn_origin_has(cn_origin_file origin, const char *name)
{
    return cn_origin_text(origin, name, NULL) != NULL;
}

double cn_origin_number(cn_origin_file origin, const char *name, double otherwise)
{
    const char *text = cn_origin_text(origin, name, ""), *end = NULL;
    const double number = cn_parse_number(text, &end);
    return end > text ? number : otherwise;
}

/* Earlier releases gave an index the beta 1. */
static bool agree(const cornu_field *field, const char *one, const char *other)
{
    const char *texts[] = {one, other};
    cn_value values[2];
    cn_error unused;
    for (int i = 0; i < 2; i++)
        if (cn_value_parse(field, strcmp(texts[i], CN_UNCALIBRATED) == 0 ? "1" : texts[i],
                           &values[i], &unused) != CORNU_OK)
            return false;
    if (field->type == CN_TEXT)
        return strcasecmp(one, other) == 0;
    return field->type == CN_CHOICE
               ? values[0].choice == values[1].choice
               : fabs(values[0].number - values[1].number) <= TOLERANCE * fabs(values[0].number);
}

static cornu_status compare_settings(cn_step *step, cn_origin_file origin)
{
    static const char *const names[] = {"window",     "temporal", "model",         "beta",
                                        "averaged",   "divisor",  "dark_variance", "gain",
                                        "per_second", "exposure", "static_share"};
    const cornu_operation *operation = cn_step_operation(step);
    const cornu_field *fields = operation->descriptor->parameters;
    for (size_t i = 0; i < CN_COUNT(names); i++) {
        const cornu_field *field = &fields[cn_field_find(fields, names[i])];
        const char *usual = field->default_value ? field->default_value : "0";
        const char *own = cornu_operation_get(operation, names[i]);
        const char *theirs = cn_origin_text(origin, names[i], usual);
        if (cornu_operation_applies(operation, names[i]) &&
            !agree(field, own ? own : usual, theirs))
            return cn_fail(step->error, CORNU_ERROR_DATA,
                           "baseline: it was made with %s %s, and this run has %s; make it again "
                           "with the same settings",
                           names[i], theirs, own ? own : usual);
    }
    return CORNU_OK;
}

/* A run may leave out the last of the baseline's rectangles. */
static bool same_rectangles(const char *own, const char *theirs)
{
    if (!own || !theirs)
        return own == theirs;
    while (*own) {
        cn_rectangle one, other;
        cn_error unused;
        if (cn_rectangle_read("rectangles", &own, &one, &unused) != CORNU_OK ||
            cn_rectangle_read("rectangles", &theirs, &other, &unused) != CORNU_OK ||
            one.x != other.x || one.y != other.y || one.width != other.width ||
            one.height != other.height)
            return false;
    }
    return true;
}

static cornu_status compare_regions(cn_step *step, cn_origin_file origin)
{
    const cornu_field *inputs = cn_step_operation(step)->descriptor->inputs;
    const bool has_labels = cn_step_has_input(step, cn_field_find(inputs, "labels"));
    const char *own = cn_step_value(step, "rectangles")->text;
    const char *theirs = cn_origin_text(origin, "rectangles", NULL);
    const bool had_labels =
        *origin.prefix ? has_labels && !theirs : cn_origin_has(origin, "labels");
    if (has_labels == had_labels && same_rectangles(own, theirs))
        return CORNU_OK;
    return cn_fail(
        step->error, CORNU_ERROR_DATA,
        "baseline: it was made for %s, and this run is for %s; make it again for the same regions",
        theirs       ? theirs
        : had_labels ? "labels"
                     : "the whole frame",
        own          ? own
        : has_labels ? "labels"
                     : "the whole frame");
}

cornu_status cn_check_baseline_origin(cn_step *step, int port)
{
    const cornu_descriptor *descriptor = cn_step_operation(step)->descriptor;
    const json_t *root = cn_step_input_provenance(step, port);
    const cn_origin_file origin = cn_origin_file_of(step, port, descriptor->name);
    const char *maker = text_in(root, "operation");
    if (!origin.parameters && strncmp(maker, "speckle.", strlen("speckle.")) == 0)
        return cn_fail(step->error, CORNU_ERROR_DATA, "baseline: it was made by %s, not by %s",
                       maker, descriptor->name);
    if (!origin.parameters) {
        if (root)
            cn_step_warn(step,
                         "baseline: no parameter file beside it tells how it was made, so see "
                         "to it that the settings were the same");
        return CORNU_OK;
    }
    if (descriptor->inputs[port].type == CN_IMAGE &&
        (cn_origin_has(origin, "baseline") || cn_origin_has(origin, "baseline_period") ||
         cn_origin_has(origin, "baseline_frames")))
        return cn_fail(step->error, CORNU_ERROR_DATA, "baseline: it holds relative flow itself");
    CN_TRY(compare_settings(step, origin));
    if (descriptor->inputs[port].type == CN_TABLE)
        CN_TRY(compare_regions(step, origin));
    /* A flow does not list its wires, and contrast maps and calibrations bring their own dark. */
    const bool has_dark = cn_step_has_input(step, cn_field_find(descriptor->inputs, "dark"));
    const bool can_tell =
        !*origin.prefix && !cn_origin_has(origin, "calibration") &&
        strcmp(cn_origin_text(origin, "from_contrast", ""), "true") != 0 &&
        strcmp(cornu_operation_get(cn_step_operation(step), "from_contrast"), "true") != 0;
    if (can_tell && cn_origin_has(origin, "dark") != has_dark)
        return cn_fail(step->error, CORNU_ERROR_DATA,
                       "baseline: it was made %s a dark frame, unlike this run",
                       has_dark ? "without" : "with");
    return CORNU_OK;
}
