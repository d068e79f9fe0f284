/* Cornu's own template format. */
#include "io/template_formats.h"

#include "core/arithmetic.h"
#include "core/text.h"

#include <jansson.h>
#include <string.h>

static const char format_name[] = "cornu-template";
enum { FORMAT_VERSION = 2 };

/* A string as it is, or a number as text; else empty. */
static const char *text_of(const json_t *value, char number[32])
{
    if (json_is_number(value))
        return cn_format(number, 32, "%.17g", json_number_value(value));
    return json_is_string(value) ? json_string_value(value) : "";
}

static cornu_status read_number(const json_t *value, double *number, cn_error *error)
{
    char digits[32];
    if (!cn_template_number(text_of(value, digits), number))
        return cn_fail(error, CORNU_ERROR_DATA, "a number from -1e6 to 1e6 is expected");
    return CORNU_OK;
}

/* Rows of numbers, one list of them, or the centre alone. */
static cornu_status read_matrix(const json_t *value, double *matrix, cn_error *error)
{
    char digits[32];
    if (!json_is_array(value))
        return cn_matrix_parse(text_of(value, digits), matrix, error);
    const size_t rows = json_array_size(value);
    const bool is_nested = json_is_array(json_array_get(value, 0));
    const size_t count = is_nested ? rows * rows : rows;
    double numbers[CN_TEMPLATE_WEIGHTS];
    for (size_t i = 0; i < count && count <= CN_TEMPLATE_WEIGHTS; i++) {
        const json_t *row = is_nested ? json_array_get(value, i / rows) : value;
        if (json_array_size(row) != rows)
            return cn_fail(error, CORNU_ERROR_DATA, "row %zu has %zu numbers, not %zu",
                           i / rows + 1, json_array_size(row), rows);
        CN_TRY(read_number(json_array_get(row, i % rows), &numbers[i], error));
    }
    if (count > CN_TEMPLATE_WEIGHTS || !cn_matrix_fill(matrix, numbers, (int)count))
        return cn_fail(error, CORNU_ERROR_DATA, "the matrix must be 3x3, 5x5 or 7x7");
    return CORNU_OK;
}

static cornu_status read_input(const char *text, cn_template_port *port, cn_error *error)
{
    if (cn_template_port_parse(text, port, error) != CORNU_OK || port->kind == CN_PORT_SECOND_IMAGE)
        return cn_fail(error, CORNU_ERROR_DATA, "'%s' is not image, white, black or a number",
                       text);
    return CORNU_OK;
}

static cornu_status read_within(const json_t *value, double least, double most, const char *rule,
                                double *number, cn_error *error)
{
    CN_TRY(read_number(value, number, error));
    return *number < least || *number > most ? cn_fail(error, CORNU_ERROR_DATA, "%s", rule)
                                             : CORNU_OK;
}

static cornu_status read_flag(const json_t *value, bool *flag, cn_error *error)
{
    *flag = json_is_true(value);
    return json_is_boolean(value) ? CORNU_OK
                                  : cn_fail(error, CORNU_ERROR_DATA, "true or false is expected");
}

static cornu_status read_choice(const char *text, const char *first, const char *second,
                                bool *is_second, cn_error *error)
{
    *is_second = strcmp(text, second) == 0;
    if (!*is_second && strcmp(text, first) != 0)
        return cn_fail(error, CORNU_ERROR_DATA, "'%s' is not %s or %s", text, first, second);
    return CORNU_OK;
}

/* u; or x or y, of the term's own layer or of the one whose number follows. */
static cornu_status read_signal(const char *text, int layer, int layers, cn_template_signal *signal,
                                cn_error *error)
{
    const bool is_numbered = strlen(text) == 2 && text[1] >= '1' && text[1] < '1' + layers;
    if (!cn_signal_of_letter(*text, is_numbered ? text[1] - '1' : layer, signal) ||
        (text[1] && (!is_numbered || signal->kind == CN_SIGNAL_INPUT)))
        return cn_fail(error, CORNU_ERROR_DATA,
                       "'%s' is not u, x or y, or x or y with a layer's number from 1 to %d", text,
                       layers);
    return CORNU_OK;
}

static cornu_status read_function(const json_t *points, bool is_stepped,
                                  cn_template_function *function, cn_error *error)
{
    double numbers[2 * CN_MOST_POINTS];
    const size_t count = 2 * json_array_size(points);
    for (size_t i = 0; i < count && count <= CN_COUNT(numbers); i++) {
        const json_t *point = json_array_get(points, i / 2);
        if (json_array_size(point) != 2)
            return cn_fail(error, CORNU_ERROR_DATA, "point %zu is not [x, y]", i / 2 + 1);
        CN_TRY(read_number(json_array_get(point, i % 2), &numbers[i], error));
    }
    return cn_function_fill(function, is_stepped, numbers,
                            count <= CN_COUNT(numbers) ? (int)count : 0, error);
}

