/* What can be found wrong before anything runs: types, sizes, parameters and files. */
#include "pipeline/graph.h"

#include "core/arithmetic.h"
#include "pipeline/feed.h"

#include <string.h>

static const char *noun(cn_field_type type)
{
    return type == CN_IMAGE ? "images" : type == CN_TABLE ? "tables" : "scalars";
}

cornu_status cn_outlines_agree(const char *name, cn_outline outline, const char *other_name,
                               cn_outline other, cn_error *error)
{
    if (outline.type != other.type && outline.type != CN_ANY && other.type != CN_ANY)
        return cn_fail(error, CORNU_ERROR_USAGE, "%s gets %s, but %s gets %s", name,
                       noun(outline.type), other_name, noun(other.type));
    if (outline.width && other.width &&
        (outline.width != other.width || outline.height != other.height))
        return cn_fail(error, CORNU_ERROR_DATA, "%s is %zux%zu, but %s is %zux%zu", name,
                       outline.width, outline.height, other_name, other.width, other.height);
    return CORNU_OK;
}

/* With the size of the input or the parameter that the field is sized as. */
static cn_outline outline_for(const cn_node *node, const cornu_field *field)
{
    cn_outline outline = {.type = field->type};
    if (!field->sized_as)
        return outline;
    const int input = cn_field_find(node->descriptor->inputs, field->sized_as);
    const cn_port *source = input >= 0 ? cn_node_source(node, input) : NULL;
    const cn_value *size = cn_node_value(node, field->sized_as);
    if (source) {
        outline.width = source->outline.width;
        outline.height = source->outline.height;
    } else if (size->known && !cn_node_is_wired(node, field->sized_as)) {
        outline.width = (size_t)size->width;
        outline.height = (size_t)size->height;
    }
    return outline;
}

static cornu_status check_wire(cn_node *node, int index)
{
    const cornu_field *field = cn_node_field(node, index);
    const cn_port *source = cn_node_source(node, index);
    const bool is_input = index < node->input_count;
    if (!source && field->use == CN_REQUIRED && is_input)
        return cn_fail(node->error, CORNU_ERROR_USAGE, "%s: nothing is wired to it", field->name);
    if (!source && field->use == CN_REQUIRED && !cn_node_value(node, field->name)->text)
        return cn_fail(node->error, CORNU_ERROR_USAGE, "%s: a value is required (%s)", field->name,
                       field->help);
    if (!source)
        return CORNU_OK;
    const cn_field_type taken = is_input ? field->type : CN_SCALAR, given = source->outline.type;
    if (taken != given && taken != CN_ANY && given != CN_ANY)
        return cn_fail(node->error, CORNU_ERROR_USAGE, "%s: it takes %s, but '%s' gives %s",
                       field->name, noun(taken), node->graph->nodes[node->wires[index].node]->name,
                       noun(given));
    const cn_node *giver = node->graph->nodes[node->wires[index].node];
    const bool are_crops = cn_node_crop_port(giver) == node->wires[index].port;
    if (are_crops && !cn_link_takes_pieces((cn_link){node, index}))
        return cn_fail(node->error, CORNU_ERROR_USAGE,
                       "%s: the crops of '%s' differ in size, so they can only be written out",
                       field->name, giver->name);
    if (field->is_per_row && !are_crops)
        return cn_fail(node->error, CORNU_ERROR_USAGE,
                       "%s: wire it to the crops of the table's node", field->name);
    bool has_changed = false;
    if (!is_input && source->outline.constant)
        return cn_node_take_scalar(node, index, source->outline.constant, &has_changed);
    const bool is_level =
        source->outline.width * source->outline.height == 1 && strcmp(field->name, "dark") == 0;
    if (is_input && field->sized_as && !is_level)
        return cn_outlines_agree(field->name, source->outline, field->sized_as,
                                 outline_for(node, field), node->error);
    return CORNU_OK;
}

static cornu_status check_node(cn_node *node)
{
    for (int i = 0; i < node->wire_count; i++)
        CN_TRY(check_wire(node, i));
    for (int port = 0; port < node->output_count; port++)
        node->outputs[port].outline = outline_for(node, &node->descriptor->outputs[port]);
    return node->kind->check ? node->kind->check(node) : CORNU_OK;
}

static void condemn(cn_node *node, cornu_status status)
{
    cn_node_blame(node, status);
    /* A stop while its files were opened leaves it as unfit to run as any fault. */
    if (status == CORNU_ERROR_STOPPED && node->fault == CORNU_OK) {
        cn_node_blame(node, CORNU_ERROR_DATA);
        node->fault = status;
    }
    if (node->fault == CORNU_OK)
        return;
    node->is_faulty_as_built = true;
    node->length = 0;
}

/* What spans frames gives results at its own pace, and may mean the last to stay. */
cn_node *cn_graph_find_stretch(const cn_graph *graph, size_t step, bool knows_lengths)
{
    cn_node *first = NULL;
    for (int i = 0; i < graph->count; i++) {
        cn_node *node = graph->nodes[graph->order[i]];
        const size_t own = node->length > 1 ? node->length : 0;
        size_t longest = knows_lengths || own != CN_ENDLESS ? own : 0;
        size_t shortest = longest ? longest : SIZE_MAX;
        for (int wire = 0; wire < node->wire_count; wire++) {
            const size_t span =
                cn_wire_is_direct(node, wire) ? graph->nodes[node->wires[wire].node]->span : 0;
            if (span > 0 && (knows_lengths || span != CN_ENDLESS)) {
                shortest = CN_MIN(shortest, span);
                longest = CN_MAX(longest, span);
            }
        }
        node->span = own;
        for (int wire = 0; wire < node->wire_count && !node->has_state; wire++)
            if (cn_wire_is_direct(node, wire))
                node->span = CN_MAX(node->span, graph->nodes[node->wires[wire].node]->span);
        if (!first && shortest < step && shortest < longest) {
            first = node;
            cn_error_set(node->error,
                         "one of its sources ends after %zu frames, and another goes on; select as "
                         "many frames of each, or set steps",
                         shortest);
        }
    }
    return first;
}

