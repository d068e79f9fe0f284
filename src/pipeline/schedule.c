/* The least work that brings every node to a step. A node with state must see each step on the way,
 * and so must all that feed it, unless a cache has its results. The others go straight there. */
#include "pipeline/graph.h"

#include "core/arithmetic.h"
#include "pipeline/feed.h"
#include "pipeline/recall.h"

#include <stdlib.h>
#include <string.h>

#define NOT_NEEDED SIZE_MAX

size_t cn_flow_total(const cornu_flow *flow)
{
    const size_t longest = cn_graph_length(flow->graph), most = flow->most_steps;
    if (longest <= 1)
        return most ? most : 1;
    return most ? CN_MIN(most, longest) : longest;
}

static cn_pass goal_of(const cornu_flow *flow, size_t steps, bool ends)
{
    const size_t total = cn_flow_total(flow), step = CN_MIN(steps, total);
    const bool is_flush = step > 0 && (ends || step == total);
    return (cn_pass){step, step + is_flush, is_flush};
}

static bool has_overshot(const cn_node *node, const cn_pass *goal)
{
    if (node->is_flushed)
        return !goal->is_flush || node->time != goal->time;
    /* A stop took its results on the way to a later step. */
    if (node->has_lost_results && node->time == goal->time && node->time > 0)
        return true;
    return node->time > goal->step;
}

/* The node is to give its result of each step after `from`; it still holds that of its last. */
static void require(cn_node *node, size_t from, const cn_pass *goal)
{
    if (from >= node->needed_from)
        return;
    if (node->time > from + 1)
        cn_node_rewind(node);
    node->needed_from = node->goes_stepwise ? CN_MIN(from, node->time) : from;
    if (cn_recall_foresee(node, from + 1, goal))
        return;
    for (int i = 0; i < node->wire_count; i++)
        if (node->wires[i].node >= 0)
            require(node->graph->nodes[node->wires[i].node], node->needed_from, goal);
}

/* Rewinds what must be, and gives the time of the next pass; 0 if all nodes are there. */
static size_t plan(const cn_graph *graph, const cn_pass *goal)
{
    for (int i = 0; i < graph->count; i++) {
        graph->nodes[i]->needed_from = NOT_NEEDED;
        graph->nodes[i]->goes_stepwise = graph->nodes[i]->has_state;
        if (has_overshot(graph->nodes[i], goal) || cn_recall_falls_short(graph->nodes[i], goal))
            cn_node_rewind(graph->nodes[i]);
    }
    /* A delay also needs the step before, which a stop may have kept its source from. */
    for (int i = 0; i < graph->count; i++)
        if (cn_wire_is_delayed(graph->nodes[i], 0) && graph->nodes[i]->has_state)
            graph->nodes[graph->nodes[i]->wires[0].node]->goes_stepwise = true;
    for (int i = 0; i < graph->count; i++) {
        cn_node *node = graph->nodes[i];
        if (node->has_state && !node->is_faulty_as_built && !node->is_idle &&
            node->time < goal->time)
            require(node, node->time, goal);
    }
    size_t next = 0;
    for (int i = 0; i < graph->count; i++) {
        const cn_node *node = graph->nodes[i];
        const bool goes_stepwise = node->goes_stepwise && node->needed_from != NOT_NEEDED;
        const size_t own = goes_stepwise ? node->time + 1 : goal->time;
        if (node->time < goal->time && !node->is_idle && (next == 0 || own < next))
            next = own;
    }
    return next;
}

size_t cn_flow_frame_at(const cornu_flow *flow, size_t step)
{
    for (int i = 0; i < flow->graph->count; i++) {
        const cn_node *node = flow->graph->nodes[flow->graph->order[i]];
        const cn_feed *feed = node->kind == &cn_read_node ? node->outputs[0].outline.feed : NULL;
        if (feed && node->zone == CN_PARALLEL_NODES)
            return feed->first + (step - 1) * feed->stride;
    }
    return step - 1;
}

cn_progress cn_flow_progress(const cornu_flow *flow)
{
    cn_progress progress = flow->progress;
    const size_t total = cn_flow_total(flow);
    progress.total = total == CN_ENDLESS ? 0 : total;
    progress.done = flow->done;
    progress.skipped = json_array_size(flow->skipped);
    size_t dropped = 0;
    for (const cn_node *node = NULL; (node = cn_graph_next(flow->graph, node));) {
        progress.is_live |= node->is_live;
        progress.prints |=
            node->files_written.count > 0 && !strcmp(node->files_written.names[0], "-");
        if (node->is_live && node->outputs[0].outline.feed)
            dropped += cn_prefetch_dropped(node->outputs[0].outline.feed->prefetch);
    }
    progress.dropped = CN_MAX(progress.dropped, dropped);
    return progress;
}

