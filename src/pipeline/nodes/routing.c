/* The nodes delay and switch, which pass values on without copying them. */
#include "pipeline/graph.h"

#include "core/arithmetic.h"

enum { VALUE_PORT, INITIAL_PORT };
enum { TRUE_PORT, FALSE_PORT, CONDITION_WIRE };

typedef struct delay {
    cn_datum held;
    size_t held_for; /* the step that is to give it */
} delay;

static cornu_status check_delay(cn_node *node)
{
    node->has_state = true;
    node->outputs[0].outline = cn_node_source(node, INITIAL_PORT)->outline;
    node->outputs[0].outline.constant = NULL;
    return CORNU_OK;
}

static cornu_status hold(cn_node *node, size_t step)
{
    delay *self = node->state;
    const cn_datum *value = &cn_node_source(node, VALUE_PORT)->datum;
    /* Where the type is unknown, the nodes after the delay were not checked against it. */
    if (self->held_for == step || step == 1 || value->step != step - 1 ||
        node->outputs[0].outline.type == CN_ANY)
        return CORNU_OK;
    self->held_for = step;
    return cn_datum_copy(&self->held, value, node->error);
}

static cornu_status give_held(cn_node *node, const cn_pass *pass)
{
    delay *self = node->state;
    cn_datum *output = &node->outputs[0].datum;
    const cn_datum *initial = &cn_node_source(node, INITIAL_PORT)->datum;
    if (cn_datum_exists(&self->held) && !pass->is_flush)
        CN_TRY(cn_datum_copy(output, &self->held, node->error));
    else if (!cn_datum_exists(output) && cn_datum_exists(initial))
        CN_TRY(cn_datum_copy(output, initial, node->error));
    else
        return CORNU_OK;
    cn_datum_clear(&self->held);
    cn_node_publish(node, 0, pass->time);
    return CORNU_OK;
}

static void rewind_delay(cn_node *node)
{
    delay *self = node->state;
    cn_datum_clear(&self->held);
    self->held_for = 0;
}

static cornu_status check_switch(cn_node *node)
{
    const cn_outline first = cn_node_source(node, TRUE_PORT)->outline;
    const cn_outline second = cn_node_source(node, FALSE_PORT)->outline;
    cn_outline *outline = &node->outputs[0].outline;
    *outline = first.type == CN_ANY ? second : first;
    outline->constant = NULL;
    return cn_outlines_agree("if_true", first, "if_false", second, node->error);
}

static cornu_status choose(cn_node *node, const cn_pass *pass)
{
    (void)pass;
    const int port = cn_node_value(node, "condition")->number != 0 ? TRUE_PORT : FALSE_PORT;
    const cn_datum *chosen = &cn_node_source(node, port)->datum;
    const cn_port *condition = cn_node_source(node, CONDITION_WIRE);
    if (!cn_datum_exists(chosen)) {
        cn_node_drop_results(node);
        return CORNU_OK;
    }
    if (!cn_node_has_news(node, port) && !cn_node_has_news(node, CONDITION_WIRE))
        return CORNU_OK;
    cn_node_publish(node, 0, CN_MAX(chosen->step, condition ? condition->datum.step : 0));
    return cn_datum_copy(&node->outputs[0].datum, chosen, node->error);
}

// clang-format off
const cn_node_kind cn_delay_node = {
    .descriptor = &(const cornu_descriptor){
        .name = "delay",
        .summary = "What a wire carried a step ago",
        .help = "Every loop of wires must pass through the input value of a delay.",
        .reach = CN_REACH_STREAM,
        .inputs = (const cornu_field[]){
            {.name = "value", .type = CN_ANY, .use = CN_REQUIRED, .help = "Comes out a step later"},
            {.name = "initial", .type = CN_ANY, .use = CN_REQUIRED, .help = "Comes out first"},
            {0}},
        .outputs = (const cornu_field[]){
            {.name = "value", .type = CN_ANY, .help = "The value of the step before"},
            {0}}},
    .state_size = sizeof(delay),
    .runs_always = true,
    .check = check_delay,
    .anticipate = hold,
    .run = give_held,
    .rewind = rewind_delay};

const cn_node_kind cn_switch_node = {
    .descriptor = &(const cornu_descriptor){
        .name = "switch",
        .summary = "One of two wires, by a condition",
        .help = "Both are worked out. To save the work, put it in a subflow and wire its enable.",
        .inputs = (const cornu_field[]){
            {.name = "if_true", .type = CN_ANY, .use = CN_REQUIRED, .help = "Taken if it holds"},
            {.name = "if_false", .type = CN_ANY, .use = CN_REQUIRED, .help = "Taken otherwise"},
            {0}},
        .outputs = (const cornu_field[]){
            {.name = "value", .type = CN_ANY, .help = "The one that was taken"},
            {0}},
        .parameters = (const cornu_field[]){
            {.name = "condition", .type = CN_FLAG, .default_value = "true",
             .help = "From a wire, any number but 0 is true"},
            {0}}},
    .runs_always = true,
    .check = check_switch,
    .run = choose};
// clang-format on