static cornu_status read_term_member(const char *key, const json_t *value, int layers,
                                     cn_template_term *term, cn_error *error)
{
    char digits[32];
    const char *text = text_of(value, digits);
    if (strcmp(key, "weights") == 0)
        return read_matrix(value, term->weights, error);
    if (strcmp(key, "of") == 0)
        return read_signal(text, term->layer, layers, &term->source, error);
    if (strcmp(key, "minus") == 0 || strcmp(key, "subtracted_from") == 0) {
        if (term->argument != CN_NEIGHBOUR)
            return cn_fail(error, CORNU_ERROR_DATA, "give minus or subtracted_from, not both");
        term->argument = *key == 'm' ? CN_NEIGHBOUR_LESS_CENTRE : CN_CENTRE_LESS_NEIGHBOUR;
        return read_signal(text, term->layer, layers, &term->centre, error);
    }
    if (strcmp(key, "points") == 0 || strcmp(key, "steps") == 0)
        return term->function.count
                   ? cn_fail(error, CORNU_ERROR_DATA, "give points or steps, not both")
                   : read_function(value, *key == 's', &term->function, error);
    if (strcmp(key, "times_argument") == 0)
        return read_flag(value, &term->times_argument, error);
    if (strcmp(key, "delay") == 0)
        return read_within(value, 0, CN_LARGEST_WEIGHT, "it may not be negative", &term->delay,
                           error);
    return cn_fail(error, CORNU_ERROR_DATA,
                   "unknown key; a term has weights, of, minus, subtracted_from, points, steps, "
                   "times_argument and delay");
}

static cornu_status about(const char *name, size_t number, cornu_status status, cn_error *error)
{
    if (status == CORNU_OK)
        return status;
    return number ? cn_fail(error, status, "%s %zu: %s", name, number, error->message)
                  : cn_fail(error, status, "%s: %s", name, error->message);
}

static cornu_status read_term(json_t *object, int layer, cn_template *template, cn_error *error)
{
    cn_template_term term = {.layer = layer};
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(object, key, value)
    {
        CN_TRY(about(key, 0, read_term_member(key, value, template->layer_count, &term, error),
                     error));
    }
    if (!json_object_get(object, "weights") || !json_object_get(object, "of"))
        return cn_fail(error, CORNU_ERROR_DATA, "a term needs the keys weights and of");
    if (term.times_argument && term.function.count == 0)
        return cn_fail(error, CORNU_ERROR_DATA, "times_argument needs points or steps");
    return cn_template_add_term(template, &term, error);
}

static cornu_status read_layer_member(const char *key, const json_t *value, int index,
                                      cn_template *template, cn_error *error)
{
    cn_template_layer *layer = &template->layers[index];
    char digits[32];
    if (strcmp(key, "A") == 0 || strcmp(key, "B") == 0)
        return read_matrix(value, *key == 'A' ? layer->feedback : layer->control, error);
    if (strcmp(key, "z") == 0)
        return read_number(value, &layer->z, error);
    if (strcmp(key, "tau") == 0)
        return read_within(value, 1e-3, CN_LARGEST_WEIGHT, "it must be at least 0.001", &layer->tau,
                           error);
    if (strcmp(key, "initial") == 0)
        return cn_template_port_parse(text_of(value, digits), &layer->state, error);
    if (strcmp(key, "name") == 0 || strcmp(key, "description") == 0)
        return CORNU_OK;
    if (strcmp(key, "terms") != 0)
        return cn_fail(error, CORNU_ERROR_DATA,
                       "unknown key; a layer has A, B, z, terms, tau and initial, and a template "
                       "also layers, output_layer, activation, input, bias_map, needs_mask, "
                       "boundary, dt and time");
    if (!json_is_array(value))
        return cn_fail(error, CORNU_ERROR_DATA, "a list is expected");
    for (size_t i = 0; i < json_array_size(value); i++)
        CN_TRY(about("term", i + 1, read_term(json_array_get(value, i), index, template, error),
                     error));
    return CORNU_OK;
}

static cornu_status read_layer(json_t *object, int index, cn_template *template, cn_error *error)
{
    const char *key = NULL;
    json_t *value = NULL;
    if (!json_is_object(object))
        return cn_fail(error, CORNU_ERROR_DATA, "an object is expected");
    json_object_foreach(object, key, value)
    {
        CN_TRY(about(key, 0, read_layer_member(key, value, index, template, error), error));
    }
    return CORNU_OK;
}

static cornu_status read_layers(const json_t *list, cn_template *template, cn_error *error)
{
    const size_t count = json_array_size(list);
    if (count < 1 || count > CN_MOST_LAYERS)
        return cn_fail(error, CORNU_ERROR_DATA, "a list of 1 to %d is expected", CN_MOST_LAYERS);
    for (size_t i = 0; i < count; i++)
        CN_TRY(about("layer", i + 1, read_layer(json_array_get(list, i), (int)i, template, error),
                     error));
    return CORNU_OK;
}

