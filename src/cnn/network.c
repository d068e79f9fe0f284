#include "cnn/network.h"

#include "cnn/layers.h"
#include "cnn/plain.cl.h"
#include "cnn/signals.cl.h"
#include "cnn/tiles.h"
#include "core/arithmetic.h"
#include "core/random.h"
#include "device/simd.h"
#include "image/convert.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* The 16-bit state of Soos et al. (2009): 2048 levels to a unit, from -8 to 8. */
#define STATE_16_LIMIT 8.0f
#define STATE_16_ROUNDER (0x1.8p23f / 2048)
#define NAN_BITS 0x7fc00000u

static cn_cell_weights weights_of(const cn_network_design *design, const double *matrix, int stream)
{
    cn_cell_weights weights = {.mismatch = (float)design->mismatch,
                               .seed = (uint32_t)cn_random_bits(design->seed, (uint64_t)stream)};
    for (int i = 0; i < 25; i++)
        weights.of[i] =
            (float)(matrix[CN_TEMPLATE_CENTRE + (i / 5 - 2) * CN_TEMPLATE_SIDE + i % 5 - 2] *
                    design->template.dt);
    return weights;
}

static cn_cell_rule rule_of(const cn_network_design *design)
{
    const double dt = design->template.dt;
    const float limit = design->has_16_bit_state ? STATE_16_LIMIT : FLT_MAX;
    return (cn_cell_rule){.feedback = weights_of(design, design->template.layers[0].feedback, 0),
                          .dt = (float)dt,
                          .keep = (float)(1 - dt),
                          .limit = design->full_signal_range ? 1 : limit,
                          .rounder = design->has_16_bit_state ? STATE_16_ROUNDER : 0,
                          .tolerance = (float)(design->tolerance * dt)};
}

static cn_cell_grid cells_of(const cn_network_design *design)
{
    static const int boundaries[] = {[CN_BOUNDARY_FIXED] = CN_FIXED_CELLS,
                                     [CN_BOUNDARY_ZERO_FLUX] = CN_ZERO_FLUX_CELLS,
                                     [CN_BOUNDARY_PERIODIC] = CN_PERIODIC_CELLS};
    const cn_boundary boundary = design->template.boundary;
    return (cn_cell_grid){design->width, design->height, CN_ROUND_UP(design->width, CN_MAX_LANES),
                          boundaries[boundary.kind],
                          boundary.kind == CN_BOUNDARY_FIXED ? (float)boundary.value : 0};
}

static size_t mark_bytes(const cn_network *network)
{
    return (size_t)(1 + 3 * network->visit.tiles_x * network->visit.tiles_y) * sizeof(uint32_t);
}

static cn_buffer *filled_buffer(cn_arena *arena, size_t bytes, uint32_t word)
{
    cn_buffer *buffer = cn_arena_buffer(arena, bytes);
    cn_buffer_fill(arena->device, buffer, word, bytes);
    return buffer;
}

static bool has_linear_steps(const cn_template *template)
{
    bool is_linear = template->layer_count == 1 && !template->is_binary &&
                     cn_layer_tau(template->layers) == 1 &&
                     cn_matrix_radius(template->layers->feedback) <= 2;
    for (int i = 0; i < template->term_count; i++)
        is_linear &= cn_term_is_static(&template->terms[i]) && template->terms[i].delay == 0;
    return is_linear;
}

static cn_stepping choose_stepping(cn_network *network)
{
    const cn_network_design *design = &network->design;
    if (design->steps_plainly)
        return CN_STEP_PLAINLY;
    if (network->is_linear && network->radius == 0)
        return CN_STEP_ALONE;
    const bool allows_tiles =
        !design->is_rk4 && design->mismatch == 0 && network->wiring.step_delay == 0;
    return allows_tiles && cn_tiles_plan(network) ? CN_STEP_TILES : CN_STEP_PLAINLY;
}

