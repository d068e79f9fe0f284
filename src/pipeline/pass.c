/* Takes the nodes of a graph through one step, in order. */
#include "pipeline/graph.h"

#include "pipeline/learn.h"
#include "pipeline/recall.h"

/* In a preview, a failure stays with its node. Elsewhere the innermost node is named. */
cornu_status cn_node_settle(cn_node *node, cornu_status status)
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
    if (!flow->is_command)
        cn_error_set(node->error, "node '%s': %s", node->path, node->error->message);
    else if (node->kind == &cn_operation_node && node->time > 0 && flow->note.arrived_s > 0)
        cn_error_set(node->error, "frame %zu: %s", flow->note.frame, node->error->message);
    flow->failure = status;
    flow->failure_error = *node->error;
    return status;
}

/* A node without state gets a new chance at each step. */
static bool is_disabled(const cn_node *node)
{
    return node->is_faulty_as_built || (node->fault != CORNU_OK && node->has_state);
}

static bool is_due(const cn_node *node, size_t time, cn_scope scope)
{
    return node->time < time && !node->is_idle &&
           (scope == CN_NEEDED_NODES ? node->needed_from < time
                                     : scope == CN_ALL_NODES || scope == node->zone);
}

cornu_status cn_graph_anticipate(cn_graph *graph, size_t step, cn_scope scope)
{
    for (int i = 0; i < graph->count; i++) {
        cn_node *node = graph->nodes[i];
        if (!node->kind->anticipate || is_disabled(node) || !is_due(node, step, scope))
            continue;
        node->flow->node_at_work = node;
        CN_TRY(cn_node_settle(node, node->kind->anticipate(node, step)));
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

static cornu_status compute(cn_node *node, const cn_pass *pass)
{
    const double began = cn_seconds();
    cornu_status status = node->kind->run(node, pass);
    cn_device *device = node->flow->context->device;
    if (status == CORNU_OK && device && node->flow->is_preview && node->has_run)
        status = cn_device_finish(device, node->error);
    if (status != CORNU_ERROR_STOPPED &&
        (status != CORNU_OK || node->operation->rejection.message[0]))
        node->faltered_at = pass->time;
    cn_recall_conclude(node, pass, status);
    if (node->has_run && status != CORNU_ERROR_STOPPED) {
        node->seconds = cn_seconds() - began;
        node->computed++;
    }
    return status;
}

/* The parameter file tells what was learnt, also where the results come from the cache. */
static cornu_status recall(cn_node *node, const cn_pass *pass)
{
    if (!node->flow->is_preview)
        CN_TRY(cn_node_learn(node));
    return cn_recall_give(node, pass);
}

static cornu_status work(cn_node *node, const cn_pass *pass, bool needs_inputs)
{
    cn_node_forgive(node);
    CN_TRY(cn_flow_poll(node->flow));
    if (needs_inputs)
        CN_TRY(take_scalars(node));
    node->has_run = false;
    const cornu_status status =
        needs_inputs && !cn_recall_find(node, pass) ? compute(node, pass) : recall(node, pass);
    if (node->has_run && status != CORNU_ERROR_STOPPED) {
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

static bool follows_damage(const cn_node *node, const cn_pass *pass)
{
    for (int i = 0; node->flow->note.damage && i < node->wire_count; i++)
        if (cn_wire_is_direct(node, i) &&
            node->graph->nodes[node->wires[i].node]->skipped_at == pass->time)
            return true;
    return false;
}

/* The empty table of a rejected frame gives a command's file its header, and goes nowhere else. */
static bool takes_header(const cn_node *node)
{
    return node->flow->is_command && node->kind->take && node->kind != &cn_report_node &&
           cn_node_has_news(node, 0) && cn_node_source(node, 0)->datum.table;
}

/* A rejected frame leaves its table's wire empty. If it was the last, what has gathered the tables
 * before it must still give its result. */
static bool ends_after_rejection(const cn_node *node, const cn_pass *pass)
{
    const bool has_gathered = node->kind == &cn_report_node ||
                              (node->kind == &cn_operation_node && node->operation->state);
    return pass->is_flush && node->has_state && has_gathered && node->input_count > 0 &&
           !node->flow->is_preview && node->skipped_at == pass->step;
}

static cornu_status visit(cn_node *node, const cn_pass *pass)
{
    if (!is_disabled(node) && cn_recall_is_ready(node, pass)) {
        node->flow->node_at_work = node;
        CN_TRY(cn_node_settle(node, work(node, pass, false)));
    } else if (follows_damage(node, pass) && !takes_header(node)) {
        node->skipped_at = pass->time;
    } else if (!is_disabled(node)) {
        const int empty = empty_wire(
            node, node->kind->runs_always ? node->input_count : ends_after_rejection(node, pass));
        node->flow->node_at_work = node;
        if (empty >= 0)
            wait_for(node, empty);
        CN_TRY(cn_node_settle(node, empty < 0 && has_work(node, pass) ? work(node, pass, true)
                                                                      : CORNU_OK));
    }
    node->runs += node->has_lost_results;
    node->has_lost_results = false;
    node->time = pass->time;
    node->is_flushed = pass->is_flush;
    return CORNU_OK;
}

cornu_status cn_graph_run(cn_graph *graph, const cn_pass *pass, cn_scope scope)
{
    for (int i = 0; i < graph->count; i++) {
        cn_node *node = graph->nodes[graph->order[i]];
        if (is_due(node, pass->time, scope))
            CN_TRY(visit(node, pass));
    }
    return CORNU_OK;
}

cornu_status cn_node_stream(cn_node *node, int port, const cn_datum *piece)
{
    cornu_flow *flow = node->flow;
    if (flow->on_piece)
        return flow->on_piece(flow->progress_data, node, port, piece);
    for (cn_link link = {0}; cn_node_next_link(node, port, &link);) {
        flow->node_at_work = link.node;
        CN_TRY(cn_node_settle(link.node, link.node->kind->take(link.node, piece)));
    }
    flow->node_at_work = node;
    return CORNU_OK;
}

/* All files are written out before any is placed, so that a full disk spoils nothing. */
cornu_status cn_flow_conclude(cornu_flow *flow)
{
    for (int commits = 0; commits < 2; commits++) {
        if (commits && flow->monitor)
            CN_TRY(cn_monitor_begin_commit(flow->monitor, cn_context_error(flow->context)));
        for (cn_node *node = NULL; (node = cn_graph_next(flow->graph, node));) {
            if (!node->kind->conclude || is_disabled(node))
                continue;
            flow->node_at_work = node;
            CN_TRY(cn_node_settle(node, node->kind->conclude(node, commits)));
        }
    }
    return CORNU_OK;
}
