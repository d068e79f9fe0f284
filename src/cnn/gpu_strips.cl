/* Euler steps of a linear 3 x 3 template on a large image. One band walks down
 * a strip. Each row that it loads passes through a pipeline of steps in registers, each a row
 * behind the one before. Unlike a tile, it waits at no barrier, and loads while it steps.
 * That needs SHUFFLES; without them it is slow, and serves only to be tested. */
#include "cnn/bands.clh"

#ifdef ON_GPU

#define STEPS CN_STRIP_STEPS
#define RING (2 * STEPS * 32)

/* How much a row must look out for: the image's sides, or its top and bottom too. */
enum { NOTHING, SIDES, ENDS };

/* The sums of the last row that a step took in, and of the next. */
typedef struct stage {
    float last[4], next[4];
} stage;

FUNCTION void add_row(const float *y, const cn_cell_rule *rule, int dy, float *sum)
{
    UNROLL
    for (int dx = -1; dx <= 1; dx++) {
        UNROLL
        for (int i = 0; i < 4; i++)
            sum[i] = fmaf(WEIGHT(rule->feedback, dy, dx), y[1 + i + dx], sum[i]);
    }
}

FUNCTION void spread_outputs(const float *x, cn_cell_grid cells, int column, int care,
                             LOCAL float *passed, float *y)
{
    unpack(outputs_of(x), y + 1);
#if SHUFFLES
    y[0] = from_west(y[4]);
    y[5] = from_east(y[1]);
#else
    BARRIER();
    passed[LOCAL_ID] = y[4], passed[32 + LOCAL_ID] = y[1];
    BARRIER();
    y[0] = passed[max(LOCAL_ID - 1, 0)], y[5] = passed[32 + min(LOCAL_ID + 1, 31)];
#endif
    if (care == NOTHING)
        return;
    if (column == 0)
        y[0] = beyond(y[1], cells);
    UNROLL
    for (int i = 1; i <= 4; i++)
        if (column + i == cells.width)
            y[1 + i] = beyond(y[i], cells);
}

/* Takes in the states x of a row, and leaves there those of the row above, one step later. The
 * biases are those of the row below. */
FUNCTION void pass_stage(stage *own, float4 biases, cn_cell_grid cells, const cn_cell_rule *rule,
                         int column, int row, int care, LOCAL float *passed, float *x)
{
    float y[6], outer[6], sum[4];
    spread_outputs(x, cells, column, care, passed, y);
    UNROLL
    for (int i = 0; i < 6; i++)
        outer[i] = beyond(y[i], cells);
    if (care == ENDS && row == 0)
        add_row(outer, rule, -1, own->next);
    UNROLL
    for (int i = 0; i < 4; i++) {
        sum[i] = fmaf(rule->keep, x[i], own->next[i]);
        x[i] = own->last[i];
    }
    if (care != ENDS || row != cells.height)
        add_row(y, rule, 1, x);
    add_row(y, rule, 0, sum);
    if (care == ENDS && row == cells.height - 1)
        add_row(outer, rule, 1, sum);
    unpack(packed(sum), own->last);
    unpack(biases, own->next);
    if (care != ENDS || row != -1)
        add_row(y, rule, -1, own->next);
}

typedef struct walk {
    stage stages[STEPS];
    float4 x, bias;  /* of `row` and the next, on their way from memory */
    int column, row; /* in the image */
    int slot;        /* of that row in the ring of biases */
    int kept_from;   /* the first row that this work-item stores */
} walk;

FUNCTION void load_row(walk *own, GLOBAL const float *states, GLOBAL const float *biases,
                       cn_cell_grid cells)
{
    const int column = min(max(own->column, 0), cells.pitch - 4), last = cells.height - 1;
    own->x = *(GLOBAL const float4 *)(states + column +
                                      (size_t)min(max(own->row, 0), last) * cells.pitch);
    own->bias =
        *(GLOBAL const float4 *)(biases + column + (size_t)min(own->row + 1, last) * cells.pitch);
}

/* The ring holds each row twice, so that the steps find theirs at fixed distances. */
FUNCTION void walk_to(walk *own, int end, GLOBAL const float *states, GLOBAL const float *biases,
                      LOCAL float4 *ring, cn_cell_grid cells, const cn_cell_rule *rule, int care,
                      GLOBAL float *next)
{
    while (own->row < end) {
        const int row = own->row++;
        const float4 bias = own->bias;
        float x[4];
        unpack(own->x, x);
        LOCAL float4 *newest = ring + 32 * own->slot + LOCAL_ID;
        newest[0] = newest[32 * STEPS] = bias;
        own->slot = own->slot ? own->slot - 1 : STEPS - 1;
        load_row(own, states, biases, cells);
        UNROLL
        for (int step = 0; step < STEPS; step++)
            pass_stage(&own->stages[step], step ? newest[32 * step] : bias, cells, rule,
                       own->column, row - step, care, (LOCAL float *)(ring + RING), x);
        if (row - STEPS >= own->kept_from)
            *(GLOBAL float4 *)(next + (size_t)(row - STEPS) * cells.pitch + own->column) =
                packed(x);
    }
}

/* Group x is the strip, and y its piece of `rows` rows. The first piece is STEPS / 2 shorter, as
 * ends are slow. The boundary is not periodic. */
GROUP_KERNEL_RESIDENT(32, CN_STRIPS_PER_UNIT)
void cnn_strips(GLOBAL const float *states, GLOBAL const float *biases, cn_cell_grid cells,
                cn_cell_rule given_rule, int rows, GLOBAL float *next)
{
    LOCAL_ARRAY(float4, ring, RING + 16 * !SHUFFLES);
    const cn_cell_rule rule = given_rule;
    const int left = GROUP_X * CN_STRIP_WIDTH, top = max(GROUP_Y * rows - STEPS / 2, 0);
    const int end = min((GROUP_Y + 1) * rows - STEPS / 2, cells.height) + STEPS;
#if SHUFFLES
    cells.outside = from_west(cells.outside); /* the same value, but it stays in a register */
#endif
    walk own = {0};
    own.column = left - CN_STRIP_HALO + 4 * LOCAL_ID;
    own.row = top > STEPS ? top - STEPS : -1;
    const bool is_kept = own.column >= left && own.column < min(left + CN_STRIP_WIDTH, cells.width);
    own.kept_from = is_kept ? top : end;
    for (int slot = 0; slot < 2 * STEPS; slot++)
        ring[32 * slot + LOCAL_ID] = own.bias;
    load_row(&own, states, biases, cells);

#if SHUFFLES
    const bool meets_side = left == 0 || left + CN_STRIP_WIDTH + CN_STRIP_HALO > cells.width;
    while (own.row < end) {
        const int inner_end = min(end, cells.height - 1);
        if (own.row < STEPS || own.row >= inner_end)
            walk_to(&own, own.row < STEPS ? STEPS : end, states, biases, ring, cells, &rule, ENDS,
                    next);
        else if (meets_side)
            walk_to(&own, inner_end, states, biases, ring, cells, &rule, SIDES, next);
        else
            walk_to(&own, inner_end, states, biases, ring, cells, &rule, NOTHING, next);
    }
#else
    walk_to(&own, end, states, biases, ring, cells, &rule, ENDS, next);
#endif
}

#endif
