/* The bias of a linear template, and its steps with one visit to memory for each pass. */
#include "cnn/stages.clh"
#include "image/runs.h"

FUNCTION float add_neighbours(float sum, float decay, float x, item_id item,
                              GLOBAL const float *framed, cn_cell_grid cells,
                              const cn_cell_weights *weights, int radius, bool has_mismatch)
{
    const uint32_t key = cell_key(weights->seed, item.x, item.y);
    UNROLL
    for (int tap = 0; tap < 25; tap++) {
        const int dy = tap / 5 - 2, dx = tap % 5 - 2;
        sum = tap == 10 ? multiply_add(decay, x, sum) : sum;
        if (abs(dy) > radius || abs(dx) > radius)
            continue;
        const float weight = weights->of[tap];
        sum = multiply_add(has_mismatch ? mismatched(weight, weights->mismatch, key, tap) : weight,
                           (framed + framed_index(cells, dx, item.y + dy))[item.x], sum);
    }
    return sum;
}

/* dt (B * u + z); z is given times dt. */
ITEM_KERNEL void cnn_bias_3(item_id item, GLOBAL const float *inputs, cn_cell_grid cells,
                            cn_cell_weights control, float z, GLOBAL float *biases)
{
    biases[(size_t)item.y * cells.pitch + item.x] =
        add_neighbours(z, 0, 0, item, inputs, cells, &control, 1, false);
}

ITEM_KERNEL void cnn_bias_5(item_id item, GLOBAL const float *inputs, cn_cell_grid cells,
                            cn_cell_weights control, float z, GLOBAL float *biases)
{
    biases[(size_t)item.y * cells.pitch + item.x] =
        add_neighbours(z, 0, 0, item, inputs, cells, &control, 2, false);
}

ITEM_KERNEL void cnn_bias_mismatched(item_id item, GLOBAL const float *inputs, cn_cell_grid cells,
                                     cn_cell_weights control, float z, GLOBAL float *biases)
{
    const float own_z = mismatched(z, control.mismatch, cell_key(control.seed, item.x, item.y), 25);
    biases[(size_t)item.y * cells.pitch + item.x] =
        add_neighbours(own_z, 0, 0, item, inputs, cells, &control, 2, true);
}

FUNCTION void pass_cell(item_id item, GLOBAL const float *outputs, GLOBAL const float *biases,
                        cn_cell_grid cells, const cn_cell_rule *rule, cn_cell_stage stage,
                        GLOBAL float *starts, GLOBAL float *sums, GLOBAL float *states, int radius,
                        bool has_mismatch)
{
    const size_t cell = (size_t)item.y * cells.pitch + item.x;
    const float x = states[cell], bias = biases[cell], earlier = starts[cell];
    const float start = either(stage.is_first, x, earlier);
    const float term = add_neighbours(bias, decay_of(stage, rule), x, item, outputs, cells,
                                      &rule->feedback, radius, has_mismatch);
    float sum = sums[cell];
    states[cell] = take_stage(stage, rule, start, term, bias, &sum);
    starts[cell] = start;
    sums[cell] = sum;
}

ITEM_KERNEL void cnn_pass_3(item_id item, GLOBAL const float *outputs, GLOBAL const float *biases,
                            cn_cell_grid cells, cn_cell_rule rule, cn_cell_stage stage,
                            GLOBAL float *starts, GLOBAL float *sums, GLOBAL float *states)
{
    pass_cell(item, outputs, biases, cells, &rule, stage, starts, sums, states, 1, false);
}

ITEM_KERNEL void cnn_pass_5(item_id item, GLOBAL const float *outputs, GLOBAL const float *biases,
                            cn_cell_grid cells, cn_cell_rule rule, cn_cell_stage stage,
                            GLOBAL float *starts, GLOBAL float *sums, GLOBAL float *states)
{
    pass_cell(item, outputs, biases, cells, &rule, stage, starts, sums, states, 2, false);
}

ITEM_KERNEL void cnn_pass_mismatched(item_id item, GLOBAL const float *outputs,
                                     GLOBAL const float *biases, cn_cell_grid cells,
                                     cn_cell_rule rule, cn_cell_stage stage, GLOBAL float *starts,
                                     GLOBAL float *sums, GLOBAL float *states)
{
    pass_cell(item, outputs, biases, cells, &rule, stage, starts, sums, states, 2, true);
}

ITEM_KERNEL void cnn_find_restless(item_id item, GLOBAL const float *starts,
                                   GLOBAL const float *states, cn_cell_grid cells, float tolerance,
                                   uint32_t number, GLOBAL uint32_t *marks)
{
    const size_t first = (size_t)item.y * cells.pitch + (size_t)item.x * CN_RUN;
    int restless = 0;
    for (int i = 0; i < CN_RUN_LENGTH(cells.width - item.x * CN_RUN); i++)
        restless |= fabsf(states[first + i] - starts[first + i]) > tolerance;
    if (restless)
        atomic_max_u32(marks, number);
}

FUNCTION float lone_step(const cn_cell_rule *rule, bool is_rk4, float gain, float start, float bias)
{
    float x = start, sum = 0;
    if (!is_rk4) {
        const cn_cell_stage whole = CN_EULER_STAGE;
        return take_stage(whole, rule, x, lone_term(rule->keep, gain, x, bias), bias, &sum);
    }
    UNROLL
    for (int pass = 0; pass < 4; pass++) {
        const cn_cell_stage stage = CN_RK4_STAGE(pass);
        x = take_stage(stage, rule, start, lone_term(-rule->dt, gain, x, bias), bias, &sum);
    }
    return x;
}

/* Cells without feedback from their neighbours take all their steps at once. */
FUNCTION void run_alone(item_id item, GLOBAL const float *biases, cn_cell_grid cells,
                        const cn_cell_rule *rule, bool is_rk4, int steps, uint32_t number,
                        GLOBAL uint32_t *marks, GLOBAL float *states)
{
    const int column = item.x * CN_RUN, count = CN_RUN_LENGTH(cells.width - column);
    const size_t first = (size_t)item.y * cells.pitch + column;
    float x[CN_RUN], gain[CN_RUN];
    for (int i = 0; i < count; i++) {
        x[i] = states[first + i];
        gain[i] = mismatched(WEIGHT(rule->feedback, 0, 0), rule->feedback.mismatch,
                             cell_key(rule->feedback.seed, column + i, item.y), 12);
    }
    /* The bits of a positive float are in the same order as its values. */
    int change = 1;
    for (int step = 0; step < steps && change; step++) {
        change = 0;
        for (int i = 0; i < count; i++) {
            const float next = lone_step(rule, is_rk4, gain[i], x[i], biases[first + i]);
            change = max(change, (int)float_bits(fabsf(next - x[i])));
            x[i] = next;
        }
    }
    for (int i = 0; i < count; i++)
        states[first + i] = x[i];
    if (number && change > (int)float_bits(rule->tolerance))
        atomic_max_u32(marks, number);
}

ITEM_KERNEL void cnn_alone_euler(item_id item, GLOBAL const float *biases, cn_cell_grid cells,
                                 cn_cell_rule rule, int steps, uint32_t number,
                                 GLOBAL uint32_t *marks, GLOBAL float *states)
{
    run_alone(item, biases, cells, &rule, false, steps, number, marks, states);
}

ITEM_KERNEL void cnn_alone_rk4(item_id item, GLOBAL const float *biases, cn_cell_grid cells,
                               cn_cell_rule rule, int steps, uint32_t number,
                               GLOBAL uint32_t *marks, GLOBAL float *states)
{
    run_alone(item, biases, cells, &rule, true, steps, number, marks, states);
}
