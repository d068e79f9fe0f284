#include "cnn/network.h"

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
    for (int i = 0; i < CN_TEMPLATE_WEIGHTS; i++)
        weights.of[i] = (float)(matrix[i] * design->template.dt);
    return weights;
}

static cn_cell_rule rule_of(const cn_network_design *design)
{
    const double dt = design->template.dt;
    const float limit = design->has_16_bit_state ? STATE_16_LIMIT : FLT_MAX;
    return (cn_cell_rule){.feedback = weights_of(design, design->template.feedback, 0),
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

static size_t plane_bytes(cn_cell_grid cells, int frame)
{
    return (size_t)(cells.pitch + 2 * frame) * (size_t)(cells.height + 2 * frame) * sizeof(float);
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

cn_network cn_network_create(cn_arena *arena, const cn_network_design *design)
{
    cn_network network = {.design = *design,
                          .arena = arena,
                          .cells = cells_of(design),
                          .rule = rule_of(design),
                          .control = weights_of(design, design->template.control, 1),
                          .radius = cn_matrix_radius(design->template.feedback),
                          .stepping = CN_STEP_PLAINLY};
    if (!design->steps_plainly && network.radius == 0)
        network.stepping = CN_STEP_ALONE;
    else if (!design->steps_plainly && !design->is_rk4 && design->mismatch == 0)
        network.stepping = CN_STEP_TILES;

    const size_t bytes = plane_bytes(network.cells, 0);
    network.states = filled_buffer(arena, bytes, 0);
    network.spare = filled_buffer(arena, bytes, 0);
    network.biases = filled_buffer(arena, bytes, NAN_BITS);
    network.framed = filled_buffer(arena, plane_bytes(network.cells, CN_CELL_FRAME), 0);
    if (network.stepping == CN_STEP_PLAINLY)
        network.sums = filled_buffer(arena, bytes, 0);
    if (network.stepping == CN_STEP_TILES)
        cn_tiles_plan(&network);
    network.marks = filled_buffer(arena, mark_bytes(&network), 0);
    return network;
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
        cn_buffer_fill(device, plane, word, plane_bytes(cells, frame));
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
        cn_arena_reserve(network->arena, &network->floats, plane_bytes(cells, 0));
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

static cornu_status find_biases(cn_network *network, const cn_signal *input, cn_error *error)
{
    const cn_template *template = &network->design.template;
    const int radius = cn_matrix_radius(template->control);
    /* The frame and the plane always hold finite numbers, so weights of zero may meet stale ones.
     */
    if (radius > 0 || template->control[CN_TEMPLATE_CENTRE] != 0)
        CN_TRY(load(network, input, CN_CELL_FRAME, network->framed, error));
    if (radius > 0)
        fill_frame(network);
    (network->design.mismatch > 0 ? cn_launch_cnn_bias_mismatched
     : radius > 1                 ? cn_launch_cnn_bias_5
                  : cn_launch_cnn_bias_3)(network->arena->device, every_cell(network),
                                          network->framed, network->cells, network->control,
                                          (float)(template->z * template->dt), network->biases);
    return CORNU_OK;
}

cornu_status cn_network_begin(cn_network *network, const cn_network_inputs *inputs, cn_error *error)
{
    cn_device *device = network->arena->device;
    const cn_grid grid = every_cell(network);
    const cn_cell_rule *rule = &network->rule;
    const int pitch = network->cells.pitch;
    CN_TRY(find_biases(network, &inputs->input, error));
    if (inputs->bias.pixels) {
        CN_TRY(load(network, &inputs->bias, 0, network->spare, error));
        cn_launch_cnn_add_bias(device, grid, network->spare, pitch, rule->dt, network->biases);
    }
    if (inputs->mask.pixels) {
        CN_TRY(load(network, &inputs->mask, 0, network->spare, error));
        cn_launch_cnn_freeze(device, grid, network->spare, pitch, network->biases);
    }
    CN_TRY(load(network, &inputs->state, 0, network->states, error));
    if (rule->limit < FLT_MAX)
        cn_launch_cnn_restrain(device, grid, pitch, rule->limit, rule->rounder, network->states);
    if (network->design.watches)
        cn_buffer_fill(device, network->marks, 0, mark_bytes(network));
    network->visit.number = 0;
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

void cn_network_advance(cn_network *network, int steps)
{
    if (network->stepping == CN_STEP_TILES) {
        cn_tiles_advance(network, steps);
        return;
    }
    cn_device *device = network->arena->device;
    const cn_cell_grid cells = network->cells;
    const cn_grid runs = CN_RUN_GRID(device, cells.width, cells.height);
    const bool is_rk4 = network->design.is_rk4;
    const uint32_t number = network->visit.number += network->design.watches;
    if (network->stepping == CN_STEP_ALONE) {
        (is_rk4 ? cn_launch_cnn_alone_rk4
                : cn_launch_cnn_alone_euler)(device, runs, network->biases, cells, network->rule,
                                             steps, number, network->marks, network->states);
        return;
    }
    for (int step = 0; step < steps; step++)
        for (int pass = 0; pass < (is_rk4 ? 4 : 1); pass++)
            pass_plainly(network, is_rk4 ? (cn_cell_stage)CN_RK4_STAGE(pass)
                                         : (cn_cell_stage)CN_EULER_STAGE);
    if (number)
        cn_launch_cnn_find_restless(device, runs, network->spare, network->states, cells,
                                    network->rule.tolerance, number, network->marks);
}

cornu_status cn_network_is_settled(cn_network *network, bool *is_settled, cn_error *error)
{
    uint32_t last_restless = 0;
    CN_TRY(cn_buffer_read(network->arena->device, network->marks, 0, &last_restless,
                          sizeof last_restless, error));
    *is_settled = last_restless != network->visit.number;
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
    return network->stepping == CN_STEP_ALONE && cn_matrix_radius(design->template.control) == 0 &&
           !design->watches && !design->is_rk4 && design->mismatch == 0 && !inputs->bias.pixels &&
           !inputs->mask.pixels && is_plain(&inputs->input) && is_plain(&inputs->state) &&
           dtype != CORNU_UINT16;
}

void cn_network_run_pixelwise(const cn_network *network, const cn_network_inputs *inputs, int steps,
                              cornu_dtype dtype, cn_buffer *pixels)
{
    cn_device *device = network->arena->device;
    const cn_template *template = &network->design.template;
    const cn_signal *input = &inputs->input, *state = &inputs->state;
    const bool is_shared = state->pixels && state->pixels == input->pixels;
    cn_launch_cnn_pixelwise(
        device, CN_RUN_GRID(device, network->cells.width, network->cells.height), input->pixels,
        source_of(input), is_shared ? NULL : state->pixels,
        is_shared ? (cn_cell_source){CN_FROM_INPUT} : source_of(state), network->cells.width,
        network->control.of[CN_TEMPLATE_CENTRE], (float)(template->z * template->dt), network->rule,
        steps, dtype == CORNU_FLOAT32, pixels);
}

void cn_network_store_output(const cn_network *network, cornu_dtype dtype, cn_buffer *pixels)
{
    cn_device *device = network->arena->device;
    const cn_cell_grid cells = network->cells;
    if (dtype == CORNU_FLOAT32)
        cn_launch_cnn_store_floats(device, every_cell(network), network->states, cells, 1, 0,
                                   cells.width, pixels);
    else
        (dtype == CORNU_UINT8 ? cn_launch_cnn_store_8 : cn_launch_cnn_store_16)(
            device, every_cell(network), network->states, cells, pixels);
}

void cn_network_store_state(const cn_network *network, cn_buffer *floats)
{
    cn_launch_cnn_store_floats(network->arena->device, every_cell(network), network->states,
                               network->cells, FLT_MAX, 0, network->cells.width, floats);
}