static cornu_status count_skip(cornu_flow *flow, const cn_step_note *note)
{
    cn_error *error = cn_context_error(flow->context), notice;
    cn_error_set(&notice, "frame %zu skipped: %s", note->frame, note->damage);
    if (flow->monitor)
        cn_monitor_notify(flow->monitor, "%s", notice.message);
    else if (flow->on_warning)
        flow->on_warning(notice.message, flow->warning_data);
    json_t *entry =
        json_pack("{sI so}", "frame", (json_int_t)note->frame, "cause", cn_json_text(note->damage));
    return json_array_append_new(flow->skipped, entry) == 0 ? CORNU_OK : cn_out_of_memory(error);
}

cornu_status cn_flow_count_step(cornu_flow *flow, size_t step)
{
    const cn_step_note note = flow->note;
    flow->note = (cn_step_note){.frame = step};
    const cornu_status status = note.damage ? count_skip(flow, &note) : CORNU_OK;
    free(note.damage);
    flow->done = step;
    cn_progress *progress = &flow->progress;
    *progress = cn_flow_progress(flow);
    if (note.arrived_s >= 0) {
        progress->latest_s = cn_seconds();
        progress->first_s = progress->timed++ ? progress->first_s : progress->latest_s;
        const double latency_s = note.arrived_s > 0 ? progress->latest_s - note.arrived_s : 0;
        progress->latency_sum_s += latency_s;
        progress->longest_latency_s = CN_MAX(progress->longest_latency_s, latency_s);
    }
    if (flow->monitor)
        cn_monitor_set_progress(flow->monitor, progress);
    return status;
}

cornu_status cn_flow_begin_flush(cornu_flow *flow)
{
    flow->progress = cn_flow_progress(flow);
    if (flow->done == 0 || flow->progress.skipped < flow->done || flow->has_written)
        return CORNU_OK;
    flow->failure =
        cn_fail(&flow->failure_error, CORNU_ERROR_DATA, "every frame is damaged or unusable");
    *cn_context_error(flow->context) = flow->failure_error;
    return flow->failure;
}

/* What has come from a camera cannot be had again, so a live flow ends instead of failing. */
static cornu_status refuse_stretch(cornu_flow *flow, size_t step)
{
    cn_node *node = flow->is_preview ? NULL : cn_graph_find_stretch(flow->graph, step, true);
    if (!node)
        return CORNU_OK;
    if (!flow->progress.is_live)
        return cn_node_settle(node, CORNU_ERROR_DATA);
    flow->node_at_work = node;
    cn_node_warn(node, "one of its sources has ended, and so the flow ends");
    flow->most_steps = step - 1;
    return CORNU_OK;
}

cornu_status cn_flow_reach(cornu_flow *flow, size_t steps, bool ends)
{
    cn_graph *graph = flow->graph;
    /* A source may meet its end in any pass, and so move the goal. */
    for (;;) {
        const cn_pass goal = goal_of(flow, steps, ends);
        flow->goal_time = goal.time;
        const size_t time = plan(graph, &goal);
        if (time == 0) {
            const bool concludes = goal.is_flush && !flow->has_ended;
            flow->done = goal.step;
            flow->has_ended = goal.is_flush || ends;
            return concludes ? cn_flow_conclude(flow) : CORNU_OK;
        }
        flow->has_ended = false;
        const bool is_on_the_way = time < goal.time;
        const cn_pass pass = is_on_the_way ? (cn_pass){time, time, false} : goal;
        const cn_scope scope = is_on_the_way ? CN_NEEDED_NODES : CN_ALL_NODES;
        CN_TRY(pass.is_flush ? cn_flow_begin_flush(flow)
                             : cn_graph_anticipate(graph, pass.step, scope));
        if (!pass.is_flush && pass.step <= cn_flow_total(flow))
            CN_TRY(refuse_stretch(flow, pass.step));
        if (pass.step > cn_flow_total(flow))
            continue;
        CN_TRY(cn_graph_run(graph, &pass, scope));
        if (!pass.is_flush && !(flow->is_preview && is_on_the_way))
            CN_TRY(cn_flow_count_step(flow, pass.step));
    }
}
