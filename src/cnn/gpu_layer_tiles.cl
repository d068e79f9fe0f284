/* Many Euler steps of any template without delays, for one visit to memory. A group holds the states
 * and biases of a tile in registers, and the planes that cells read in local memory. VARIANT is the
 * most layers. */
#include "cnn/bands.clh"
#include "cnn/couplings.clh"

#define CAPACITIES 1, 2, 4, 8
VARIANTS(CAPACITIES)

#ifdef ON_GPU

#ifdef ON_CUDA
#define IS_CUDA 1
#else
#define IS_CUDA 0
#endif

#ifndef WIDTH
#define WIDTH CN_LAYER_TILE_WIDTH(VARIANT, IS_CUDA)
#define HEIGHT CN_LAYER_TILE_HEIGHT(VARIANT, IS_CUDA)
#define ITEMS CN_LAYER_TILE_ITEMS(VARIANT, IS_CUDA)
#define RESIDENT (VARIANT == 1 ? 2 : 1)
#endif
#define ACROSS (WIDTH / 4)
#define ROWS (HEIGHT * ACROSS / ITEMS)
#define PLANE (HEIGHT * ACROSS)

typedef struct patch {
    float x[VARIANT][ROWS][4], bias[VARIANT][ROWS][4];
    int column, row; /* of the first cell in the image */
} patch;

/* Where a row of the patch is in a plane. What lies off the tile matters only to the halo. */
FUNCTION int index_of(int row)
{
    return min(max(LOCAL_ID / ACROSS * ROWS + row, 0), HEIGHT - 1) * ACROSS + LOCAL_ID % ACROSS;
}

FUNCTION int own_index(int row)
{
    return (LOCAL_ID / ACROSS * ROWS + row) * ACROSS + LOCAL_ID % ACROSS;
}

/* The patch's four cells are values 4 to 7. */
FUNCTION void read_row(LOCAL const float4 *plane, int index, int shape, float *values)
{
    unpack(plane[index], values + 4);
    if (shape == CN_ROW) {
        unpack(plane[max(index - 1, 0)], values);
        unpack(plane[min(index + 1, PLANE - 1)], values + 8);
    } else if (shape != CN_CENTRE) {
#if SHUFFLES
        values[3] = from_west(values[7]);
        values[8] = from_east(values[4]);
#else
        values[3] = ((LOCAL const float *)plane)[max(4 * index - 1, 0)];
        values[8] = ((LOCAL const float *)plane)[min(4 * index + 4, 4 * PLANE - 1)];
#endif
    }
}

/* What flows from one cell to another is the opposite of what flows back. Written so, the compiler
 * finds each flow once. */
FUNCTION float flow_from(const cn_coupling *link, int tap, float neighbour, float centre)
{
    const float d = tap < 4 ? centre - neighbour : neighbour - centre;
    const float flow = d * ramp(link->slope, fabsf(d), link->offset);
    return tap < 4 ? -flow : flow;
}

/* With `is_centred`, source and centre are one plane, and any function is of their difference. */
FUNCTION void couple(const cn_coupling *link, LOCAL const float4 *planes, int kind, int shape,
                     bool is_centred, float x[ROWS][4])
{
    LOCAL const float4 *source = planes + link->source * PLANE;
    const bool is_tall = shape != CN_CENTRE && shape != CN_ROW;
    float window[ROWS + 2][12];
    if (is_tall) {
        read_row(source, index_of(-1), shape == CN_CROSS ? CN_CENTRE : shape, window[0]);
        read_row(source, own_index(0), shape, window[1]);
    }
    UNROLL
    for (int row = 0; row < ROWS; row++) {
        if (!is_tall)
            read_row(source, shape == CN_ROW ? index_of(row + link->row) : own_index(row), shape,
                     window[row + 1]);
        else if (row + 1 < ROWS)
            read_row(source, own_index(row + 1), shape, window[row + 2]);
        else
            read_row(source, index_of(ROWS), shape == CN_CROSS ? CN_CENTRE : shape, window[row + 2]);
        float centres[4];
        unpack(is_centred ? packed(window[row + 1] + 4)
                          : planes[link->centre * PLANE + own_index(row)],
               centres);
        UNROLL
        for (int tap = 0; tap < 9; tap++) {
            const float *values = window[row + 1 + tap_row(shape, 0, tap)] + tap_column(shape, tap);
            UNROLL
            for (int i = 0; i < 4; i++)
                if (shape >> tap & 1)
                    x[row][i] = fmaf(
                        link->weights[tap],
                        is_centred && kind == CN_EVEN_PRODUCT ? flow_from(link, tap, values[4 + i], centres[i]) :
                        tap_value(link, kind, values[4 + i], centre_part(link, kind, centres[i])),
                        x[row][i]);
        }
    }
}

FUNCTION void couple_by_shape(const cn_coupling *link, LOCAL const float4 *planes, int kind,
                              float x[ROWS][4])
{
    const bool is_centred = SHUFFLES && VARIANT == 1 && link->source == link->centre && link->centre_share != 0;
    if (kind == CN_LINEAR && link->shape == CN_SQUARE)
        couple(link, planes, kind, CN_SQUARE, true, x);
    else if (kind != CN_LINEAR && link->shape == CN_RING && is_centred)
        couple(link, planes, kind, CN_RING, true, x);
    else if (kind != CN_LINEAR && link->shape == CN_RING)
        couple(link, planes, kind, CN_RING, false, x);
    else if (kind != CN_LINEAR && link->shape == CN_CROSS && is_centred)
        couple(link, planes, kind, CN_CROSS, true, x);
    else if (kind != CN_LINEAR && link->shape == CN_CROSS)
        couple(link, planes, kind, CN_CROSS, false, x);
    else if (link->shape == CN_CENTRE)
        couple(link, planes, kind, CN_CENTRE, kind == CN_LINEAR, x);
    else
        couple(link, planes, kind, CN_ROW, kind == CN_LINEAR, x);
}

