#include "cnn/strips.h"

#include "cnn/gpu_strips.cl.h"
#include "core/arithmetic.h"

#include <string.h>

/* Each form gives its variant, or 0 if the network does not have it. */
static int linear_form(const cn_network *network, cn_strip_rule *rule)
{
    for (int tap = 0; tap < 9; tap++)
        rule->weights[tap] = network->rule.feedback.of[(1 + tap / 3) * 5 + 1 + tap % 3];
    rule->keep[0] = network->rule.keep;
    return network->radius == 1 ? CN_LINEAR_STRIPS : 0;
}

static int nonlinear_form(const cn_wiring *wiring, cn_strip_rule *rule)
{
    const cn_cell_layer *layer = wiring->stack.layers;
    const cn_coupling *link = wiring->leading[0];
    if (layer->end - layer->first != 1 || (link->shape != CN_RING && link->shape != CN_CROSS) ||
        link->source != link->centre || link->centre_share == 0)
        return 0;
    *rule = (cn_strip_rule){
        .keep = {layer->keep}, .gain = layer->gain, .slope = link->slope, .offset = link->offset};
    memcpy(rule->weights, link->weights, sizeof link->weights);
    if (link->kind == CN_RAMP && link->source == layer->output_plane)
        return CN_RAMP_STRIPS;
    return link->kind == CN_EVEN_PRODUCT && link->source == layer->state_plane ? CN_FLOW_STRIPS : 0;
}

/* A layer may read the other's cell, and then its own neighbours. */
static int pair_form(const cn_wiring *wiring, cn_strip_rule *rule)
{
    const cn_cell_layer *layers = wiring->stack.layers;
    for (int i = 0; i < 2; i++) {
        const cn_coupling *link = wiring->leading[i];
        int left = layers[i].end - layers[i].first;
        if (left > 0 && link->kind == CN_LINEAR && link->shape == CN_CENTRE &&
            link->source == layers[1 - i].output_plane)
            rule->cross[i] = link++->weights[4], left--;
        if (left > 0 && link->kind == CN_LINEAR && link->shape == CN_SQUARE &&
            link->source == layers[i].output_plane)
            memcpy(rule->weights + 9 * i, link->weights, sizeof link->weights), left--;
        if (left > 0 || layers[i].gain != 0)
            return 0;
        rule->keep[i] = layers[i].keep;
    }
    return CN_PAIR_STRIPS;
}

static int form_of(const cn_network *network, cn_strip_rule *rule)
{
    const cn_wiring *wiring = &network->wiring;
    if (network->is_linear)
        return linear_form(network, rule);
    if (wiring->stack.is_binary || wiring->stack.count > 2 || wiring->spread == 0)
        return 0;
    return (wiring->stack.count == 1 ? nonlinear_form : pair_form)(wiring, rule);
}

/* Strips never rest, and pay only where each can walk a long way. */
void cn_strips_plan(cn_network *network)
{
    enum { LEAST_ROWS_PER_STEP = 4 };
    const cn_device_info *info = &network->arena->device->info;
    const cn_network_design *design = &network->design;
    const cn_cell_grid cells = network->cells;
    const int variant = form_of(network, &network->strips.rule), steps = CN_STRIP_STEPS(variant);
    if (!variant || info->kind == CN_CPU || design->watches || network->visit.is_restrained ||
        cells.boundary == CN_PERIODIC_CELLS)
        return;
    const bool has_shuffles =
        info->kind == CN_CUDA || (info->is_gpu && strstr(info->name, "NVIDIA"));
    const int across = CN_DIVIDE_UP(cells.width, CN_STRIP_WIDTH(variant));
    const int pieces = CN_MAX(info->compute_units * CN_STRIPS_PER_UNIT / across, 1);
    const int rows = CN_DIVIDE_UP(cells.height + 2 * steps, pieces);
    network->strips.variant = variant;
    network->strips.rows = design->strip_rows ? design->strip_rows : rows;
    if (design->strip_rows || (has_shuffles && rows >= LEAST_ROWS_PER_STEP * steps))
        network->strips.steps = steps;
}

void cn_strips_visit(const cn_network *network)
{
    const cn_cell_grid cells = network->cells;
    const int variant = network->strips.variant, rows = network->strips.rows;
    const cn_grid grid = {.x = CN_DIVIDE_UP(cells.width, CN_STRIP_WIDTH(variant)),
                          .y = CN_DIVIDE_UP(cells.height + network->strips.steps / 2, rows),
                          .group_size = 32};
    cn_launch_cnn_strips(network->arena->device, grid, variant, network->states, network->biases,
                         cells, network->strips.rule, rows, network->spare);
}
