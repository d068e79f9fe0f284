/* The nodes input and output: the ports of a subflow, or of a flow that a program drives. */
#include "pipeline/nodes/ports.h"

#include "pipeline/graph.h"

#include <math.h>

static cornu_status check_input(cn_node *node)
{
    const cn_entrance *self = node->state;
    const bool is_outermost = !node->graph->owner;
    node->outputs[0].outline = is_outermost ? (cn_outline){.type = CN_IMAGE} : self->outline;
    node->length = is_outermost ? CN_ENDLESS : 0;
    return CORNU_OK;
}

cornu_status cn_input_node_push(cn_node *node, cornu_array *frames)
{
    cn_entrance *self = node->state;
    if (!frames)
        return cn_fail(node->error, CORNU_ERROR_USAGE, "the frames are NULL");
    return cn_datum_copy(&self->pending, &(cn_datum){.image = frames}, node->error);
}

/* The caller's memory is copied once, to the device, however many nodes read it. */
static cornu_status enter(cn_node *node, const cn_pass *pass)
{
    cn_entrance *self = node->state;
    cn_datum *output = &node->outputs[0].datum;
    if (!cn_datum_exists(&self->pending) && !cn_datum_exists(output) && !node->graph->owner)
        return cn_fail(node->error, CORNU_ERROR_USAGE,
                       "it was given no frames; outside a subflow, only a program can feed it");
    if (!cn_datum_exists(&self->pending))
        return CORNU_OK;
    cornu_array *frames = self->pending.image;
    cn_device *device = NULL;
    if (frames)
        CN_TRY(cn_node_device(node, &device));
    cornu_status status = CORNU_OK;
    if (frames && !(frames->buffer && frames->buffer->device == device)) {
        status = cn_buffer_pool_upload(&node->pool, device, frames, output, node->error);
        if (status == CORNU_OK && isnan(frames->metadata.frame) && frames->shape[CORNU_FRAMES] == 1)
            output->image->metadata.frame = (double)pass->step - 1;
    } else {
        status = cn_datum_copy(output, &self->pending, node->error);
    }
    cn_datum_clear(&self->pending);
    cn_node_publish(node, 0, node->graph->owner ? pass->time : pass->step);
    return status;
}

static void rewind_input(cn_node *node)
{
    cn_datum_clear(&((cn_entrance *)node->state)->pending);
}

/* The subflow takes the value straight from the wire. */
static cornu_status leave(cn_node *node, const cn_pass *pass)
{
    (void)pass;
    node->has_run = true;
    return CORNU_OK;
}

// clang-format off
const cn_node_kind cn_input_node = {
    .descriptor = &(const cornu_descriptor){
        .name = "input",
        .summary = "An input of the subflow that holds it",
        .help = "The port has this node's name. In the outermost flow, a program gives it frames.",
        .outputs = (const cornu_field[]){
            {.name = "value", .type = CN_ANY, .help = "What is wired to the subflow"},
            {0}}},
    .state_size = sizeof(cn_entrance),
    .runs_always = true,
    .check = check_input,
    .run = enter,
    .rewind = rewind_input};

const cn_node_kind cn_output_node = {
    .descriptor = &(const cornu_descriptor){
        .name = "output",
        .summary = "An output of the subflow that holds it",
        .help = "The port has this node's name.",
        .inputs = (const cornu_field[]){
            {.name = "value", .type = CN_ANY, .use = CN_REQUIRED, .help = "What the subflow gives"},
            {0}},
        .parameters = (const cornu_field[]){
            {.name = "feeds", .type = CN_TEXT,
             .help = "The input node that gets this value in the next round of a repeat"},
            {0}}},
    .has_fixed_parameters = true,
    .run = leave};
// clang-format on
