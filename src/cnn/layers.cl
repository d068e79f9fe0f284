/* Any template, with one visit to memory for each pass. Layers lie one below the other. */
#include "cnn/couplings.clh"
#include "cnn/stages.clh"
#include "image/runs.h"

FUNCTION size_t framed_plane(cn_cell_grid cells, int plane)
{
    return (size_t)plane * (cells.height + 2 * CN_CELL_FRAME) * (cells.pitch + 2 * CN_CELL_FRAME);
}

FUNCTION float signal_of(float x, int is_output, int is_binary)
{
    return is_output ? cell_output(x, is_binary) : x;
}

/* Copies x or y of a layer into a framed plane. Item y counts the frame's rows too. */
ITEM_KERNEL void cnn_publish(item_id item, GLOBAL const float *states, cn_cell_grid cells,
                             int layer, int is_output, int is_binary, int plane,
                             GLOBAL float *framed)
{
    const int column = item.x * CN_RUN, count = CN_RUN_LENGTH(cells.width - column);
    const int y = item.y - CN_CELL_FRAME, row = cell_for(y, cells.height, cells.boundary);
    const bool is_fixed = cells.boundary == CN_FIXED_CELLS;
    GLOBAL const float *x = states + ((size_t)layer * cells.height + row) * cells.pitch;
    GLOBAL float *target = framed + framed_plane(cells, plane) + framed_index(cells, 0, y);
    if (is_fixed && y != row)
        for (int i = column; i < column + count; i++)
            target[i] = cells.outside;
    else if (is_output && !is_binary)
        for (int i = column; i < column + count; i++)
            target[i] = saturate_at(x[i], 1);
    else
        for (int i = column; i < column + count; i++)
            target[i] = signal_of(x[i], is_output, true);
    for (int depth = -CN_CELL_FRAME; depth < CN_CELL_FRAME && column == 0; depth++) {
        const int place = depth < 0 ? depth : cells.width + depth;
        const float inner = x[cell_for(place, cells.width, cells.boundary)];
        target[place] = is_fixed ? cells.outside : signal_of(inner, is_output, is_binary);
    }
}

/* The plane that holds a signal as it was `delay` steps before `step`. */
FUNCTION int plane_at(int first, int planes, int delay, int step)
{
    return first + (planes == 0 ? step < delay : planes == 1 ? 0 : max(step - delay, 0) % planes);
}

FUNCTION void add_tap(const cn_coupling *link, int kind, float weight,
                      GLOBAL const float *neighbours, GLOBAL const float *centres, int count,
                      float *sums)
{
    for (int i = 0; i < count; i++)
        sums[i] = multiply_add(
            weight, tap_value(link, kind, neighbours[i], centre_part(link, kind, centres[i])),
            sums[i]);
}

FUNCTION void add_couplings(item_id item, GLOBAL const float *framed,
                            GLOBAL const cn_coupling *couplings, int first, int end,
                            cn_cell_grid cells, int step, float mismatch, uint32_t seed,
                            float *sums)
{
    const int column = item.x * CN_RUN, count = CN_RUN_LENGTH(cells.width - column);
    for (int k = first; k < end; k++) {
        const cn_coupling link = couplings[k];
        const int source = plane_at(link.source, link.source_planes, link.delay, step);
        const int centre = plane_at(link.centre, link.centre_planes, link.delay, step);
        GLOBAL const float *centres =
            framed + framed_plane(cells, centre) + framed_index(cells, column, item.y);
        for (int tap = 0; tap < 9; tap++) {
            const float weight = couplings[k].weights[tap];
            const int dx = tap_column(link.shape, tap), dy = tap_row(link.shape, link.row, tap);
            if (weight == 0)
                continue;
            GLOBAL const float *neighbours = framed + framed_plane(cells, source) +
                                             framed_index(cells, column + dx, item.y + dy);
            if (mismatch > 0)
                for (int i = 0; i < count; i++) {
                    const float own =
                        mismatched(weight, mismatch, cell_key(seed, column + i, item.y),
                                   64 * link.term + 7 * dy + dx + 24);
                    add_tap(&link, link.kind, own, neighbours + i, centres + i, 1, sums + i);
                }
            else if (link.kind == CN_LINEAR)
                add_tap(&link, CN_LINEAR, weight, neighbours, centres, count, sums);
            else if (link.kind == CN_RAMP)
                add_tap(&link, CN_RAMP, weight, neighbours, centres, count, sums);
            else if (link.kind == CN_PRODUCT)
                add_tap(&link, CN_PRODUCT, weight, neighbours, centres, count, sums);
            else
                add_tap(&link, CN_EVEN_PRODUCT, weight, neighbours, centres, count, sums);
        }
    }
}

