#include "cnn/layers.h"

#include "cnn/layers.cl.h"
#include "core/arithmetic.h"

#include <limits.h>
#include <stdlib.h>

cornu_status cn_layers_wire(cn_network *network, cn_error *error)
{
    const cn_template *template = &network->design.template;
    const bool has_mismatch = network->design.mismatch > 0;
    const size_t count = (size_t)cn_wiring_of(template, has_mismatch, NULL).coupling_count + 1;
    cn_coupling *couplings = calloc(count, sizeof *couplings);
    if (!couplings)
        return cn_out_of_memory(error);
    network->wiring = cn_wiring_of(template, has_mismatch, couplings);
    network->couplings = cn_arena_upload(network->arena, couplings, count * sizeof *couplings);
    free(couplings);
    return CORNU_OK;
}

static cn_grid runs_of(const cn_network *network, int frame)
{
    return CN_RUN_GRID(network->arena->device, network->cells.width,
                       network->cells.height + 2 * frame);
}

void cn_layers_take_input(const cn_network *network, bool is_previous)
{
    cn_device *device = network->arena->device;
    const cn_wiring *wiring = &network->wiring;
    const size_t bytes = cn_plane_bytes(network->cells, 0);
    cn_launch_cnn_publish(
        device, runs_of(network, CN_CELL_FRAME), network->spare, network->cells, 0, false, false,
        wiring->signals[wiring->signal_count - 1].first + is_previous, network->framed);
    if (!is_previous && wiring->stack.input_plane >= 0)
        cn_buffer_copy(device, network->biases, (size_t)wiring->stack.count * bytes, network->spare,
                       0, bytes);
}

void cn_layers_find_biases(const cn_network *network)
{
    const cn_wiring *wiring = &network->wiring;
    for (int i = 0; i < wiring->stack.count; i++)
        cn_launch_cnn_layer_bias(
            network->arena->device, runs_of(network, 0), network->framed, network->couplings,
            wiring->biases[i].first, wiring->biases[i].end, network->cells, i, network->steps,
            wiring->stack.layers[i].rate, wiring->biases[i].z, network->control.mismatch,
            network->control.seed, network->map, network->has_map, network->biases);
}

int cn_layers_steps_of_biases(const cn_network *network)
{
    const cn_template *template = &network->design.template;
    int steps = INT_MAX;
    for (int i = 0; i < template->term_count; i++) {
        const int left = cn_delay_steps(template, &template->terms[i]) - network->steps;
        if (left > 0 && cn_term_is_static(&template->terms[i]))
            steps = CN_MIN(steps, left);
    }
    return steps;
}

void cn_layers_step(const cn_network *network, int step)
{
    cn_device *device = network->arena->device;
    const cn_wiring *wiring = &network->wiring;
    const bool is_rk4 = network->design.is_rk4;
    for (int pass = 0; pass < (is_rk4 ? 4 : 1); pass++) {
        const cn_cell_stage stage =
            is_rk4 ? (cn_cell_stage)CN_RK4_STAGE(pass) : (cn_cell_stage)CN_EULER_STAGE;
        for (const cn_wired_signal *each = wiring->signals; each->planes > 0; each++)
            cn_launch_cnn_publish(device, runs_of(network, CN_CELL_FRAME), network->states,
                                  network->cells, each->signal.layer,
                                  each->signal.kind == CN_SIGNAL_OUTPUT, wiring->stack.is_binary,
                                  each->first + step % each->planes, network->framed);
        for (int i = 0; i < wiring->stack.count; i++)
            cn_launch_cnn_layer_pass(device, runs_of(network, 0), network->framed,
                                     network->couplings, network->biases, network->cells,
                                     network->rule, wiring->stack.layers[i], i, stage, step,
                                     network->spare, network->sums, network->states);
    }
}

const cn_buffer *cn_layers_result(const cn_network *network, bool takes_sign)
{
    const cn_cell_grid cells = network->cells;
    if (!network->result)
        return network->states;
    cn_launch_cnn_take_layer(network->arena->device, (cn_grid){.x = cells.width, .y = cells.height},
                             network->states, cells, network->design.template.output_layer,
                             takes_sign, network->result);
    return network->result;
}
