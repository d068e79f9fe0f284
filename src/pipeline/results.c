/* What a flow tells of itself and its nodes. */
#include "pipeline/graph.h"

#include "pipeline/lineage.h"

#include <math.h>
#include <string.h>

const char *cornu_flow_text(const cornu_flow *flow)
{
    return flow->text;
}

double cornu_flow_get(const cornu_flow *flow, const char *name)
{
    if (!flow->graph)
        return NAN;
    if (strcmp(name, "stamp") == 0)
        return (double)(cn_flow_stamp(flow) >> 11); /* what a double holds */
    const cn_progress progress = cn_flow_progress(flow);
    return strcmp(name, "ended") == 0 ? flow->has_ended : cn_progress_get(&progress, name);
}

static cornu_status describe_nodes(const cn_graph *graph, cornu_table *table, cn_error *error)
{
    for (const cn_node *node = NULL; (node = cn_graph_next(graph, node));) {
        const size_t row = table->rows;
        const char *const texts[] = {node->path, node->type, node->fault_text, node->warning};
        CN_TRY(cn_table_resize(table, row + 1, error));
        for (size_t column = 0; column < CN_COUNT(texts); column++)
            CN_TRY(
                cn_table_set_text(table, column, row, texts[column] ? texts[column] : "", error));
        table->columns[CN_COUNT(texts)].integers[row] = (int64_t)node->runs;
        table->columns[CN_COUNT(texts) + 1].reals[row] = 1e3 * node->seconds;
        table->columns[CN_COUNT(texts) + 2].integers[row] = (int64_t)node->computed;
    }
    return CORNU_OK;
}

cornu_status cornu_flow_nodes(cornu_flow *flow, cornu_table **nodes)
{
    static const cn_column_spec columns[] = {
        {"node", CORNU_COLUMN_TEXT},       {"type", CORNU_COLUMN_TEXT},
        {"error", CORNU_COLUMN_TEXT},      {"warning", CORNU_COLUMN_TEXT},
        {"runs", CORNU_COLUMN_INTEGER},    {"time_ms", CORNU_COLUMN_REAL},
        {"computed", CORNU_COLUMN_INTEGER}};
    cn_error *error = &flow->context->error;
    CN_TRY(cn_table_create(columns, CN_COUNT(columns), nodes, error));
    return cn_table_keep_if_ok(describe_nodes(flow->graph, *nodes, error), nodes);
}

const cornu_descriptor *cornu_flow_descriptor(const cornu_flow *flow, const char *name)
{
    const cn_node *node = cn_graph_find(flow->graph, name, strlen(name));
    return node && *node->descriptor->name ? node->descriptor : NULL;
}

/* NULL if there is no such output. An `output` node stands for what it is given. */
static const cn_datum *find_result(const cornu_flow *flow, const char *name)
{
    const size_t length = strcspn(name, ".");
    const cn_node *node = cn_graph_find(flow->graph, name, length);
    if (!node)
        return NULL;
    if (node->kind == &cn_output_node && !name[length] && node->input_count > 0)
        return cn_node_source(node, 0) ? &cn_node_source(node, 0)->datum : NULL;
    const int port = name[length] ? cn_field_find(node->descriptor->outputs, name + length + 1) : 0;
    return port >= 0 && port < node->output_count ? &node->outputs[port].datum : NULL;
}

static cornu_status require_result(cornu_flow *flow, const char *name, const cn_datum **result)
{
    *result = find_result(flow, name);
    return *result ? CORNU_OK
                   : cn_fail(&flow->context->error, CORNU_ERROR_USAGE,
                             "the flow has no output '%s'", name);
}

cornu_status cornu_flow_image(cornu_flow *flow, const char *output, cornu_array **image)
{
    const cn_datum *result = NULL;
    *image = NULL;
    CN_TRY(require_result(flow, output, &result));
    *image = result->image ? cn_array_retain(result->image) : NULL;
    return CORNU_OK;
}

cornu_status cornu_flow_table(cornu_flow *flow, const char *output, cornu_table **table)
{
    const cn_datum *result = NULL;
    *table = NULL;
    CN_TRY(require_result(flow, output, &result));
    *table = result->table ? cn_table_retain(result->table) : NULL;
    return CORNU_OK;
}

const char *cornu_flow_value(cornu_flow *flow, const char *name)
{
    const cn_datum *result = find_result(flow, name);
    if (result && result->scalar)
        return result->scalar;
    const size_t length = strcspn(name, ".");
    const cn_node *node = cn_graph_find(flow->graph, name, length);
    return node && name[length] ? cornu_operation_get(node->operation, name + length + 1) : NULL;
}