/* The bias of a layer: z, the couplings that read u alone, and the map, which is NaN in frozen
 * cells. z is given times the rate. */
ITEM_KERNEL void cnn_layer_bias(item_id item, GLOBAL const float *framed,
                                GLOBAL const cn_coupling *couplings, int first, int end,
                                cn_cell_grid cells, int layer, int step, float rate, float z,
                                float mismatch, uint32_t seed, GLOBAL const float *map, int has_map,
                                GLOBAL float *biases)
{
    const int column = item.x * CN_RUN, count = CN_RUN_LENGTH(cells.width - column);
    const size_t cell = (size_t)item.y * cells.pitch + column;
    float sums[CN_RUN];
    for (int i = 0; i < count; i++)
        sums[i] = mismatched(z, mismatch, cell_key(seed, column + i, item.y), 64 * layer + 49);
    add_couplings(item, framed, couplings, first, end, cells, step, mismatch, seed, sums);
    for (int i = 0; i < count && has_map; i++)
        sums[i] = multiply_add(rate, map[cell + i], sums[i]);
    for (int i = 0; i < count; i++)
        biases[(size_t)layer * cells.height * cells.pitch + cell + i] = sums[i];
}

/* One pass over a layer. Euler's method leaves `sums` alone. */
ITEM_KERNEL void cnn_layer_pass(item_id item, GLOBAL const float *framed,
                                GLOBAL const cn_coupling *couplings, GLOBAL const float *biases,
                                cn_cell_grid cells, cn_cell_rule given_rule, cn_cell_layer layer,
                                int index, cn_cell_stage stage, int step, GLOBAL float *starts,
                                GLOBAL float *sums, GLOBAL float *states)
{
    const int column = item.x * CN_RUN, count = CN_RUN_LENGTH(cells.width - column);
    const size_t first = ((size_t)index * cells.height + item.y) * cells.pitch + column;
    const cn_cell_rule rule = given_rule;
    const bool is_euler = stage.is_first && stage.is_last;
    const float decay = is_euler ? layer.keep : -layer.rate;
    float terms[CN_RUN];
    for (int i = 0; i < count; i++)
        terms[i] = lone_term(decay, layer.gain, states[first + i], biases[first + i]);
    add_couplings(item, framed, couplings, layer.first, layer.end, cells, step,
                  rule.feedback.mismatch, rule.feedback.seed, terms);
    for (int i = 0; i < count && stage.is_first; i++)
        starts[first + i] = states[first + i];
    for (int i = 0; i < count && is_euler; i++) {
        const cn_cell_stage whole = CN_EULER_STAGE;
        float sum = 0;
        states[first + i] =
            take_stage(whole, &rule, states[first + i], terms[i], biases[first + i], &sum);
    }
    for (int i = 0; i < count && !is_euler; i++) {
        float sum = sums[first + i];
        states[first + i] =
            take_stage(stage, &rule, starts[first + i], terms[i], biases[first + i], &sum);
        sums[first + i] = sum;
    }
}

/* A layer's x, or its binary y, as a plane of its own. */
ITEM_KERNEL void cnn_take_layer(item_id item, GLOBAL const float *states, cn_cell_grid cells,
                                int layer, int takes_sign, GLOBAL float *plane)
{
    const size_t cell = (size_t)item.y * cells.pitch + item.x;
    plane[cell] =
        signal_of(states[(size_t)layer * cells.height * cells.pitch + cell], takes_sign, true);
}
