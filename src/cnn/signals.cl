/* Between pixels and the planes of the network. `white` is the grey level of white, or 0 where
 * pixels are cell values already. A plane's first cell is at `first`. */
#include "cnn/cells.clh"
#include "image/runs.h"

/* `per_level` is rounded up, so that black and white come to exactly 1 and -1. */
FUNCTION float value_of_grey(float grey, float white, float per_level)
{
    return saturate_at((white - 2 * grey) * per_level, 1);
}

ITEM_KERNEL void cnn_load_8(item_id item, GLOBAL const uint8_t *pixels, int width, float white,
                            float per_level, int first, int pitch, GLOBAL float *plane)
{
    plane[first + (size_t)item.y * pitch + item.x] =
        value_of_grey(pixels[(size_t)item.y * width + item.x], white, per_level);
}

/* NaN becomes 0, so that it cannot spread. */
FUNCTION float value_of_float(float pixel, float white, float per_level)
{
    const float value = white > 0 ? value_of_grey(pixel, white, per_level) : pixel;
    return pixel == pixel ? saturate_at(value, 1e6f) : 0;
}

ITEM_KERNEL void cnn_load_floats(item_id item, GLOBAL const float *pixels, int width, float white,
                                 float per_level, int first, int pitch, GLOBAL float *plane)
{
    plane[first + (size_t)item.y * pitch + item.x] =
        value_of_float(pixels[(size_t)item.y * width + item.x], white, per_level);
}

/* Item x is a place along the edge, and y one of the frame's rows or columns. */
ITEM_KERNEL void cnn_fill_frame(item_id item, cn_cell_grid cells, GLOBAL float *framed)
{
    const int across = cells.width + 2 * CN_CELL_FRAME;
    const bool is_row = item.x < across;
    const int depth = item.y - CN_CELL_FRAME;
    const int x = is_row ? item.x - CN_CELL_FRAME : depth < 0 ? depth : cells.width + depth;
    const int y = !is_row ? item.x - across : depth < 0 ? depth : cells.height + depth;
    const size_t inside = framed_index(cells, cell_for(x, cells.width, cells.boundary),
                                       cell_for(y, cells.height, cells.boundary));
    framed[framed_index(cells, x, y)] =
        cells.boundary == CN_FIXED_CELLS ? cells.outside : framed[inside];
}

ITEM_KERNEL void cnn_add_bias(item_id item, GLOBAL const float *map, int pitch, float dt,
                              GLOBAL float *biases)
{
    const size_t cell = (size_t)item.y * pitch + item.x;
    biases[cell] = multiply_add(dt, map[cell], biases[cell]);
}

ITEM_KERNEL void cnn_freeze(item_id item, GLOBAL const float *mask, int pitch, GLOBAL float *biases)
{
    const size_t cell = (size_t)item.y * pitch + item.x;
    biases[cell] = mask[cell] > 0 ? float_from_bits(0x7fc00000u) : biases[cell];
}

ITEM_KERNEL void cnn_restrain(item_id item, int pitch, float limit, float rounder,
                              GLOBAL float *states)
{
    const size_t cell = (size_t)item.y * pitch + item.x;
    states[cell] = restrain(states[cell], limit, rounder);
}

FUNCTION int grey_of_state(float x, float white)
{
    return (int)((1 - saturate_at(x, 1)) * (white / 2) + 0.5f);
}

ITEM_KERNEL void cnn_store_8(item_id item, GLOBAL const float *states, cn_cell_grid cells,
                             GLOBAL uint8_t *pixels)
{
    pixels[(size_t)item.y * cells.width + item.x] =
        (uint8_t)grey_of_state(states[(size_t)item.y * cells.pitch + item.x], 255);
}

ITEM_KERNEL void cnn_store_16(item_id item, GLOBAL const float *states, cn_cell_grid cells,
                              GLOBAL uint16_t *pixels)
{
    pixels[(size_t)item.y * cells.width + item.x] =
        (uint16_t)grey_of_state(states[(size_t)item.y * cells.pitch + item.x], 65535);
}

ITEM_KERNEL void cnn_store_floats(item_id item, GLOBAL const float *states, cn_cell_grid cells,
                                  float limit, int first, int pitch, GLOBAL float *plane)
{
    plane[first + (size_t)item.y * pitch + item.x] =
        saturate_at(states[(size_t)item.y * cells.pitch + item.x], limit);
}

FUNCTION void load_run(cn_cell_source source, GLOBAL const uint8_t *pixels, size_t first, int count,
                       float *values)
{
    if (source.kind == CN_FROM_BYTES)
        for (int i = 0; i < count; i++)
            values[i] = value_of_grey(pixels[first + i], source.white, source.per_level);
    else if (source.kind == CN_FROM_FLOATS)
        for (int i = 0; i < count; i++)
            values[i] = value_of_float(((GLOBAL const float *)pixels)[first + i], source.white,
                                       source.per_level);
    else
        for (int i = 0; i < count; i++)
            values[i] = source.value;
}

/* From pixels to pixels, for thresholds, logic and sums: the same bits as loading, finding the
 * bias, stepping and storing, in one launch. `control` and `z` are given times dt. */
ITEM_KERNEL void cnn_pixelwise(item_id item, GLOBAL const uint8_t *input,
                               cn_cell_source input_source, GLOBAL const uint8_t *state,
                               cn_cell_source state_source, int width, float control, float z,
                               cn_cell_rule rule, int steps, int gives_floats,
                               GLOBAL uint8_t *output)
{
    const int count = CN_RUN_LENGTH(width - item.x * CN_RUN);
    const size_t first = (size_t)item.y * width + (size_t)item.x * CN_RUN;
    float bias[CN_RUN], x[CN_RUN];
    load_run(input_source, input, first, count, bias);
    load_run(state_source, state, first, count, x);
    for (int i = 0; i < count; i++) {
        x[i] =
            restrain(state_source.kind == CN_FROM_INPUT ? bias[i] : x[i], rule.limit, rule.rounder);
        bias[i] = multiply_add(control, bias[i], z);
    }
    int has_moved = 1;
    for (int step = 0; step < steps && has_moved; step++) {
        has_moved = 0;
        for (int i = 0; i < count; i++) {
            const float term = lone_term(rule.keep, WEIGHT(rule.feedback, 0, 0), x[i], bias[i]);
            const float next = restrain(term, rule.limit, rule.rounder);
            has_moved |= next != x[i];
            x[i] = next;
        }
    }
    if (gives_floats)
        for (int i = 0; i < count; i++)
            ((GLOBAL float *)output)[first + i] = saturate_at(x[i], 1);
    else
        for (int i = 0; i < count; i++)
            output[first + i] = (uint8_t)grey_of_state(x[i], 255);
}
