/* Many Euler steps of any template without delays, for one visit to memory. A group holds the
 * states and biases of a tile in registers, and the planes that cells read in local memory. VARIANT
 * is the most layers. */
#include "cnn/tile_couplings.clh"

#define CAPACITIES 1, 2, 4, 8
VARIANTS(CAPACITIES)

#ifdef ON_GPU

typedef struct patch {
    float x[VARIANT][ROWS][4], bias[VARIANT][ROWS][4];
    int column, row; /* of the first cell in the image */
} patch;

FUNCTION void decay(cn_cell_layer layer, float bias[ROWS][4], float x[ROWS][4])
{
    if (layer.gain != 0) {
        UNROLL
        for (int i = 0; i < 4 * ROWS; i++)
            x[i / 4][i % 4] =
                lone_term(layer.keep, layer.gain, x[i / 4][i % 4], bias[i / 4][i % 4]);
    } else {
        UNROLL
        for (int i = 0; i < 4 * ROWS; i++)
            x[i / 4][i % 4] = fmaf(layer.keep, x[i / 4][i % 4], bias[i / 4][i % 4]);
    }
}

FUNCTION void restrain_rows(const cn_cell_rule *rule, float old[ROWS][4], float bias[ROWS][4],
                            float x[ROWS][4])
{
    UNROLL
    for (int i = 0; i < 4 * ROWS; i++)
        x[i / 4][i % 4] = is_frozen(bias[i / 4][i % 4])
                              ? old[i / 4][i % 4]
                              : restrain(x[i / 4][i % 4], rule->limit, rule->rounder);
}

FUNCTION void publish(float x[ROWS][4], cn_cell_layer layer, bool is_binary, LOCAL float4 *planes)
{
    if (layer.state_plane >= 0) {
        UNROLL
        for (int row = 0; row < ROWS; row++)
            (planes + own_index(layer.state_plane))[row * ACROSS] = packed(x[row]);
    }
    if (layer.output_plane >= 0 && !is_binary) {
        UNROLL
        for (int row = 0; row < ROWS; row++)
            (planes + own_index(layer.output_plane))[row * ACROSS] = outputs_of(x[row]);
    } else if (layer.output_plane >= 0) {
        UNROLL
        for (int row = 0; row < ROWS; row++)
            (planes + own_index(layer.output_plane))[row * ACROSS] =
                make_float4(cell_output(x[row][0], true), cell_output(x[row][1], true),
                            cell_output(x[row][2], true), cell_output(x[row][3], true));
    }
}

/* Puts the boundary around the image, in a tile whose first cell is (left, top). */
FUNCTION void fill_frames(LOCAL float *planes, const cn_cell_stack *stack, cn_cell_grid cells,
                          int left, int top)
{
    for (int i = LOCAL_ID; i < 2 * stack->reach * (WIDTH + HEIGHT); i += ITEMS) {
        const int depth = i / (WIDTH + HEIGHT) - stack->reach, along = i % (WIDTH + HEIGHT);
        const bool is_row = along < WIDTH;
        const int x = is_row ? left + along : depth < 0 ? depth : cells.width + depth;
        const int y = !is_row ? top + along - WIDTH : depth < 0 ? depth : cells.height + depth;
        const int inner_x = min(max(x, 0), cells.width - 1);
        const int inner_y = min(max(y, 0), cells.height - 1);
        if (x < left || x >= left + WIDTH || y < top || y >= top + HEIGHT ||
            (!is_row && y != inner_y))
            continue;
        for (int plane = 0; plane < stack->planes; plane++) {
            LOCAL float *values = planes + plane * 4 * PLANE;
            values[(y - top) * WIDTH + x - left] =
                cells.boundary == CN_FIXED_CELLS ? cells.outside
                                                 : values[(inner_y - top) * WIDTH + inner_x - left];
        }
    }
}

FUNCTION size_t row_start(cn_cell_grid cells, int layer, int row)
{
    return ((size_t)layer * cells.height + row) * cells.pitch;
}

