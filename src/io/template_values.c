/* The parts of a template, as files and parameters spell them. */
#include "io/template.h"

#include "core/arithmetic.h"
#include "core/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool cn_template_number(const char *text, double *number)
{
    const char *end = NULL;
    *number = cn_parse_number(text, &end);
    return end != text && *end == '\0' && fabs(*number) <= CN_LARGEST_WEIGHT &&
           !strpbrk(text, "xX");
}

bool cn_matrix_fill(double *matrix, const double *numbers, int count)
{
    const int side = count == 1 ? 1 : count == 9 ? 3 : count == 25 ? 5 : CN_TEMPLATE_SIDE;
    const int margin = (CN_TEMPLATE_SIDE - side) / 2;
    if (count != side * side)
        return false;
    memset(matrix, 0, CN_TEMPLATE_WEIGHTS * sizeof *matrix);
    for (int i = 0; i < count; i++)
        matrix[(margin + i / side) * CN_TEMPLATE_SIDE + margin + i % side] = numbers[i];
    return true;
}

int cn_matrix_radius(const double *matrix)
{
    int radius = 0;
    for (int i = 0; i < CN_TEMPLATE_WEIGHTS; i++) {
        const int reach = CN_MAX(abs(i / CN_TEMPLATE_SIDE - 3), abs(i % CN_TEMPLATE_SIDE - 3));
        if (matrix[i] != 0)
            radius = CN_MAX(radius, reach);
    }
    return radius;
}

bool cn_matrix_is_zero(const double *matrix)
{
    return matrix[CN_TEMPLATE_CENTRE] == 0 && cn_matrix_radius(matrix) == 0;
}

double cn_matrix_sum(const double *matrix)
{
    double sum = 0;
    for (int i = 0; i < CN_TEMPLATE_WEIGHTS; i++)
        sum += matrix[i];
    return sum;
}

cornu_status cn_matrix_parse(const char *text, double *matrix, cn_error *error)
{
    static const char separators[] = " \t\r\n,;[]";
    double numbers[CN_TEMPLATE_WEIGHTS];
    int count = 0;
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        const size_t length = strcspn(text, separators);
        char word[64];
        cn_format(word, sizeof word, "%.*s", (int)CN_MIN(length, sizeof word), text);
        if (length >= sizeof word ||
            !cn_template_number(word, &numbers[count++ % CN_TEMPLATE_WEIGHTS]))
            return cn_fail(error, CORNU_ERROR_USAGE, "'%s' is not a number from -1e6 to 1e6", word);
        text += length;
    }
    if (!cn_matrix_fill(matrix, numbers, count))
        return cn_fail(error, CORNU_ERROR_USAGE, "give 1, 9, 25 or 49 numbers, not %d", count);
    return CORNU_OK;
}

static bool parse_shade(const char *text, double *value)
{
    *value = strcasecmp(text, "black") == 0 ? 1 : -1;
    return *value == 1 || strcasecmp(text, "white") == 0 || cn_template_number(text, value);
}

cornu_status cn_boundary_parse(const char *text, cn_boundary *boundary, cn_error *error)
{
    *boundary = (cn_boundary){CN_BOUNDARY_FIXED, 0};
    if (strcasecmp(text, "zeroflux") == 0 || strcasecmp(text, "zero-flux") == 0)
        boundary->kind = CN_BOUNDARY_ZERO_FLUX;
    else if (strcasecmp(text, "periodic") == 0)
        boundary->kind = CN_BOUNDARY_PERIODIC;
    else if (!parse_shade(text, &boundary->value) || fabs(boundary->value) > 1)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "'%s' is not zeroflux, periodic, white, black or a number from -1 to 1",
                       text);
    return CORNU_OK;
}

cornu_status cn_template_port_parse(const char *text, cn_template_port *port, cn_error *error)
{
    *port = (cn_template_port){CN_PORT_CONSTANT, 0};
    if (strcasecmp(text, "image") == 0)
        port->kind = CN_PORT_IMAGE;
    else if (strcasecmp(text, "state") == 0)
        port->kind = CN_PORT_SECOND_IMAGE;
    else if (!parse_shade(text, &port->value))
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "'%s' is not image, state, white, black or a number", text);
    return CORNU_OK;
}

cornu_status cn_template_time_parse(const char *text, double *time, cn_error *error)
{
    *time = 0;
    if (strcasecmp(text, "settled") != 0 && !(cn_template_number(text, time) && *time > 0))
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "'%s' is not settled or a number of time constants, above 0 and up to 1e6",
                       text);
    return CORNU_OK;
}