cornu_status cn_network_create(cn_arena *arena, const cn_network_design *design,
                               cn_network *network, cn_error *error)
{
    const cn_template *template = &design->template;
    *network = (cn_network){.design = *design,
                            .arena = arena,
                            .cells = cells_of(design),
                            .rule = rule_of(design),
                            .control = weights_of(design, template->layers->control, 1),
                            .radius = cn_matrix_radius(template->layers->feedback),
                            .is_linear = has_linear_steps(template),
                            .wiring.framed_planes = 1};
    if (!network->is_linear || template->term_count > 0 ||
        cn_matrix_radius(template->layers->control) > 2)
        CN_TRY(cn_layers_wire(network, error));
    network->stepping = choose_stepping(network);

    const size_t plane = cn_plane_bytes(network->cells, 0);
    const size_t bytes = (size_t) template->layer_count * plane;
    const bool holds_input = network->couplings && network->wiring.stack.input_plane >= 0;
    network->states = filled_buffer(arena, bytes, 0);
    network->spare = filled_buffer(arena, bytes, 0);
    network->biases =
        filled_buffer(arena, bytes + holds_input * plane, network->is_linear ? NAN_BITS : 0);
    network->framed = filled_buffer(
        arena,
        (size_t)network->wiring.framed_planes * cn_plane_bytes(network->cells, CN_CELL_FRAME), 0);
    if (network->stepping == CN_STEP_PLAINLY && (network->is_linear || design->is_rk4))
        network->sums = filled_buffer(arena, bytes, 0);
    if (network->couplings)
        network->map = filled_buffer(arena, plane, 0);
    if (template->output_layer > 0 || template->is_binary)
        network->result = filled_buffer(arena, plane, 0);
    network->marks = filled_buffer(arena, mark_bytes(network), 0);
    return cn_device_status(arena->device, error);
}

static cn_grid every_cell(const cn_network *network)
{
    return (cn_grid){.x = network->cells.width, .y = network->cells.height};
}

static cn_cell_source source_of(const cn_signal *signal)
{
    const float white = (float)signal->white;
    const int kind = signal->format.dtype == CORNU_UINT8 ? CN_FROM_BYTES : CN_FROM_FLOATS;
    return (cn_cell_source){signal->pixels ? kind : CN_FROM_CONSTANT, (float)signal->constant,
                            white, white > 0 ? nextafterf(1 / white, 2) : 0};
}

static cornu_status load(cn_network *network, const cn_signal *signal, int frame, cn_buffer *plane,
                         cn_error *error)
{
    cn_device *device = network->arena->device;
    const cn_cell_grid cells = network->cells;
    if (!signal->pixels) {
        const float constant = (float)signal->constant;
        uint32_t word = 0;
        memcpy(&word, &constant, sizeof word);
        cn_buffer_fill(device, plane, word, cn_plane_bytes(cells, frame));
        return CORNU_OK;
    }
    const int pitch = cells.pitch + 2 * frame, first = frame * pitch + frame;
    const float white = source_of(signal).white, per_level = source_of(signal).per_level;
    const bool is_grey = signal->format.channels == 1;
    if (is_grey && signal->format.dtype == CORNU_UINT8) {
        cn_launch_cnn_load_8(device, every_cell(network), signal->pixels, cells.width, white,
                             per_level, first, pitch, plane);
        return CORNU_OK;
    }
    const cn_buffer *floats = signal->pixels;
    if (!is_grey || signal->format.dtype != CORNU_FLOAT32) {
        cn_arena_reserve(network->arena, &network->floats, cn_plane_bytes(cells, 0));
        CN_TRY(cn_convert_to_float(device, signal->pixels, signal->format, network->floats, error));
        floats = network->floats;
    }
    cn_launch_cnn_load_floats(device, every_cell(network), floats, cells.width, white, per_level,
                              first, pitch, plane);
    return CORNU_OK;
}

static void fill_frame(const cn_network *network)
{
    const cn_cell_grid cells = network->cells;
    const cn_grid ring = {.x = cells.width + 2 * CN_CELL_FRAME + cells.height,
                          .y = 2 * CN_CELL_FRAME};
    cn_launch_cnn_fill_frame(network->arena->device, ring, cells, network->framed);
}

/* Adds the bias map times `gain` to a plane, and freezes the cells of the mask there. */
static cornu_status add_maps(cn_network *network, const cn_network_inputs *inputs, float gain,
                             cn_buffer *plane, cn_error *error)
{
    cn_device *device = network->arena->device;
    const int pitch = network->cells.pitch;
    if (inputs->bias.pixels) {
        CN_TRY(load(network, &inputs->bias, 0, network->spare, error));
        cn_launch_cnn_add_bias(device, every_cell(network), network->spare, pitch, gain, plane);
    }
    if (inputs->mask.pixels) {
        CN_TRY(load(network, &inputs->mask, 0, network->spare, error));
        cn_launch_cnn_freeze(device, every_cell(network), network->spare, pitch, plane);
    }
    return CORNU_OK;
}