FUNCTION void load_rows(const patch *own, GLOBAL const float *stacked, cn_cell_grid cells,
                        int layer, float values[ROWS][4])
{
    if (cells.boundary != CN_PERIODIC_CELLS) {
        const int column = min(max(own->column, 0), cells.pitch - 4);
        UNROLL
        for (int row = 0; row < ROWS; row++) {
            const int inside = min(max(own->row + row, 0), cells.height - 1);
            unpack(*(GLOBAL const float4 *)(stacked + row_start(cells, layer, inside) + column),
                   values[row]);
        }
        return;
    }
    const int column = cell_for(own->column, cells.width, CN_PERIODIC_CELLS);
    int image_row = cell_for(own->row, cells.height, CN_PERIODIC_CELLS);
    UNROLL
    for (int row = 0; row < ROWS; row++) {
        int at = column;
        UNROLL
        for (int i = 0; i < 4; i++) {
            values[row][i] = stacked[row_start(cells, layer, image_row) + at];
            at = at + 1 == cells.width ? 0 : at + 1;
        }
        image_row = image_row + 1 == cells.height ? 0 : image_row + 1;
    }
}

#if SHUFFLES && VARIANT <= 2

/* No registers are spare for the old states, but those of frozen cells are still in memory. */
FUNCTION void step_layers(patch *own, const cn_cell_stack *stack, GLOBAL const float *states,
                          GLOBAL const cn_coupling *couplings, LOCAL const float4 *planes,
                          cn_cell_grid cells, const cn_cell_rule *rule, bool is_restrained)
{
    UNROLL
    for (int i = 0; i < VARIANT; i++) {
        decay(stack->layers[i], own->bias[i], own->x[i]);
        add_couplings(couplings, stack->layers[i].first, stack->layers[i].end, planes, own->x[i]);
        if (is_restrained && i < stack->count) {
            float first[ROWS][4];
            load_rows(own, states, cells, i, first);
            restrain_rows(rule, first, own->bias[i], own->x[i]);
        }
    }
}

#else

FUNCTION void copy_if(bool is_wanted, float source[ROWS][4], float target[ROWS][4])
{
    UNROLL
    for (int i = 0; i < 4 * ROWS; i++)
        target[i / 4][i % 4] = is_wanted ? source[i / 4][i % 4] : target[i / 4][i % 4];
}

/* One copy of the code serves all layers. Registers cannot be indexed, so each is tried. */
FUNCTION void step_layers(patch *own, const cn_cell_stack *stack, GLOBAL const float *states,
                          GLOBAL const cn_coupling *couplings, LOCAL const float4 *planes,
                          cn_cell_grid cells, const cn_cell_rule *rule, bool is_restrained)
{
    for (int turn = 0; turn < (VARIANT == 1 ? 1 : stack->count); turn++) {
        float old[ROWS][4] = {{0}}, bias[ROWS][4] = {{0}}, x[ROWS][4] = {{0}};
        cn_cell_layer layer = stack->layers[0];
        UNROLL
        for (int i = 0; i < VARIANT; i++) {
            if (i == turn)
                layer = stack->layers[i];
            copy_if(i == turn, own->x[i], old);
            copy_if(i == turn, own->bias[i], bias);
        }
        copy_if(true, old, x);
        decay(layer, bias, x);
        add_couplings(couplings, layer.first, layer.end, planes, x);
        if (is_restrained)
            restrain_rows(rule, old, bias, x);
        UNROLL
        for (int i = 0; i < VARIANT; i++)
            copy_if(i == turn, x, own->x[i]);
    }
}

#endif

/* Stores the cells that are no halo. With `compares`, gives how far any is from what it replaces.
 */
FUNCTION float store_patch(const patch *own, cn_cell_grid cells, cn_cell_visit visit, int layers,
                           int left, int top, bool compares, GLOBAL float *next)
{
    float change = 0;
    if (own->column < left || own->column >= min(left + visit.tile_width, cells.width))
        return change;
    UNROLL
    for (int i = 0; i < VARIANT * ROWS; i++) {
        const int layer = i / ROWS, row = own->row + i % ROWS;
        if (layer >= layers || row < top || row >= min(top + visit.tile_height, cells.height))
            continue;
        GLOBAL float4 *place = (GLOBAL float4 *)(next + row_start(cells, layer, row) + own->column);
        if (compares) {
            float old[4];
            unpack(*place, old);
            UNROLL
            for (int j = 0; j < 4; j++)
                if (own->column + j < cells.width)
                    change = fmaxf(fabsf(own->x[layer][i % ROWS][j] - old[j]), change);
        }
        *place = packed(own->x[layer][i % ROWS]);
    }
    return change;
}

