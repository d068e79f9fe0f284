/* The nodes constant, counter and calculate. */
#include "pipeline/graph.h"

#include <math.h>

static const cornu_field value_port[] = {{.name = "value", .type = CN_SCALAR, .help = "The scalar"},
                                         {0}};

static cornu_status give(cn_node *node, const char *text, size_t origin)
{
    cn_node_publish(node, 0, origin);
    return cn_datum_set_scalar(&node->outputs[0].datum, text, node->error);
}

static cornu_status check_constant(cn_node *node)
{
    node->outputs[0].outline.constant = cn_node_value(node, "value")->text;
    return CORNU_OK;
}

static cornu_status give_constant(cn_node *node, const cn_pass *pass)
{
    return give(node, cn_node_value(node, "value")->text, cn_node_origin(node, pass));
}

const cn_node_kind cn_constant_node = {
    .descriptor =
        &(const cornu_descriptor){
            .name = "constant",
            .summary = "A number or a text, to wire to parameters",
            .help = "One constant can feed several nodes, such as the wavelength of a whole flow.",
            .outputs = value_port,
            .parameters = (const cornu_field[]){{.name = "value",
                                                 .type = CN_TEXT,
                                                 .use = CN_REQUIRED,
                                                 .help = "With its unit, such as 632.8nm"},
                                                {0}}},
    .has_fixed_parameters = true,
    .check = check_constant,
    .run = give_constant};

static cornu_status check_counter(cn_node *node)
{
    node->follows_steps = true;
    return CORNU_OK;
}

static cornu_status count(cn_node *node, const cn_pass *pass)
{
    if (node->time >= pass->step)
        return CORNU_OK;
    return give(node, cn_number_label((double)pass->step - 1).text, pass->step);
}

const cn_node_kind cn_counter_node = {
    .descriptor = &(const cornu_descriptor){.name = "counter",
                                            .summary = "The number of the step, from 0",
                                            .help = "Inside a subflow or a repeat, it counts how "
                                                    "often the inside has run.",
                                            .outputs = value_port},
    .check = check_counter,
    .run = count};

#define OPERATORS                                                                                  \
    "add|subtract|multiply|divide|remainder|minimum|maximum|less|greater|equal|and|or|not"

static cornu_status calculate(cn_node *node, const cn_pass *pass)
{
    const double a = cn_node_value(node, "a")->number, b = cn_node_value(node, "b")->number;
    // clang-format off
    const double results[] = {a + b, a - b, a * b, a / b, fmod(a, b), fmin(a, b), fmax(a, b),
                              (a < b), (a > b), a == b, a != 0 && b != 0, a != 0 || b != 0, a == 0};
    // clang-format on
    const double result = results[cn_node_value(node, "operator")->choice];
    if (!isfinite(result))
        return cn_fail(node->error, CORNU_ERROR_DATA, "%s of %g and %g is not a finite number",
                       cn_node_value(node, "operator")->text, a, b);
    const char *unit = cn_node_value(node, "unit")->text;
    char text[128];
    cn_format(text, sizeof text, "%s%s", cn_number_label(result).text, unit ? unit : "");
    return give(node, text, cn_node_origin(node, pass));
}

// clang-format off
const cn_node_kind cn_calculate_node = {
    .descriptor = &(const cornu_descriptor){
        .name = "calculate",
        .summary = "Arithmetic, comparison and logic on scalars",
        .help = "Wire scalars to a and b, or type them. Comparisons and logic give 1 or 0, and "
                "take any number but 0 as true.",
        .outputs = value_port,
        .parameters = (const cornu_field[]){
            {.name = "operator", .type = CN_CHOICE, .choices = OPERATORS, .default_value = "add",
             .help = "What to do"},
            {.name = "a", .type = CN_REAL, .default_value = "0", .help = "The first operand"},
            {.name = "b", .type = CN_REAL, .default_value = "0", .help = "The second operand"},
            {.name = "unit", .type = CN_TEXT,
             .help = "Put after the result, such as um, so that it can feed a length or a time"},
            {0}}},
    .run = calculate};
// clang-format on
