/* What can be found wrong before anything runs: types, sizes, parameters and files. */
#include "flow/flow.h"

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
    bool has_changed = false;
    if (!is_input && source->outline.constant)
        return cn_node_take_scalar(node, index, source->outline.constant, &has_changed);
    if (is_input && field->sized_as)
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
    if (node->fault == CORNU_OK)
        return;
    node->is_faulty_as_built = true;
    node->length = 0;
}

void cn_graph_check(cn_graph *graph)
{
    for (int i = 0; i < graph->count; i++) {
        cn_node *node = graph->nodes[graph->order[i]];
        node->flow->node_at_work = node;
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
}

static cornu_status check_target(const cn_graph *graph, const cn_node *writer,
                                 const char *flow_file)
{
    const char *target = writer->file_written;
    if (flow_file && cn_path_overwrites(target, flow_file))
        return cn_fail(writer->error, CORNU_ERROR_USAGE, "%s would replace the flow", target);
    bool is_earlier = true;
    for (const cn_node *node = NULL; (node = cn_graph_next(graph, node));) {
        for (size_t i = 0; i < node->files_read.count; i++)
            if (cn_path_overwrites(target, node->files_read.names[i]))
                return cn_fail(writer->error, CORNU_ERROR_USAGE,
                               "it would replace %s, which '%s' reads", node->files_read.names[i],
                               node->path);
        is_earlier &= node != writer;
        const char *other = is_earlier ? node->file_written : NULL;
        if (other && strcmp(target, "/dev/null") != 0 &&
            (strcmp(target, other) == 0 || cn_path_overwrites(target, other) ||
             cn_path_overwrites(other, target)))
            return cn_fail(writer->error, CORNU_ERROR_USAGE, "'%s' writes to %s too", node->path,
                           other);
    }
    return CORNU_OK;
}

void cn_graph_check_files(const cn_graph *graph, const char *flow_file)
{
    for (cn_node *node = NULL; (node = cn_graph_next(graph, node));)
        if (node->file_written && node->fault == CORNU_OK)
            condemn(node, check_target(graph, node, flow_file));
}