static cornu_status read_output_layer(const json_t *value, cn_template *template, cn_error *error)
{
    const json_int_t number = json_integer_value(value);
    if (number < 1 || number > template->layer_count)
        return cn_fail(error, CORNU_ERROR_DATA, "a whole number from 1 to %d is expected",
                       template->layer_count);
    template->output_layer = (int)number - 1;
    return CORNU_OK;
}

static cornu_status read_member(const json_t *root, const char *key, const json_t *value,
                                cn_template *template, cn_error *error)
{
    static const char *const passed_over[] = {"format", "format_version", "name", "description"};
    char digits[32];
    const char *text = text_of(value, digits);
    if (strcmp(key, "layers") == 0)
        return read_layers(value, template, error);
    if (strcmp(key, "output_layer") == 0)
        return read_output_layer(value, template, error);
    if (strcmp(key, "activation") == 0)
        return read_choice(text, "saturation", "sign", &template->is_binary, error);
    if (strcmp(key, "input") == 0)
        return read_input(text, &template->input, error);
    if (strcmp(key, "bias_map") == 0) {
        bool is_required = false;
        CN_TRY(read_choice(text, "image", "required", &is_required, error));
        template->bias_map = is_required ? CN_BIAS_REQUIRED : CN_BIAS_FROM_IMAGE;
        return CORNU_OK;
    }
    if (strcmp(key, "needs_mask") == 0)
        return read_flag(value, &template->needs_mask, error);
    if (strcmp(key, "boundary") == 0)
        return cn_boundary_parse(text, &template->boundary, error);
    if (strcmp(key, "dt") == 0)
        return read_within(value, 1e-6, CN_LONGEST_DT, "the step must be from 0.000001 to 2",
                           &template->dt, error);
    if (strcmp(key, "time") == 0)
        return cn_template_time_parse(text, &template->time, error);
    for (size_t i = 0; i < CN_COUNT(passed_over); i++)
        if (strcmp(key, passed_over[i]) == 0)
            return CORNU_OK;
    CN_TRY(read_layer_member(key, value, 0, template, error));
    if (json_object_get(root, "layers"))
        return cn_fail(error, CORNU_ERROR_DATA, "with layers, this belongs in one of them");
    return CORNU_OK;
}

/* The parser keeps no places, so this looks for the key's text before a colon. */
static int line_of(const char *text, const char *key)
{
    const size_t length = strlen(key);
    int line = 1;
    for (; *text; line += *text++ == '\n')
        if (*text == '"' && strncmp(text + 1, key, length) == 0 && text[length + 1] == '"' &&
            text[length + 2 + strspn(text + length + 2, " \t\r\n")] == ':')
            return line;
    return 1;
}

static cornu_status read_root(json_t *root, const char *text, cn_template *template,
                              cn_error *error)
{
    const char *format = json_string_value(json_object_get(root, "format"));
    const json_t *version = json_object_get(root, "format_version");
    if (format && strcmp(format, format_name) != 0)
        return cn_fail(error, CORNU_ERROR_DATA, "line %d: the format is '%s', not '%s'",
                       line_of(text, "format"), format, format_name);
    double number = FORMAT_VERSION;
    if (version && (read_number(version, &number, error) != CORNU_OK ||
                    (number != 1 && number != FORMAT_VERSION)))
        return cn_fail(
            error, CORNU_ERROR_DATA,
            "line %d: this release reads format versions up to %d; a later one may be needed",
            line_of(text, "format_version"), FORMAT_VERSION);
    const size_t layers = json_array_size(json_object_get(root, "layers"));
    template->layer_count = (int)CN_CLAMP(layers, 1, CN_MOST_LAYERS);
    template->output_layer = template->layer_count - 1;
    for (void *place = json_object_iter(root); place; place = json_object_iter_next(root, place)) {
        const char *key = json_object_iter_key(place);
        if (read_member(root, key, json_object_iter_value(place), template, error) != CORNU_OK)
            return cn_fail(error, CORNU_ERROR_DATA, "line %d: %s: %s", line_of(text, key), key,
                           error->message);
    }
    if (!json_object_get(root, "A") && !json_object_get(root, "B") &&
        !json_object_get(root, "terms") && !layers)
        return cn_fail(error, CORNU_ERROR_DATA, "line 1: a template needs A, B, terms or layers");
    return CORNU_OK;
}

cornu_status cn_template_parse_json(const char *text, cn_template *template, cn_error *error)
{
    json_error_t problem;
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, &problem);
    if (!root)
        return cn_fail(error, CORNU_ERROR_DATA, "line %d, column %d: not valid JSON: %s",
                       problem.line, problem.column, problem.text);
    const cornu_status status = read_root(root, text, template, error);
    json_decref(root);
    return status;
}