static cornu_status find_linear_biases(cn_network *network, const cn_network_inputs *inputs,
                                       cn_error *error)
{
    const cn_template_layer *layer = network->design.template.layers;
    const int radius = cn_matrix_radius(layer->control);
    /* The frame and the plane always hold finite numbers, so weights of zero may meet stale ones.
     */
    if (!cn_matrix_is_zero(layer->control))
        CN_TRY(load(network, &inputs->input, CN_CELL_FRAME, network->framed, error));
    if (radius > 0)
        fill_frame(network);
    (network->design.mismatch > 0 ? cn_launch_cnn_bias_mismatched
     : radius > 1                 ? cn_launch_cnn_bias_5
                                  : cn_launch_cnn_bias_3)(
        network->arena->device, every_cell(network), network->framed, network->cells,
        network->control, (float)(layer->z * network->design.template.dt), network->biases);
    return add_maps(network, inputs, network->rule.dt, network->biases, error);
}

static cornu_status find_coupled_biases(cn_network *network, const cn_network_inputs *inputs,
                                        cn_error *error)
{
    CN_TRY(load(network, &inputs->input, 0, network->spare, error));
    cn_layers_take_input(network, false);
    if (cn_template_needs_previous(&network->design.template)) {
        CN_TRY(load(network, &inputs->previous, 0, network->spare, error));
        cn_layers_take_input(network, true);
    }
    network->has_map = inputs->bias.pixels || inputs->mask.pixels;
    if (network->has_map)
        cn_buffer_fill(network->arena->device, network->map, 0, cn_plane_bytes(network->cells, 0));
    CN_TRY(add_maps(network, inputs, 1, network->map, error));
    cn_layers_find_biases(network);
    return CORNU_OK;
}

/* Afterwards no tile rests until it has been quiet again. */
static void clear_marks(cn_network *network)
{
    if (network->design.watches)
        cn_buffer_fill(network->arena->device, network->marks, 0, mark_bytes(network));
    network->visit.number = 0;
}

static cn_cell_grid all_layers(const cn_network *network)
{
    cn_cell_grid cells = network->cells;
    cells.height *= network->design.template.layer_count;
    return cells;
}

cornu_status cn_network_begin(cn_network *network, const cn_network_inputs *inputs, cn_error *error)
{
    cn_device *device = network->arena->device;
    const cn_cell_rule *rule = &network->rule;
    const cn_cell_grid cells = all_layers(network);
    const size_t bytes = cn_plane_bytes(network->cells, 0);
    network->steps = 0;
    CN_TRY((network->couplings ? find_coupled_biases : find_linear_biases)(network, inputs, error));
    CN_TRY(load(network, &inputs->states[0], 0, network->states, error));
    for (int i = 1; i < network->design.template.layer_count; i++) {
        CN_TRY(load(network, &inputs->states[i], 0, network->spare, error));
        cn_buffer_copy(device, network->states, (size_t)i * bytes, network->spare, 0, bytes);
    }
    if (rule->limit < FLT_MAX)
        cn_launch_cnn_restrain(device, (cn_grid){.x = cells.width, .y = cells.height}, cells.pitch,
                               rule->limit, rule->rounder, network->states);
    clear_marks(network);
    return cn_device_status(device, error);
}

static void pass_plainly(const cn_network *network, cn_cell_stage stage)
{
    cn_device *device = network->arena->device;
    const int pitch = network->cells.pitch + 2 * CN_CELL_FRAME;
    cn_launch_cnn_store_floats(device, every_cell(network), network->states, network->cells, 1,
                               CN_CELL_FRAME * (pitch + 1), pitch, network->framed);
    fill_frame(network);
    (network->design.mismatch > 0 ? cn_launch_cnn_pass_mismatched
     : network->radius > 1        ? cn_launch_cnn_pass_5
                                  : cn_launch_cnn_pass_3)(
        device, every_cell(network), network->framed, network->biases, network->cells,
        network->rule, stage, network->spare, network->sums, network->states);
}

static void step_plainly(cn_network *network, int steps)
{
    cn_device *device = network->arena->device;
    const cn_cell_grid cells = all_layers(network);
    const bool is_rk4 = network->design.is_rk4;
    for (int step = 0; step < steps; step++) {
        if (!network->is_linear)
            cn_layers_step(network, network->steps + step);
        for (int pass = 0; network->is_linear && pass < (is_rk4 ? 4 : 1); pass++)
            pass_plainly(network, is_rk4 ? (cn_cell_stage)CN_RK4_STAGE(pass)
                                         : (cn_cell_stage)CN_EULER_STAGE);
        /* Each step is a visit, and those count that a delay can still bring back. */
        network->visit.number += network->design.watches;
        if (network->design.watches && step >= steps - 1 - network->wiring.step_delay)
            cn_launch_cnn_find_restless(device, CN_RUN_GRID(device, cells.width, cells.height),
                                        network->spare, network->states, cells,
                                        network->rule.tolerance, network->visit.number,
                                        network->marks);
    }
}

