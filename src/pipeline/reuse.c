/* After an edit, a preview keeps the nodes whose results cannot have changed. */
#include "pipeline/graph.h"

#include <string.h>

static cn_node *old_self(const cn_graph *old, const cn_node *node)
{
    return cn_graph_find(old, node->path, strlen(node->path));
}

/* With a cache, starting anew costs little, and spares the work on an output that nobody wants. */
static bool serves_output(const cn_node *node, const cn_node *old, int port)
{
    const bool wants = node->operation->outputs[port].wanted,
               has = old->operation->outputs[port].wanted;
    return node->flow->cache
               ? wants == has && node->outputs[port].is_spare == old->outputs[port].is_spare
               : has || !wants;
}

static bool are_alike(const cn_node *node, const cn_node *old)
{
    if (!old || node->fault != CORNU_OK || old->is_faulty_as_built ||
        !json_equal(node->definition, old->definition) || node->output_count != old->output_count)
        return false;
    for (int port = 0; port < node->output_count && node->kind == &cn_operation_node; port++)
        if (!serves_output(node, old, port))
            return false;
    if (node->inside && node->inside->count != old->inside->count)
        return false;
    for (int i = 0; node->inside && i < node->inside->count; i++) {
        const cn_node *inner = node->inside->nodes[i], *old_inner = old->inside->nodes[i];
        if (strcmp(inner->name, old_inner->name) != 0 || !are_alike(inner, old_inner))
            return false;
    }
    return true;
}

static bool follows_a_change(const cn_node *node)
{
    for (int i = 0; i < node->wire_count; i++)
        if (node->wires[i].node >= 0 && !node->graph->nodes[node->wires[i].node]->is_kept)
            return true;
    return false;
}

/* Each takes the other's place, and the wires that belong to that place. */
static void trade(cn_node *a, cn_node *b)
{
    cn_graph *const graph = a->graph;
    cn_wire *const wires = a->wires;
    const int index = a->index;
    a->graph = b->graph;
    a->wires = b->wires;
    a->index = b->index;
    b->graph = graph;
    b->wires = wires;
    b->index = index;
    a->graph->nodes[a->index] = a;
    b->graph->nodes[b->index] = b;
}

void cn_graph_reuse(cn_graph *graph, cn_graph *old)
{
    for (cn_node *node = NULL; (node = cn_graph_next(graph, node));) {
        const cn_node *before = old_self(old, node);
        node->runs = before ? before->runs : 0;
        node->computed = before ? before->computed : 0;
        node->has_lost_results = before != NULL;
        node->is_kept = node->graph == graph && are_alike(node, before);
    }
    /* A change goes round a delay's loop, so once through the order is not enough. */
    for (bool spreads = true; spreads;) {
        spreads = false;
        for (int i = 0; i < graph->count; i++) {
            cn_node *node = graph->nodes[graph->order[i]];
            if (node->is_kept && follows_a_change(node)) {
                node->is_kept = false;
                spreads = true;
            }
        }
    }
    for (int i = 0; i < graph->count; i++) {
        if (!graph->nodes[i]->is_kept)
            continue;
        trade(graph->nodes[i], old_self(old, graph->nodes[i]));
        graph->nodes[i]->is_kept = true;
    }
}
