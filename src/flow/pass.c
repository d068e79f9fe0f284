/* Takes the nodes of a graph through one step, in order. */
#include "flow/flow.h"

cornu_status cn_flow_poll(const cornu_flow *flow)
{
    if (flow->on_progress && flow->on_progress(flow, flow->progress_data) != 0)
        return cn_fail(cn_context_error(flow->context), CORNU_ERROR_STOPPED, "stopped");
    return CORNU_OK;
}

/* In a preview, a failure stays with its node. Elsewhere the innermost node is named. */
static cornu_status settle(cn_node *node, cornu_status status)
{
    cornu_flow *flow = node->flow;
    flow->node_at_work = node->graph->owner;
    if (status == CORNU_OK || status == CORNU_ERROR_STOPPED || flow->failure != CORNU_OK)
        return status;
    cn_node_blame(node, status);
    cn_node_drop_results(node);
    if (flow->is_preview) {
        if (node->has_state && node->length == CN_ENDLESS)
            node->length = node->time;
        return CORNU_OK;
    }
    flow->failure = cn_fail(node->error, status, "node '%s': %s", node->path, node->error->message);
    flow->failure_error = *node->error;
    return status;
}

/* A node without state gets a new chance at each step. */
static bool is_disabled(const cn_node *node)
{
    return node->is_faulty_as_built || (node->fault != CORNU_OK && node->has_state);
}

static bool is_due(const cn_node *node, size_t time, bool only_needed)
{
    return node->time < time && (!only_needed || node->needed_from < time);
}

cornu_status cn_graph_anticipate(cn_graph *graph, size_t step, bool only_needed)
{
    for (int i = 0; i < graph->count; i++) {
        cn_node *node = graph->nodes[i];
        if (!node->kind->anticipate || is_disabled(node) || !is_due(node, step, only_needed))
            continue;
        node->flow->node_at_work = node;
        CN_TRY(settle(node, node->kind->anticipate(node, step)));
    }
    return CORNU_OK;
}

/* The first wire that has no value yet, or -1. */
static int empty_wire(const cn_node *node, int first)
{
    for (int i = first; i < node->wire_count; i++)
        if (node->wires[i].node >= 0 && !cn_datum_exists(&cn_node_source(node, i)->datum))
            return i;
    return -1;
}

static bool has_work(const cn_node *node, const cn_pass *pass)
{
    for (int i = 0; i < node->wire_count; i++)
        if (cn_node_has_news(node, i))
            return true;
    return node->time == 0 || node->kind->runs_always || node->follows_steps ||
           (node->has_state && pass->is_flush);
}

static cornu_status take_scalars(cn_node *node)
{
    for (int i = node->input_count; i < node->wire_count; i++) {
        if (node->wires[i].node < 0)
            continue;
        const bool was_under_way = node->operation->state != NULL;
        bool has_changed = false;
        CN_TRY(cn_node_take_scalar(node, i, cn_node_source(node, i)->datum.scalar, &has_changed));
        if (has_changed && was_under_way && node->has_state && !node->follows_steps)
            cn_node_warn(node, "%s has changed, so it starts anew without the frames before",
                         cn_node_field(node, i)->name);
    }
    return CORNU_OK;
}

static cornu_status work(cn_node *node, const cn_pass *pass)
{
    cn_node_forgive(node);
    CN_TRY(cn_flow_poll(node->flow));
    CN_TRY(take_scalars(node));
    const double began = cn_seconds();
    node->has_run = false;
    cornu_status status = node->kind->run(node, pass);
    cn_device *device = node->flow->context->device;
    if (status == CORNU_OK && device && node->flow->is_preview && node->has_run)
        status = cn_device_finish(device, node->error);
    if (node->has_run && status != CORNU_ERROR_STOPPED) {
        node->seconds = cn_seconds() - began;
        node->runs++;
        node->has_lost_results = false;
    }
    return status;
}

static void wait_for(cn_node *node, int empty)
{
    const cn_node *source = node->graph->nodes[node->wires[empty].node];
    const bool loses_frames = node->input_count > 0 && node->time > 0 && cn_node_has_news(node, 0);
    if (loses_frames && !node->flow->is_preview)
        cn_node_warn(node, "frames are left out until '%s' gives its first result", source->name);
    cn_node_drop_results(node);
    if (!node->has_state)
        cn_node_forgive(node);
}

static cornu_status visit(cn_node *node, const cn_pass *pass)
{
    if (!is_disabled(node)) {
        const int empty = empty_wire(node, node->kind->runs_always ? node->input_count : 0);
        node->flow->node_at_work = node;
        if (empty >= 0)
            wait_for(node, empty);
        CN_TRY(settle(node, empty < 0 && has_work(node, pass) ? work(node, pass) : CORNU_OK));
    }
    node->runs += node->has_lost_results;
    node->has_lost_results = false;
    node->time = pass->time;
    node->is_flushed = pass->is_flush;
    return CORNU_OK;
}

cornu_status cn_graph_run(cn_graph *graph, const cn_pass *pass, bool only_needed)
{
    for (int i = 0; i < graph->count; i++) {
        cn_node *node = graph->nodes[graph->order[i]];
        if (is_due(node, pass->time, only_needed))
            CN_TRY(visit(node, pass));
    }
    return CORNU_OK;
}

cornu_status cn_graph_conclude(const cn_graph *graph)
{
    for (int commits = 0; commits < 2; commits++)
        for (cn_node *node = NULL; (node = cn_graph_next(graph, node));) {
            if (!node->kind->conclude || is_disabled(node))
                continue;
            node->flow->node_at_work = node;
            CN_TRY(settle(node, node->kind->conclude(node, commits)));
        }
    return CORNU_OK;
}