static void step_alone(cn_network *network, int steps)
{
    cn_device *device = network->arena->device;
    const cn_cell_grid cells = network->cells;
    network->visit.number += network->design.watches;
    (network->design.is_rk4 ? cn_launch_cnn_alone_rk4 : cn_launch_cnn_alone_euler)(
        device, CN_RUN_GRID(device, cells.width, cells.height), network->biases, cells,
        network->rule, steps, network->visit.number, network->marks, network->states);
}

void cn_network_advance(cn_network *network, int steps)
{
    while (steps > 0) {
        const int until_change = cn_layers_steps_of_biases(network);
        const int count = CN_MIN(steps, until_change);
        (network->stepping == CN_STEP_TILES   ? cn_tiles_advance
         : network->stepping == CN_STEP_ALONE ? step_alone
                                              : step_plainly)(network, count);
        network->steps += count;
        steps -= count;
        if (count == until_change) {
            cn_layers_find_biases(network);
            clear_marks(network);
        }
    }
}

cornu_status cn_network_is_settled(cn_network *network, bool *is_settled, cn_error *error)
{
    uint32_t last_restless = 0;
    CN_TRY(cn_buffer_read(network->arena->device, network->marks, 0, &last_restless,
                          sizeof last_restless, error));
    *is_settled = network->steps > network->wiring.bias_delay &&
                  network->visit.number - last_restless > (uint32_t)network->wiring.step_delay;
    return CORNU_OK;
}

static bool is_plain(const cn_signal *signal)
{
    const cn_image_format format = signal->format;
    return !signal->pixels ||
           (format.channels == 1 && (format.dtype == CORNU_UINT8 || format.dtype == CORNU_FLOAT32));
}

bool cn_network_is_pixelwise(const cn_network *network, const cn_network_inputs *inputs,
                             cornu_dtype dtype)
{
    const cn_network_design *design = &network->design;
    return network->stepping == CN_STEP_ALONE && !network->couplings &&
           cn_matrix_radius(design->template.layers->control) == 0 && !design->watches &&
           !design->is_rk4 && design->mismatch == 0 && !inputs->bias.pixels &&
           !inputs->mask.pixels && is_plain(&inputs->input) && is_plain(inputs->states) &&
           dtype != CORNU_UINT16;
}

void cn_network_run_pixelwise(const cn_network *network, const cn_network_inputs *inputs, int steps,
                              cornu_dtype dtype, cn_buffer *pixels)
{
    cn_device *device = network->arena->device;
    const cn_template *template = &network->design.template;
    const cn_signal *input = &inputs->input, *state = inputs->states;
    const bool is_shared = state->pixels && state->pixels == input->pixels;
    cn_launch_cnn_pixelwise(
        device, CN_RUN_GRID(device, network->cells.width, network->cells.height), input->pixels,
        source_of(input), is_shared ? NULL : state->pixels,
        is_shared ? (cn_cell_source){CN_FROM_INPUT} : source_of(state), network->cells.width,
        network->control.of[CN_COUNT(network->control.of) / 2],
        (float)(template->layers->z * template->dt), network->rule, steps, dtype == CORNU_FLOAT32,
        pixels);
}

void cn_network_store_output(const cn_network *network, cornu_dtype dtype, cn_buffer *pixels)
{
    cn_device *device = network->arena->device;
    const cn_cell_grid cells = network->cells;
    const cn_buffer *states = cn_layers_result(network, network->design.template.is_binary);
    if (dtype == CORNU_FLOAT32)
        cn_launch_cnn_store_floats(device, every_cell(network), states, cells, 1, 0, cells.width,
                                   pixels);
    else
        (dtype == CORNU_UINT8 ? cn_launch_cnn_store_8 : cn_launch_cnn_store_16)(
            device, every_cell(network), states, cells, pixels);
}

void cn_network_store_state(const cn_network *network, cn_buffer *floats)
{
    cn_launch_cnn_store_floats(network->arena->device, every_cell(network),
                               cn_layers_result(network, false), network->cells, FLT_MAX, 0,
                               network->cells.width, floats);
}
