/* A preview's options `watch`, `spare` and `only_watched`: which outputs are made. */
#include "pipeline/graph.h"

#include <string.h>

static bool is_listed(const char *list, const cn_node *node, const cornu_field *output)
{
    const size_t length = strlen(node->path), whole = length + 1 + strlen(output->name);
    for (const char *word = list; word && *word; word += strspn(word, " ")) {
        const size_t size = strcspn(word, " ");
        if (size == whole && strncmp(word, node->path, length) == 0 && word[length] == '.' &&
            strncmp(word + length + 1, output->name, strlen(output->name)) == 0)
            return true;
        word += size;
    }
    return false;
}

/* What nobody has asked to see must not make the node fail. */
static bool surely_applies(const cn_node *node, const cornu_field *output)
{
    const int condition = cn_operation_condition(node->operation, output);
    cn_error unused;
    return (condition < 0 || !cn_node_source(node, node->input_count + condition)) &&
           cn_operation_admit(node->operation, output, &unused) == CORNU_OK;
}

void cn_graph_watch(cn_graph *graph, const char *watched, const char *spare)
{
    for (cn_node *node = NULL; (node = cn_graph_next(graph, node));)
        for (int port = 0; node->kind == &cn_operation_node && port < node->output_count; port++) {
            const cornu_field *output = &node->descriptor->outputs[port];
            bool *wanted = &node->operation->outputs[port].wanted;
            *wanted |= is_listed(watched, node, output);
            node->outputs[port].is_spare =
                !*wanted && is_listed(spare, node, output) && surely_applies(node, output);
            *wanted |= node->outputs[port].is_spare;
        }
}

static void wake(cn_node *node)
{
    while (node->graph->owner)
        node = node->graph->owner;
    if (!node->is_idle)
        return;
    node->is_idle = false;
    for (int i = 0; i < node->wire_count; i++)
        if (node->wires[i].node >= 0)
            wake(node->graph->nodes[node->wires[i].node]);
}

void cn_graph_keep_to(cn_graph *graph, const char *watched)
{
    for (int i = 0; i < graph->count; i++)
        graph->nodes[i]->is_idle = watched != NULL;
    for (cn_node *node = NULL; (node = cn_graph_next(graph, node));)
        for (int port = 0; port < node->output_count; port++)
            if (is_listed(watched, node, &node->descriptor->outputs[port]))
                wake(node);
}
