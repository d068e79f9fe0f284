/* Many Euler steps for one visit to memory. A group holds a tile and its halo in registers; each
 * step spoils one more ring of the halo. VARIANT is the radius of the feedback, or
 * CN_GPU_TILE_SPREAD. */
#include "cnn/bands.clh"

#define KINDS 1, 2, 3
VARIANTS(KINDS)

#ifdef ON_GPU

#define SPREAD (VARIANT == CN_GPU_TILE_SPREAD ? 2 : 1)
#define RADIUS (VARIANT == 2 ? 2 : 1)
#define ROWS (CN_GPU_TILE_ROWS / SPREAD)
#define ITEMS (CN_GPU_TILE_ITEMS * SPREAD)
#define SPAN (4 + 2 * RADIUS)

/* A band is 32 work-items side by side. Where they can read each other's registers, only a band's
 * outer rows pass through local memory, in two copies that take turns and so save a barrier. */
#if SHUFFLES
#define SHARED_ROWS (2 * RADIUS)
#define COPIES 2

/* A shuffle shows the compiler that a band never splits at a branch on this. */
FUNCTION int own_band(void)
{
    int band = LOCAL_ID / 32;
    __asm__ volatile("shfl.sync.idx.b32 %0, %0, 0, 31, -1;" : "+r"(band));
    return band;
}
#else
#define SHARED_ROWS ROWS
#define COPIES 1
#define own_band() (LOCAL_ID / 32)
#endif

/* How much a band must look out for. Each costs a few more instructions than the one before. */
enum { NOTHING, SIDES, ENDS, EVERYTHING };

typedef struct patch {
    float x[ROWS][4], bias[ROWS][4];
    int column, row;        /* of x[0][0] in the image */
    int kept_from, kept_to; /* the rows of x that are no halo */
    float change;
} patch;

/* Where a row of the patch, or of the patch above or below, is in local memory. */
FUNCTION int shared_index(int row)
{
    const int band = row < 0 ? -1 : row >= ROWS ? 1 : 0;
    const int own_row = row - band * ROWS;
    const int slot = SHUFFLES && own_row >= RADIUS ? own_row - (ROWS - SHARED_ROWS) : own_row;
    return slot * ITEMS + (LOCAL_ID + 32 * band + ITEMS) % ITEMS;
}

FUNCTION void share_outputs(const patch *own, LOCAL float4 *shared)
{
    UNROLL
    for (int row = 0; row < ROWS; row++)
        if (!SHUFFLES || row < RADIUS || row >= ROWS - RADIUS)
            shared[shared_index(row)] = outputs_of(own->x[row]);
}

FUNCTION void gather_row(const patch *own, LOCAL const float4 *shared, cn_cell_grid cells, int row,
                         int care, float *y)
{
    const int index = shared_index(row);
    unpack(row < 0 || row >= ROWS ? shared[index] : outputs_of(own->x[min(max(row, 0), ROWS - 1)]),
           y + RADIUS);
    UNROLL
    for (int i = 0; i < RADIUS; i++) {
#if SHUFFLES
        y[i] = from_west(y[4 + i]);
        y[4 + RADIUS + i] = from_east(y[RADIUS + i]);
#else
        LOCAL const float *singly = (LOCAL const float *)shared;
        y[i] = singly[max(4 * index - RADIUS + i, 0)];
        y[4 + RADIUS + i] = singly[min(4 * index + 4 + i, 4 * ROWS * ITEMS - 1)];
#endif
    }
    if (care == NOTHING)
        return;
    const bool has_edges = cells.boundary != CN_PERIODIC_CELLS;
    UNROLL
    for (int i = 0; i < RADIUS; i++)
        if (has_edges && own->column == 0)
            y[i] = beyond(y[RADIUS], cells);
    UNROLL
    for (int i = 1; i < 4 + RADIUS; i++)
        if (has_edges && own->column + i >= cells.width)
            y[RADIUS + i] = beyond(y[RADIUS + i - 1], cells);
}

FUNCTION void replace_row(bool is_outside, const float *inner, cn_cell_grid cells, float *y)
{
    UNROLL
    for (int i = 0; i < SPAN; i++)
        if (is_outside && cells.boundary != CN_PERIODIC_CELLS)
            y[i] = beyond(inner[i], cells);
}

FUNCTION void step_patch(patch *own, LOCAL const float4 *shared, cn_cell_grid cells,
                         cn_cell_rule rule, int care)
{
    float y[ROWS + 2 * RADIUS][SPAN];
    float change = 0;
    UNROLL
    for (int row = -RADIUS; row < RADIUS; row++)
        gather_row(own, shared, cells, row, care, y[RADIUS + row]);
    UNROLL
    for (int row = 0; row < ROWS; row++) {
        const int middle = RADIUS + row;
        gather_row(own, shared, cells, row + RADIUS, care, y[middle + RADIUS]);
        UNROLL
        for (int d = 1; d <= RADIUS; d++)
            if (care >= ENDS) {
                replace_row(own->row + row - d < 0, y[middle - d + 1], cells, y[middle - d]);
                replace_row(own->row + row + d >= cells.height, y[middle + d - 1], cells,
                            y[middle + d]);
            }
        UNROLL
        for (int i = 0; i < 4; i++) {
            const float x = own->x[row][i], bias = own->bias[row][i];
            float next = bias;
            UNROLL
            for (int dy = -RADIUS; dy <= RADIUS; dy++) {
                next = dy == 0 ? fmaf(rule.keep, x, next) : next;
                UNROLL
                for (int dx = -RADIUS; dx <= RADIUS; dx++)
                    next =
                        fmaf(WEIGHT(rule.feedback, dy, dx), y[middle + dy][RADIUS + i + dx], next);
            }
            if (care == EVERYTHING) {
                next = is_frozen(bias) ? x : restrain(next, rule.limit, rule.rounder);
                if (row >= own->kept_from && row < own->kept_to)
                    change = fmaxf(fabsf(next - x), change);
            }
            own->x[row][i] = next;
        }
    }
    own->change = change;
}

