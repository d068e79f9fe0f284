/* The nodes subflow and repeat. The inside counts its own steps: one for each round. */
#include "pipeline/graph.h"

#include "pipeline/nodes/equality.h"
#include "pipeline/nodes/ports.h"

#include <stdlib.h>
#include <string.h>

enum { USUAL_MOST_ROUNDS = 10000 };

/* The node inside that a port stands for. */
typedef struct door {
    cn_node *node;
    int feeds; /* of an output: the input port, or -1 */
} door;

typedef struct subflow {
    cornu_descriptor descriptor;
    cornu_field *fields; /* the inputs and the outputs, each with its end */
    door *inputs, *outputs;
    size_t steps;
    /* So that the work goes on after a stop. */
    size_t time_at_work, rounds;
    bool goes_on;
    cn_equality_test equality;
} subflow;

static int list_doors(const cn_graph *inside, const cn_node_kind *kind, cornu_field *fields,
                      door *doors)
{
    int count = 0;
    for (int i = 0; i < inside->count; i++) {
        cn_node *inner = inside->nodes[i];
        if (inner->kind != kind)
            continue;
        doors[count] = (door){inner, -1};
        fields[count++] = (cornu_field){.name = inner->name,
                                        .type = CN_ANY,
                                        .use = CN_REQUIRED,
                                        .help = "A port of the subflow"};
    }
    return count;
}

cornu_status cn_subflow_describe(cn_node *node)
{
    subflow *self = node->state;
    const size_t count = (size_t)node->inside->count;
    self->fields = calloc(count + 2, sizeof *self->fields);
    self->inputs = calloc(count + 1, sizeof *self->inputs);
    if (!self->fields || !self->inputs)
        return cn_out_of_memory(node->error);
    const int inputs = list_doors(node->inside, &cn_input_node, self->fields, self->inputs);
    self->outputs = self->inputs + inputs;
    list_doors(node->inside, &cn_output_node, self->fields + inputs + 1, self->outputs);
    self->descriptor = *node->descriptor;
    self->descriptor.inputs = self->fields;
    self->descriptor.outputs = self->fields + inputs + 1;
    node->descriptor = &self->descriptor;
    return CORNU_OK;
}

/* NULL if nothing is wired to the output inside. */
static const cn_port *result_of(const door *output)
{
    return output->node->input_count > 0 ? cn_node_source(output->node, 0) : NULL;
}

static cornu_status find_feedback(cn_node *node)
{
    subflow *self = node->state;
    bool has_feedback = false;
    for (int port = 0; port < node->output_count; port++) {
        door *output = &self->outputs[port];
        const char *name = cn_node_value(output->node, "feeds")->text;
        output->feeds = name ? cn_field_find(node->descriptor->inputs, name) : -1;
        if (name && output->feeds < 0)
            return cn_fail(node->error, CORNU_ERROR_USAGE, "'%s' feeds '%s', which is no input",
                           output->node->name, name);
        for (int other = 0; name && other < port; other++)
            if (self->outputs[other].feeds == output->feeds)
                return cn_fail(node->error, CORNU_ERROR_USAGE, "two outputs feed '%s'", name);
        has_feedback |= name != NULL;
    }
    if (!has_feedback && node->kind == &cn_repeat_node)
        return cn_fail(node->error, CORNU_ERROR_USAGE,
                       "no output feeds an input, so there is nothing to repeat");
    return CORNU_OK;
}

/* Whether the inside takes exactly the steps of the flow around it. */
static bool keeps_pace(const cn_node *node)
{
    return node->kind == &cn_subflow_node && !cn_node_is_wired(node, "enable") &&
           cn_node_value(node, "enable")->number != 0;
}

/* `steps` have been taken outside. Sources inside count once the subflow has its inputs, as it may
 * wait for them until the flow ends. */
static void follow_length(cn_node *node, size_t steps)
{
    const subflow *self = node->state;
    if (!keeps_pace(node) || (self->steps == 0 && node->input_count > 0))
        return;
    const size_t length = cn_graph_length(node->inside);
    const bool has_end = length > 1 && length != CN_ENDLESS;
    node->length = has_end && node->has_state ? length + steps - self->steps : length;
}

