/* Cornu's own template format. */
#include "io/template.h"

#include "core/text.h"

#include <jansson.h>
#include <string.h>

static const char format_name[] = "cornu-template";
enum { FORMAT_VERSION = 1 };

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
        return cn_fail(error, CORNU_ERROR_DATA, "the matrix must be 3x3 or 5x5");
    return CORNU_OK;
}

static cornu_status read_input(const char *text, cn_template_port *port, cn_error *error)
{
    if (cn_template_port_parse(text, port, error) != CORNU_OK || port->kind == CN_PORT_SECOND_IMAGE)
        return cn_fail(error, CORNU_ERROR_DATA, "'%s' is not image, white, black or a number",
                       text);
    return CORNU_OK;
}

static cornu_status read_dt(const json_t *value, double *dt, cn_error *error)
{
    CN_TRY(read_number(value, dt, error));
    if (*dt < 1e-6 || *dt > CN_LONGEST_DT)
        return cn_fail(error, CORNU_ERROR_DATA, "the step must be from 0.000001 to 2");
    return CORNU_OK;
}

static cornu_status read_member(const char *key, const json_t *value, cn_template *template,
                                cn_error *error)
{
    static const char *const passed_over[] = {"format", "format_version", "name", "description"};
    char digits[32];
    const char *text = text_of(value, digits);
    if (strcmp(key, "A") == 0 || strcmp(key, "B") == 0)
        return read_matrix(value, *key == 'A' ? template->feedback : template->control, error);
    if (strcmp(key, "z") == 0)
        return read_number(value, &template->z, error);
    if (strcmp(key, "input") == 0)
        return read_input(text, &template->input, error);
    if (strcmp(key, "initial") == 0)
        return cn_template_port_parse(text, &template->state, error);
    if (strcmp(key, "boundary") == 0)
        return cn_boundary_parse(text, &template->boundary, error);
    if (strcmp(key, "dt") == 0)
        return read_dt(value, &template->dt, error);
    if (strcmp(key, "time") == 0)
        return cn_template_time_parse(text, &template->time, error);
    for (size_t i = 0; i < CN_COUNT(passed_over); i++)
        if (strcmp(key, passed_over[i]) == 0)
            return CORNU_OK;
    return cn_fail(error, CORNU_ERROR_DATA,
                   "unknown key; a template has A, B, z, input, initial, boundary, dt and time");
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
    if (version && (read_number(version, &number, error) != CORNU_OK || number != FORMAT_VERSION))
        return cn_fail(error, CORNU_ERROR_DATA,
                       "line %d: this release reads format version %d; a later one may be needed",
                       line_of(text, "format_version"), FORMAT_VERSION);
    for (void *place = json_object_iter(root); place; place = json_object_iter_next(root, place)) {
        const char *key = json_object_iter_key(place);
        if (read_member(key, json_object_iter_value(place), template, error) != CORNU_OK)
            return cn_fail(error, CORNU_ERROR_DATA, "line %d: %s: %s", line_of(text, key), key,
                           error->message);
    }
    if (!json_object_get(root, "A") && !json_object_get(root, "B"))
        return cn_fail(error, CORNU_ERROR_DATA, "line 1: a template needs A, B or both");
    return CORNU_OK;
}

cornu_status cn_template_parse_json(const char *text, cn_template *template, cn_error *error)
{
    *template = (cn_template){0};
    json_error_t problem;
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, &problem);
    if (!root)
        return cn_fail(error, CORNU_ERROR_DATA, "line %d, column %d: not valid JSON: %s",
                       problem.line, problem.column, problem.text);
    const cornu_status status = read_root(root, text, template, error);
    json_decref(root);
    return status;
}