FUNCTION void load_patch(patch *own, GLOBAL const float *states, GLOBAL const float *biases,
                         cn_cell_grid cells)
{
    const bool wraps = cells.boundary == CN_PERIODIC_CELLS;
    const int column = cell_for(own->column, wraps ? cells.width : cells.pitch - 3, cells.boundary);
    const bool is_aligned = column % 4 == 0 && column + 4 <= cells.width;
    if (!wraps) {
        UNROLL
        for (int row = 0; row < ROWS; row++) {
            const size_t first =
                (size_t)min(max(own->row + row, 0), cells.height - 1) * cells.pitch;
            unpack(*(GLOBAL const float4 *)(states + column + first), own->x[row]);
            unpack(*(GLOBAL const float4 *)(biases + column + first), own->bias[row]);
        }
        return;
    }
    int image_row = cell_for(own->row, cells.height, cells.boundary);
    UNROLL
    for (int row = 0; row < ROWS; row++) {
        const size_t first = (size_t)image_row * cells.pitch;
        if (is_aligned) {
            unpack(*(GLOBAL const float4 *)(states + first + column), own->x[row]);
            unpack(*(GLOBAL const float4 *)(biases + first + column), own->bias[row]);
        } else {
            int at = column;
            UNROLL
            for (int i = 0; i < 4; i++) {
                own->x[row][i] = states[first + at];
                own->bias[row][i] = biases[first + at];
                at = at + 1 == cells.width ? 0 : at + 1;
            }
        }
        image_row = image_row + 1 == cells.height ? 0 : image_row + 1;
    }
}

/* The steps from `first` up to `end`. A band of the halo stops once it can no longer reach the kept
 * rows, at `useful`. */
FUNCTION void step_range(patch *own, LOCAL float4 *shared, cn_cell_grid cells, cn_cell_rule rule,
                         int first, int end, int useful, int care)
{
    const bool at_end = own->row < RADIUS || own->row + ROWS + RADIUS > cells.height;
    for (int step = first; step < end; step++) {
        LOCAL float4 *copy = shared + (step & (COPIES - 1)) * SHARED_ROWS * ITEMS;
        share_outputs(own, copy);
        BARRIER();
        if (step < useful && care == ENDS && !at_end)
            step_patch(own, copy, cells, rule, SIDES);
        else if (step < useful)
            step_patch(own, copy, cells, rule, care);
        if (COPIES == 1)
            BARRIER();
    }
}

FUNCTION void take_steps(patch *own, LOCAL float4 *shared, cn_cell_grid cells, cn_cell_rule rule,
                         cn_cell_visit visit, int left, int top)
{
    const bool has_edges = cells.boundary != CN_PERIODIC_CELLS;
    const bool is_outside = has_edges && (own->row + ROWS <= 0 || own->row >= cells.height);
    const int distance = max(max(own->kept_from - ROWS + 1, 1 - own->kept_to), 0);
    const int useful = is_outside ? 0 : visit.steps - (distance + RADIUS - 1) / RADIUS;
    int quick = 0;
#if SHUFFLES
    const bool meets_edge = left < visit.halo_x || top < visit.halo_y ||
                            left + visit.tile_width + visit.halo_x > cells.width ||
                            top + visit.tile_height + visit.halo_y > cells.height;
    quick = visit.is_restrained ? 0 : visit.steps - (visit.number != 0);
    if (has_edges && meets_edge)
        step_range(own, shared, cells, rule, 0, quick, useful, ENDS);
    else
        step_range(own, shared, cells, rule, 0, quick, useful, NOTHING);
#endif
    step_range(own, shared, cells, rule, quick, visit.steps, useful, EVERYTHING);
}

GROUP_KERNEL_RESIDENT(ITEMS, 2 / SPREAD)
void cnn_tiles(GLOBAL const float *states, GLOBAL const float *biases, cn_cell_grid cells,
               cn_cell_rule rule, cn_cell_visit visit, GLOBAL uint32_t *marks, GLOBAL float *next)
{
    LOCAL_ARRAY(float4, shared, COPIES * SHARED_ROWS * ITEMS);
    const int tile_y = GROUP_X / visit.tiles_x, tile_x = GROUP_X - tile_y * visit.tiles_x;
    if (tile_can_rest(marks, cells, visit, tile_x, tile_y))
        return;
    const int left = tile_x * visit.tile_width, top = tile_y * visit.tile_height;
    patch own;
    own.column = left - visit.halo_x + 4 * (LOCAL_ID % 32);
    own.row = top - visit.halo_y + ROWS * own_band();
    own.kept_from = top - own.row;
    own.kept_to = min(top + visit.tile_height, cells.height) - own.row;
    own.change = 0;
    load_patch(&own, states, biases, cells);

    take_steps(&own, shared, cells, rule, visit, left, top);

    const bool is_kept =
        own.column >= left && own.column < min(left + visit.tile_width, cells.width);
    UNROLL
    for (int row = 0; row < ROWS; row++)
        if (is_kept && row >= own.kept_from && row < own.kept_to)
            *(GLOBAL float4 *)(next + (size_t)(own.row + row) * cells.pitch + own.column) =
                make_float4(own.x[row][0], own.x[row][1], own.x[row][2], own.x[row][3]);
    leave_band_marks(marks, visit, tile_x, tile_y, is_kept ? own.change : 0, rule.tolerance);
}

#endif