static cornu_status check(cn_node *node)
{
    subflow *self = node->state;
    CN_TRY(find_feedback(node));
    for (int port = 0; port < node->input_count; port++) {
        cn_entrance *entrance = self->inputs[port].node->state;
        entrance->outline = cn_node_source(node, port)->outline;
        for (int output = 0; output < node->output_count; output++)
            if (self->outputs[output].feeds == port)
                entrance->outline.constant = NULL;
    }
    cn_graph_check(node->inside);
    for (int i = 0; i < node->inside->count; i++)
        node->follows_steps |=
            node->inside->nodes[i]->has_state || node->inside->nodes[i]->follows_steps;
    node->has_state = node->follows_steps || cn_node_is_wired(node, "enable");
    follow_length(node, 0);
    for (int port = 0; port < node->output_count; port++) {
        const door *output = &self->outputs[port];
        cn_outline *outline = &node->outputs[port].outline;
        *outline = result_of(output) ? result_of(output)->outline : *outline;
        if (outline->type == CN_ANY && output->feeds >= 0)
            *outline = cn_node_source(node, output->feeds)->outline;
        outline->constant = NULL;
        if (output->feeds >= 0)
            CN_TRY(cn_outlines_agree(output->node->name, *outline,
                                     self->inputs[output->feeds].node->name,
                                     cn_node_source(node, output->feeds)->outline, node->error));
    }
    return CORNU_OK;
}

static cornu_status anticipate(cn_node *node, size_t step)
{
    const subflow *self = node->state;
    if (!keeps_pace(node) || !node->has_state)
        return CORNU_OK;
    const cornu_status status = cn_graph_anticipate(node->inside, self->steps + 1, CN_ALL_NODES);
    follow_length(node, step - 1);
    return status;
}

/* Where rounds have replaced an input, or steps were missed, even an old value is news inside. */
static cornu_status let_in(cn_node *node)
{
    const subflow *self = node->state;
    for (int port = 0; port < node->input_count; port++) {
        cn_node *inner = self->inputs[port].node;
        if (cn_node_has_news(node, port) || !keeps_pace(node) ||
            !cn_datum_exists(&inner->outputs[0].datum))
            CN_TRY(cn_datum_copy(&((cn_entrance *)inner->state)->pending,
                                 &cn_node_source(node, port)->datum, node->error));
    }
    return CORNU_OK;
}

/* Hands each result to the input that it feeds. A missing one ends the rounds. */
static cornu_status feed_back(cn_node *node, bool *goes_on)
{
    subflow *self = node->state;
    const bool compares = cn_node_value(node, "until_unchanged")->number != 0;
    bool has_changed = !compares, is_whole = true;
    for (int port = 0; port < node->output_count; port++) {
        const door *output = &self->outputs[port];
        if (output->feeds < 0)
            continue;
        cn_node *input = self->inputs[output->feeds].node;
        const cn_datum *result = result_of(output) ? &result_of(output)->datum : NULL;
        is_whole &= cn_datum_exists(result);
        bool is_equal = false;
        if (!result || !is_whole)
            break;
        if (!has_changed)
            CN_TRY(cn_data_are_equal(&self->equality, result, &input->outputs[0].datum, &is_equal,
                                     node->error));
        has_changed |= !is_equal;
        CN_TRY(cn_datum_copy(&((cn_entrance *)input->state)->pending, result, node->error));
    }
    *goes_on = is_whole && has_changed;
    return CORNU_OK;
}

static size_t most_rounds(const cn_node *node)
{
    const cn_value *times = cn_node_value(node, "times");
    if (cn_node_value(node, "enable")->number == 0)
        return 0;
    if (times->known)
        return (size_t)times->number;
    return cn_node_value(node, "until_unchanged")->number != 0 ? USUAL_MOST_ROUNDS : 1;
}

static cornu_status take_rounds(cn_node *node, size_t most)
{
    subflow *self = node->state;
    while (self->goes_on && self->rounds < most) {
        const cn_pass pass = {self->steps + 1, self->steps + 1, false};
        CN_TRY(cn_graph_anticipate(node->inside, pass.step, CN_ALL_NODES));
        CN_TRY(cn_graph_run(node->inside, &pass, CN_ALL_NODES));
        self->steps++;
        self->rounds++;
        if (node->kind == &cn_repeat_node)
            CN_TRY(feed_back(node, &self->goes_on));
    }
    for (int port = 0; port < node->input_count; port++)
        cn_datum_clear(&((cn_entrance *)self->inputs[port].node->state)->pending);
    if (self->goes_on && cn_node_value(node, "until_unchanged")->number != 0)
        cn_node_warn(node, "it still changed in round %zu, and was stopped there; raise times",
                     most);
    cn_step_resolve(&node->operation->step, "times",
                    (cn_value){.parts = 1, .number = (double)self->rounds});
    return CORNU_OK;
}

/* Gives the results that stem from a step of the inside after `since`. */
static cornu_status let_out(cn_node *node, size_t since, size_t origin)
{
    const subflow *self = node->state;
    for (int port = 0; port < node->output_count; port++) {
        const cn_port *result = result_of(&self->outputs[port]);
        cn_datum *output = &node->outputs[port].datum;
        if (self->outputs[port].feeds >= 0 && most_rounds(node) == 0)
            continue;
        if (!result || !cn_datum_exists(&result->datum)) {
            cn_datum_clear(output);
        } else if (result->datum.step > since || !cn_datum_exists(output)) {
            CN_TRY(cn_datum_copy(output, &result->datum, node->error));
            cn_node_publish(node, port, origin);
        }
    }
    return CORNU_OK;
}