/* Asks for the tile that will follow on this multiprocessor, so that memory works during the steps.
 */
FUNCTION void prefetch_tile(GLOBAL const float *states, GLOBAL const float *biases,
                            cn_cell_grid cells, cn_cell_visit visit, int layers, int tile)
{
#ifdef ON_CUDA
    const int tile_y = tile / visit.tiles_x, tile_x = tile - tile_y * visit.tiles_x;
    for (int i = LOCAL_ID; i < layers * HEIGHT * (WIDTH / 32); i += ITEMS) {
        const int row = tile_y * visit.tile_height - visit.halo_y + i / (WIDTH / 32) % HEIGHT;
        const int column = tile_x * visit.tile_width + 32 * (i % (WIDTH / 32));
        const size_t at = row_start(cells, i / (WIDTH / 32 * HEIGHT), row) + column;
        if (row >= 0 && row < cells.height && column < cells.width) {
            __asm__ volatile("prefetch.global.L2 [%0];" ::"l"(states + at));
            __asm__ volatile("prefetch.global.L2 [%0];" ::"l"(biases + at));
        }
    }
#endif
}

/* The layers lie one below the other in `states` and `biases`, and u follows the biases. `ahead`
 * is how many tiles run at once, or 0 to fetch none early. */
GROUP_KERNEL_RESIDENT(ITEMS, RESIDENT)
void cnn_layer_tiles(GLOBAL const float *states, GLOBAL const float *biases,
                     GLOBAL const cn_coupling *couplings, cn_cell_grid cells,
                     cn_cell_stack given_stack, cn_cell_rule given_rule, cn_cell_visit visit,
                     int ahead, GLOBAL uint32_t *marks, GLOBAL float *next)
{
    LOCAL_POOL(float4, planes, CN_PORTABLE_TILE_CELLS / 4);
    const cn_cell_stack stack = given_stack;
    const cn_cell_rule rule = given_rule;
    const int tile_y = GROUP_X / visit.tiles_x, tile_x = GROUP_X - tile_y * visit.tiles_x;
    if (tile_can_rest(marks, cells, visit, tile_x, tile_y))
        return;
    const int left = tile_x * visit.tile_width, top = tile_y * visit.tile_height;
    const int first_x = left - visit.halo_x, first_y = top - visit.halo_y;
    const bool meets_edge = cells.boundary != CN_PERIODIC_CELLS &&
                            (first_x < 0 || first_y < 0 || first_x + WIDTH > cells.width ||
                             first_y + HEIGHT > cells.height);
    patch own = {0};
    own.column = first_x + 4 * (LOCAL_ID % ACROSS);
    own.row = first_y + LOCAL_ID / ACROSS * ROWS;
    if (stack.input_plane >= 0) {
        load_rows(&own, biases, cells, stack.count, own.x[0]);
        UNROLL
        for (int row = 0; row < ROWS; row++)
            (planes + own_index(stack.input_plane))[row * ACROSS] = packed(own.x[0][row]);
    }
    UNROLL
    for (int i = 0; i < VARIANT; i++)
        if (i == 0 || i < stack.count) {
            load_rows(&own, states, cells, i, own.x[i]);
            load_rows(&own, biases, cells, i, own.bias[i]);
        }
    if (ahead)
        prefetch_tile(states, biases, cells, visit, stack.count, GROUP_X + ahead);

    for (int step = 0; step < visit.steps; step++) {
        if (visit.number && step == visit.steps - 1)
            store_patch(&own, cells, visit, stack.count, left, top, false, next);
        UNROLL
        for (int i = 0; i < VARIANT; i++)
            publish(own.x[i], stack.layers[i], stack.is_binary, planes);
        BARRIER();
        if (meets_edge)
            fill_frames((LOCAL float *)planes, &stack, cells, first_x, first_y);
        if (meets_edge || !SHUFFLES)
            BARRIER();
        step_layers(&own, &stack, states, couplings, planes, cells, &rule, visit.is_restrained);
        BARRIER();
    }
    const float change =
        store_patch(&own, cells, visit, stack.count, left, top, visit.number, next);
    leave_band_marks(marks, visit, tile_x, tile_y, change, rule.tolerance);
}

#endif
