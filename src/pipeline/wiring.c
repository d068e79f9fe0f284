/* Finds where each wire comes from, and an order in which every node follows its sources. */
#include "pipeline/graph.h"

#include <stdlib.h>
#include <string.h>

static cornu_status find_target(const cn_node *node, const char *name, int *index)
{
    *index = cn_field_find(node->descriptor->inputs, name);
    if (*index >= 0)
        return CORNU_OK;
    const int parameter = cn_field_find(node->descriptor->parameters, name);
    if (parameter < 0)
        return cn_fail(node->error, CORNU_ERROR_USAGE, "%s has no input or parameter '%.80s'",
                       node->type, name);
    *index = node->input_count + parameter;
    if (node->kind->has_fixed_parameters || cn_node_field(node, *index)->is_path)
        return cn_fail(node->error, CORNU_ERROR_USAGE,
                       "%s: it is needed before the flow runs, so it cannot be wired", name);
    return CORNU_OK;
}

static cornu_status connect_wire(cn_node *node, const char *name, const char *origin)
{
    int index = 0;
    CN_TRY(find_target(node, name, &index));
    if (node->wires[index].node >= 0)
        return cn_fail(node->error, CORNU_ERROR_USAGE, "%s: it is wired twice", name);
    const size_t length = strcspn(origin, ".");
    const int from = cn_graph_index(node->graph, origin, length);
    if (from < 0)
        return cn_fail(node->error, CORNU_ERROR_USAGE, "%s: there is no node '%.*s'", name,
                       (int)length, origin);
    cn_node *source = node->graph->nodes[from];
    const bool is_named = origin[length] && *source->descriptor->name;
    const int port = is_named ? cn_field_find(source->descriptor->outputs, origin + length + 1) : 0;
    if (port < 0 || port >= source->output_count)
        return cn_fail(node->error, CORNU_ERROR_USAGE, "%s: '%s' has no output%s%s", name,
                       source->name, is_named ? " " : "", is_named ? origin + length + 1 : "");
    node->wires[index] = (cn_wire){from, port};
    source->operation->outputs[port].wanted = true;
    return CORNU_OK;
}

typedef struct walk {
    cn_graph *graph;
    enum { UNSEEN, ON_TRAIL, PLACED } * marks;
    int *trail;
    int placed;
} walk;

/* The trail runs against the wires, and its last node is fed by `start`. */
static void blame_cycle(const walk *search, int start, int depth)
{
    cn_node *const *nodes = search->graph->nodes;
    char cycle[CN_MESSAGE_SIZE / 2] = "";
    for (int at = depth; at >= 0; at--) {
        cn_format(cycle + strlen(cycle), sizeof cycle - strlen(cycle), " -> %s",
                  nodes[search->trail[at]]->name);
        if (search->trail[at] == start)
            break;
    }
    cn_node *node = nodes[search->trail[depth]];
    cn_node_blame(node,
                  cn_fail(node->error, CORNU_ERROR_USAGE, "it is in a cycle without a delay: %s%s",
                          nodes[start]->name, cycle));
}

static void place(walk *search, int index, int depth)
{
    cn_node *node = search->graph->nodes[index];
    search->marks[index] = ON_TRAIL;
    search->trail[depth] = index;
    for (int i = 0; i < node->wire_count; i++) {
        const int from = node->wires[i].node;
        if (from < 0 || cn_wire_is_delayed(node, i))
            continue;
        if (search->marks[from] == UNSEEN) {
            place(search, from, depth + 1);
        } else if (search->marks[from] == ON_TRAIL) {
            blame_cycle(search, from, depth);
            node->wires[i].node = -1;
        }
    }
    search->marks[index] = PLACED;
    search->graph->order[search->placed++] = index;
}

cornu_status cn_graph_wire(cn_graph *graph, cn_error *error)
{
    for (int i = 0; i < graph->count; i++) {
        cn_node *node = graph->nodes[i];
        const char *name = NULL;
        json_t *origin = NULL;
        json_object_foreach(json_object_get(node->definition, "inputs"), name, origin)
        {
            cn_node_blame(node, connect_wire(node, name, json_string_value(origin)));
        }
    }
    for (int i = 0; i < graph->count; i++)
        if (graph->nodes[i]->kind->infer_wires && graph->nodes[i]->fault == CORNU_OK)
            graph->nodes[i]->kind->infer_wires(graph->nodes[i]);
    walk search = {.graph = graph,
                   .marks = calloc((size_t)graph->count + 1, sizeof *search.marks),
                   .trail = calloc((size_t)graph->count + 1, sizeof *search.trail)};
    const bool has_memory = search.marks && search.trail;
    for (int i = 0; has_memory && i < graph->count; i++)
        if (search.marks[i] == UNSEEN)
            place(&search, i, 0);
    free(search.marks);
    free(search.trail);
    return has_memory ? CORNU_OK : cn_out_of_memory(error);
}