FUNCTION void add_couplings(GLOBAL const cn_coupling *couplings, int first, int end,
                            LOCAL const float4 *planes, float x[ROWS][4])
{
    for (int i = first; i < end; i++) {
        const cn_coupling link = couplings[i];
        if (link.kind == CN_LINEAR)
            couple_by_shape(&link, planes, CN_LINEAR, x);
        else if (link.kind == CN_RAMP)
            couple_by_shape(&link, planes, CN_RAMP, x);
        else if (link.kind == CN_PRODUCT)
            couple_by_shape(&link, planes, CN_PRODUCT, x);
        else
            couple_by_shape(&link, planes, CN_EVEN_PRODUCT, x);
    }
}

FUNCTION void decay(cn_cell_layer layer, float bias[ROWS][4], float x[ROWS][4])
{
    if (layer.gain != 0) {
        UNROLL
        for (int i = 0; i < 4 * ROWS; i++)
            x[i / 4][i % 4] = lone_term(layer.keep, layer.gain, x[i / 4][i % 4], bias[i / 4][i % 4]);
    } else {
        UNROLL
        for (int i = 0; i < 4 * ROWS; i++)
            x[i / 4][i % 4] = fmaf(layer.keep, x[i / 4][i % 4], bias[i / 4][i % 4]);
    }
}

FUNCTION void step_layers(patch *own, const cn_cell_stack *stack,
                          GLOBAL const cn_coupling *couplings, LOCAL const float4 *planes)
{
#if VARIANT <= 2 && SHUFFLES || VARIANT == 1
    UNROLL
    for (int i = 0; i < VARIANT; i++) {
        decay(stack->layers[i], own->bias[i], own->x[i]);
        add_couplings(couplings, stack->layers[i].first, stack->layers[i].end, planes, own->x[i]);
    }
#else
    /* One copy of the code serves all layers. Registers cannot be indexed, so each is tried. */
    for (int turn = 0; turn < stack->count; turn++) {
        float x[ROWS][4] = {{0}};
        int first = 0, end = 0;
        UNROLL
        for (int i = 0; i < VARIANT; i++) {
            first = i == turn ? stack->layers[i].first : first;
            end = i == turn ? stack->layers[i].end : end;
            if (i == turn)
                decay(stack->layers[i], own->bias[i], own->x[i]);
            UNROLL
            for (int j = 0; j < 4 * ROWS; j++)
                x[j / 4][j % 4] = i == turn ? own->x[i][j / 4][j % 4] : x[j / 4][j % 4];
        }
        add_couplings(couplings, first, end, planes, x);
        UNROLL
        for (int i = 0; i < VARIANT; i++) {
            UNROLL
            for (int j = 0; j < 4 * ROWS; j++)
                own->x[i][j / 4][j % 4] = i == turn ? x[j / 4][j % 4] : own->x[i][j / 4][j % 4];
        }
    }
#endif
}

FUNCTION void publish(float x[ROWS][4], cn_cell_layer layer, bool is_binary, LOCAL float4 *planes)
{
    if (layer.state_plane >= 0) {
        UNROLL
        for (int row = 0; row < ROWS; row++)
            planes[layer.state_plane * PLANE + own_index(row)] = packed(x[row]);
    }
    if (layer.output_plane >= 0 && !is_binary) {
        UNROLL
        for (int row = 0; row < ROWS; row++)
            planes[layer.output_plane * PLANE + own_index(row)] = outputs_of(x[row]);
    } else if (layer.output_plane >= 0) {
        UNROLL
        for (int row = 0; row < ROWS; row++)
            planes[layer.output_plane * PLANE + own_index(row)] =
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

FUNCTION void load_rows(const patch *own, GLOBAL const float *stacked, cn_cell_grid cells, int layer,
                        float values[ROWS][4])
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

/* No registers are spare for the old states, but those of frozen cells are still in memory. */
FUNCTION void restrain_layer(patch *own, GLOBAL const float *states, cn_cell_grid cells, int layer,
                             float limit, float rounder)
{
    float first[ROWS][4];
    load_rows(own, states, cells, layer, first);
    UNROLL
    for (int i = 0; i < 4 * ROWS; i++)
        own->x[layer][i / 4][i % 4] = is_frozen(own->bias[layer][i / 4][i % 4])
                                          ? first[i / 4][i % 4]
                                          : restrain(own->x[layer][i / 4][i % 4], limit, rounder);
}

/* Stores the cells that are no halo. With `compares`, gives how far any is from what it replaces. */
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
                     cn_cell_stack given_stack, cn_cell_rule rule, cn_cell_visit visit, int ahead,
                     GLOBAL uint32_t *marks, GLOBAL float *next)
{
    LOCAL_POOL(float4, planes, CN_PORTABLE_TILE_CELLS / 4);
    const cn_cell_stack stack = given_stack;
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
            planes[stack.input_plane * PLANE + own_index(row)] = packed(own.x[0][row]);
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
        step_layers(&own, &stack, couplings, planes);
        UNROLL
        for (int i = 0; i < VARIANT; i++)
            if (visit.is_restrained && i < stack.count)
                restrain_layer(&own, states, cells, i, rule.limit, rule.rounder);
        BARRIER();
    }
    const float change = store_patch(&own, cells, visit, stack.count, left, top, visit.number, next);
    leave_band_marks(marks, visit, tile_x, tile_y, change, rule.tolerance);
}

#endif
