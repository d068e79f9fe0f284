#include "pipeline/division.h"

#include "core/arithmetic.h"
#include "pipeline/feed.h"
#include "pipeline/graph.h"

#include <stdlib.h>

static bool spans_frames(cn_split split)
{
    return split.period > 1 || split.overlap > 0;
}

bool cn_division_has_windows(const cn_division *division)
{
    return spans_frames(division->split);
}

static void obstruct(cn_division *division, const char *cause)
{
    if (division->is_possible)
        cn_error_set(&division->obstacle, "%s", cause);
    division->is_possible = false;
}

/* What follows a window holds its last result between two, so it is left to the serial zone. */
static cn_scope zone_of_inputs(const cn_node *node, const bool *spans)
{
    cn_scope zone = CN_CONSTANT_NODES;
    for (int i = 0; i < node->wire_count; i++) {
        if (!cn_wire_is_direct(node, i))
            continue;
        const int from = node->wires[i].node;
        const cn_scope own = spans[from] ? CN_SERIAL_NODES : node->graph->nodes[from]->zone;
        zone = CN_MAX(zone, own);
    }
    return zone;
}

/* `cause` is set only for an operation. */
static bool can_split(cn_node *node, cn_split *split, cn_error *cause)
{
    if (node->kind != &cn_operation_node)
        return false;
    cn_error_set(cause, "%s takes every frame in turn", node->type);
    for (int i = 1; i < node->wire_count; i++) {
        const cn_port *source = cn_node_source(node, i);
        if (source && (i < node->input_count
                           ? node->graph->nodes[node->wires[i].node]->zone != CN_CONSTANT_NODES
                           : !source->outline.constant))
            return false;
    }
    if (!node->descriptor->split)
        return false;
    const cornu_status status = node->descriptor->split(&node->operation->step, split);
    if (status != CORNU_OK)
        *cause = *node->error;
    return status == CORNU_OK;
}

static void add_source(cn_division *division, const cn_node *node, size_t total)
{
    const cn_sequence *sequence = &node->outputs[0].outline.feed->sequence;
    const size_t *shape = sequence->model->shape;
    if (node->length < total || (division->step_bytes > 0 && (node->is_live || division->is_live)))
        obstruct(division, "its sources end at different steps");
    division->step_bytes += cn_sequence_frame_bytes(sequence);
    division->pixels = CN_MAX(division->pixels, shape[CORNU_HEIGHT] * shape[CORNU_WIDTH]);
    division->is_live |= node->is_live;
    division->is_supplied |= sequence->supply.fetch != NULL;
}

static void find_zones(cn_division *division, const cornu_flow *flow, bool *spans)
{
    const size_t total = cn_flow_total(flow);
    cn_error cause = {"no operation works frame by frame"};
    bool has_work = false;
    for (int i = 0; i < flow->graph->count; i++) {
        cn_node *node = flow->graph->nodes[flow->graph->order[i]];
        cn_split split = {1, 0};
        node->zone = zone_of_inputs(node, spans);
        if (node->kind == &cn_read_node && (node->follows_steps || total == 1)) {
            node->zone = CN_PARALLEL_NODES;
            add_source(division, node, total);
        } else if (node->has_state || node->files_written.count > 0) {
            const bool splits = node->zone == CN_PARALLEL_NODES && can_split(node, &split, &cause);
            node->zone = splits ? CN_PARALLEL_NODES : CN_SERIAL_NODES;
        } else if (node->follows_steps || node->length > 1) {
            node->zone = CN_MAX(node->zone, CN_PARALLEL_NODES);
        }
        if (node->zone == CN_SERIAL_NODES &&
            (node->follows_steps || node->kind == &cn_background_node))
            obstruct(division, "its frames come from a node that takes every step in turn");
        if (node->zone != CN_PARALLEL_NODES)
            continue;
        has_work |= node->kind == &cn_operation_node || node->inside;
        spans[node->index] = spans_frames(split);
        division->split.period = cn_common_multiple(division->split.period, split.period);
        division->split.overlap = CN_MAX(division->split.overlap, split.overlap);
    }
    division->split.overlap = CN_ROUND_UP(division->split.overlap, division->split.period);
    if (!has_work || division->step_bytes == 0)
        obstruct(division, cause.message);
    if (division->is_live && cn_division_has_windows(division))
        obstruct(division, "a live source's windows take every frame in turn");
}

static bool find_crossing(cn_division *division, const cn_node *node, int port, cn_crossing *found)
{
    bool crosses = false;
    *found = (cn_crossing){.node = node->index, .port = port, .stays_on_host = true};
    for (cn_link link = {0}; cn_node_next_link(node, port, &link);) {
        if (link.node->zone != CN_SERIAL_NODES)
            continue;
        crosses = true;
        found->is_kept |=
            link.node->kind != &cn_report_node || link.input == 0 || cn_link_takes_pieces(link);
        found->stays_on_host &= link.node->kind->works_on_host;
    }
    if (node->zone == CN_CONSTANT_NODES)
        division->needs_constants |= found->is_kept;
    if (node->zone != CN_PARALLEL_NODES || !crosses)
        return false;
    division->returns_images |=
        node->outputs[port].outline.type == CN_IMAGE && !found->stays_on_host;
    cn_format(found->name, sizeof found->name, "%s.%s", node->name,
              node->descriptor->outputs[port].name);
    return true;
}

cornu_status cn_division_find(cn_division *division, cornu_flow *flow)
{
    const cn_graph *graph = flow->graph;
    size_t ports = 1;
    for (int i = 0; i < graph->count; i++)
        ports += (size_t)graph->nodes[i]->output_count;
    *division = (cn_division){
        .is_possible = true, .split = {1, 0}, .crossings = calloc(ports, sizeof(cn_crossing))};
    bool *spans = calloc((size_t)graph->count + 1, sizeof *spans);
    const bool has_memory = spans && division->crossings;
    if (has_memory)
        find_zones(division, flow, spans);
    free(spans);
    if (!has_memory)
        return cn_out_of_memory(cn_context_error(flow->context));
    for (int i = 0; i < graph->count; i++) {
        division->has_report |= graph->nodes[i]->kind == &cn_report_node;
        for (int port = 0; port < graph->nodes[i]->output_count; port++)
            if (find_crossing(division, graph->nodes[i], port,
                              &division->crossings[division->crossing_count]))
                division->crossing_count++;
    }
    return CORNU_OK;
}

void cn_flow_stream_pieces(const cornu_flow *flow, bool is_divided)
{
    for (int i = 0; i < flow->graph->count; i++) {
        cn_node *node = flow->graph->nodes[i];
        if (node->kind != &cn_operation_node || (is_divided && node->zone == CN_CONSTANT_NODES))
            continue;
        for (int port = 0; port < node->output_count; port++) {
            node->outputs[port].streams = true;
            for (cn_link link = {0}; cn_node_next_link(node, port, &link);)
                node->outputs[port].streams &= cn_link_takes_pieces(link);
        }
    }
}