/* A replica's sources are the original's, and only its parallel nodes will run. */
static bool is_copied(cn_node *node)
{
    const cornu_flow *original = node->graph->owner ? NULL : node->flow->original;
    if (!original)
        return false;
    const cn_node *model = original->graph->nodes[node->index];
    node->zone = model->zone;
    for (int port = 0; port < node->output_count; port++) {
        node->outputs[port].outline = model->outputs[port].outline;
        node->outputs[port].streams = model->outputs[port].streams;
    }
    if (node->zone == CN_PARALLEL_NODES && node->kind != &cn_read_node)
        return false;
    node->length = model->length;
    node->has_state = model->has_state;
    node->follows_steps = model->follows_steps;
    node->is_live = model->is_live;
    return true;
}

void cn_graph_check(cn_graph *graph)
{
    for (int i = 0; i < graph->count; i++) {
        cn_node *node = graph->nodes[graph->order[i]];
        if (is_copied(node))
            continue;
        node->flow->node_at_work = node;
        node->flow->computes |= !node->kind->works_on_host;
        if (!node->is_kept)
            condemn(node, node->fault == CORNU_OK ? check_node(node) : node->fault);
        node->flow->node_at_work = graph->owner;
    }
    /* Only now is it known what comes back round a loop. */
    for (int i = 0; i < graph->count; i++) {
        cn_node *node = graph->nodes[i];
        if (node->kind == &cn_delay_node && node->fault == CORNU_OK)
            condemn(node, cn_outlines_agree("value", cn_node_source(node, 0)->outline, "initial",
                                            cn_node_source(node, 1)->outline, node->error));
    }
    const size_t most = graph->count > 0 ? graph->nodes[0]->flow->most_steps : 0;
    cn_node *stretched = cn_graph_find_stretch(graph, most ? most : SIZE_MAX, false);
    if (stretched)
        condemn(stretched, CORNU_ERROR_DATA);
}

static cornu_status refuse_input(const cn_node *reader, const char *target, const char *input)
{
    if (reader->flow->is_command)
        return cn_fail(reader->error, CORNU_ERROR_USAGE,
                       "the output %s would replace the input %s; choose another name or folder",
                       target, cn_source_name(input));
    return cn_fail(reader->error, CORNU_ERROR_USAGE, "it would replace %s, which '%s' reads",
                   cn_source_name(input), reader->path);
}

static cornu_status check_apart(const cn_node *writer, const char *target, const char *other)
{
    if (strcmp(target, CN_NULL_DEVICE) == 0 ||
        !(strcmp(target, other) == 0 || cn_path_overwrites(target, other) ||
          cn_path_overwrites(other, target)))
        return CORNU_OK;
    if (writer->flow->is_command)
        return cn_fail(writer->error, CORNU_ERROR_USAGE, "two outputs go to %s",
                       strcmp(other, "-") == 0 ? "standard output" : other);
    return cn_fail(writer->error, CORNU_ERROR_USAGE, "'%s' writes to %s too", writer->path, other);
}

/* Against all that is read, and what the nodes before `writer`, which may be NULL, write. */
static cornu_status check_target(const cornu_flow *flow, const cn_node *writer, const char *target)
{
    if (flow->file && cn_path_overwrites(target, flow->file))
        return cn_fail(cn_context_error(flow->context), CORNU_ERROR_USAGE,
                       "%s would replace the flow", target);
    bool is_earlier = true;
    for (const cn_node *node = NULL; (node = cn_graph_next(flow->graph, node));) {
        for (size_t i = 0; i < node->files_read.count; i++)
            if (cn_path_overwrites(target, node->files_read.names[i]))
                return refuse_input(node, target, node->files_read.names[i]);
        is_earlier &= node != writer;
        for (size_t i = 0; is_earlier && i < node->files_written.count; i++)
            CN_TRY(check_apart(node, target, node->files_written.names[i]));
    }
    return CORNU_OK;
}

cornu_status cn_flow_check_target(const cornu_flow *flow, const char *path)
{
    return check_target(flow, NULL, path);
}

/* A run may renew the parameter file that it was configured by, which is a node's second. */
static cornu_status check_targets(const cn_node *node)
{
    const cn_paths *targets = &node->files_written;
    const char *config = node->flow->config;
    if (config && targets->count > 0 && cn_path_overwrites(targets->names[0], config))
        return cn_fail(node->error, CORNU_ERROR_USAGE,
                       "the output %s would replace the input %s; choose another name",
                       targets->names[0], config);
    for (size_t i = 0; i < targets->count; i++)
        CN_TRY(check_target(node->flow, node, targets->names[i]));
    return CORNU_OK;
}

void cn_flow_check_files(const cornu_flow *flow)
{
    for (cn_node *node = NULL; (node = cn_graph_next(flow->graph, node));)
        if (node->fault == CORNU_OK)
            condemn(node, check_targets(node));
}
