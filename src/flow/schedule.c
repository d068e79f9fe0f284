/* The least work that brings every node to a step. A node with state must see each step on the way,
 * and so must all that feed it. The others go straight there. */
#include "flow/flow.h"

#include "core/arithmetic.h"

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
static void require(cn_node *node, size_t from)
{
    if (from >= node->needed_from)
        return;
    if (node->time > from + 1)
        cn_node_rewind(node);
    node->needed_from = node->goes_stepwise ? CN_MIN(from, node->time) : from;
    for (int i = 0; i < node->wire_count; i++)
        if (node->wires[i].node >= 0)
            require(node->graph->nodes[node->wires[i].node], node->needed_from);
}

/* Rewinds what must be, and gives the time of the next pass; 0 if all nodes are there. */
static size_t plan(const cn_graph *graph, const cn_pass *goal)
{
    for (int i = 0; i < graph->count; i++) {
        graph->nodes[i]->needed_from = NOT_NEEDED;
        graph->nodes[i]->goes_stepwise = graph->nodes[i]->has_state;
        if (has_overshot(graph->nodes[i], goal))
            cn_node_rewind(graph->nodes[i]);
    }
    /* A delay also needs the step before, which a stop may have kept its source from. */
    for (int i = 0; i < graph->count; i++)
        if (cn_wire_is_delayed(graph->nodes[i], 0) && graph->nodes[i]->has_state)
            graph->nodes[graph->nodes[i]->wires[0].node]->goes_stepwise = true;
    for (int i = 0; i < graph->count; i++) {
        cn_node *node = graph->nodes[i];
        if (node->has_state && !node->is_faulty_as_built && node->time < goal->time)
            require(node, node->time);
    }
    size_t next = 0;
    for (int i = 0; i < graph->count; i++) {
        const cn_node *node = graph->nodes[i];
        const bool goes_stepwise = node->goes_stepwise && node->needed_from != NOT_NEEDED;
        const size_t own = goes_stepwise ? node->time + 1 : goal->time;
        if (node->time < goal->time && (next == 0 || own < next))
            next = own;
    }
    return next;
}

static void count_step(cornu_flow *flow, size_t step)
{
    flow->done = step;
    flow->latest_step_s = cn_seconds();
    if (step == 1)
        flow->first_step_s = flow->latest_step_s;
}

cornu_status cn_flow_reach(cornu_flow *flow, size_t steps, bool ends)
{
    cn_graph *graph = flow->graph;
    /* A source may meet its end in any pass, and so move the goal. */
    for (;;) {
        const cn_pass goal = goal_of(flow, steps, ends);
        const size_t time = plan(graph, &goal);
        if (time == 0) {
            const bool concludes = goal.is_flush && !flow->has_ended;
            flow->done = goal.step;
            flow->has_ended = goal.is_flush || ends;
            return concludes ? cn_graph_conclude(graph) : CORNU_OK;
        }
        flow->has_ended = false;
        const bool is_on_the_way = time < goal.time;
        const cn_pass pass = is_on_the_way ? (cn_pass){time, time, false} : goal;
        if (!pass.is_flush)
            CN_TRY(cn_graph_anticipate(graph, pass.step, is_on_the_way));
        if (pass.step > cn_flow_total(flow))
            continue;
        CN_TRY(cn_graph_run(graph, &pass, is_on_the_way));
        if (!pass.is_flush && !(flow->is_preview && is_on_the_way))
            count_step(flow, pass.step);
    }
}