/* Without a round, an output that feeds an input gives that input, and the others give no news. */
static cornu_status bypass(cn_node *node, size_t origin)
{
    const subflow *self = node->state;
    for (int port = 0; port < node->output_count; port++) {
        const int input = self->outputs[port].feeds;
        if (input < 0)
            continue;
        CN_TRY(cn_datum_copy(&node->outputs[port].datum, &cn_node_source(node, input)->datum,
                             node->error));
        cn_node_publish(node, port, origin);
    }
    return CORNU_OK;
}

static bool has_any_news(const cn_node *node)
{
    for (int i = 0; i < node->wire_count; i++)
        if (cn_node_has_news(node, i))
            return true;
    return node->time == 0;
}

/* A stop may have left the inside in the middle of a step that is no longer wanted. */
static cornu_status begin(cn_node *node, const cn_pass *pass, bool enters)
{
    subflow *self = node->state;
    if (self->time_at_work == pass->time)
        return CORNU_OK;
    self->steps += self->time_at_work != 0;
    self->time_at_work = pass->time;
    self->rounds = 0;
    self->goes_on = true;
    return enters ? let_in(node) : CORNU_OK;
}

static cornu_status run(cn_node *node, const cn_pass *pass)
{
    subflow *self = node->state;
    const size_t most = most_rounds(node), origin = cn_node_origin(node, pass);
    const bool flushes = pass->is_flush && node->follows_steps;
    const bool has_work = !pass->is_flush || has_any_news(node);
    CN_TRY(begin(node, pass, has_work && most > 0));
    const size_t since = self->steps - self->rounds;
    /* What arrives with the flush goes through with the flush of the inside, which is no step. */
    const bool only_flushes = flushes && node->kind == &cn_subflow_node && self->steps > 0;
    if (has_work && most == 0)
        CN_TRY(bypass(node, origin));
    else if (has_work && !only_flushes)
        CN_TRY(take_rounds(node, most));
    if (flushes && self->steps > 0)
        CN_TRY(cn_graph_run(node->inside, &(cn_pass){self->steps, self->steps + 1, true},
                            CN_ALL_NODES));
    self->time_at_work = 0;
    if (!pass->is_flush)
        follow_length(node, pass->step);
    node->has_run |= self->rounds > 0;
    return most > 0 || flushes ? let_out(node, node->has_state ? since : 0, origin) : CORNU_OK;
}

static void rewind_subflow(cn_node *node)
{
    subflow *self = node->state;
    self->steps = self->time_at_work = self->rounds = 0;
}

static void release(cn_node *node)
{
    subflow *self = node->state;
    cn_buffer_destroy(self->equality.mark);
    free(self->fields);
    free(self->inputs);
}

// clang-format off
#define SUBFLOW_PARAMETERS \
    {.name = "file", .type = CN_TEXT, .is_path = true, \
     .help = "A flow to use as the inside, in place of its own"}, \
    {.name = "enable", .type = CN_FLAG, .default_value = "true", \
     .help = "While it is false, nothing inside runs"}

#define SUBFLOW_CALLBACKS \
    .state_size = sizeof(subflow), .check = check, .anticipate = anticipate, .run = run, \
    .rewind = rewind_subflow, .release = release

const cn_node_kind cn_subflow_node = {
    .descriptor = &(const cornu_descriptor){
        .name = "subflow",
        .summary = "A flow as one node, which a condition can enable",
        .help = "Its ports are the input and output nodes inside. While it is not enabled, an "
                "output that feeds an input passes that input on, and the others give nothing new.",
        .parameters = (const cornu_field[]){SUBFLOW_PARAMETERS, {0}}},
    SUBFLOW_CALLBACKS};

const cn_node_kind cn_repeat_node = {
    .descriptor = &(const cornu_descriptor){
        .name = "repeat",
        .summary = "Run a subflow on its own results, N times or until unchanged",
        .help = "Its ports are the input and output nodes inside. After each round, an output "
                "takes the place of the input that it feeds.",
        .parameters = (const cornu_field[]){
            {.name = "times", .type = CN_INTEGER, .default_value = "auto", .minimum = "0",
             .maximum = "1000000000", .help = "The most rounds; else 1, or 10000 until unchanged"},
            {.name = "until_unchanged", .type = CN_FLAG, .default_value = "false",
             .help = "Stop after a round that gives back exactly what it was given"},
            SUBFLOW_PARAMETERS,
            {0}}},
    SUBFLOW_CALLBACKS};
// clang-format on
