/* Euler steps of a 3 x 3 template on a large image. One band walks down a strip. Each row that it
 * loads passes through a pipeline of steps in registers, each a row behind the one before. Unlike a
 * tile, it waits at no barrier, and loads while it steps. That needs SHUFFLES; without them it is
 * slow, and serves only to be tested. */
#include "cnn/strip_stages.clh"

#define FORMS 1, 2, 3, 4
VARIANTS(FORMS)

#ifdef ON_GPU

#define STEPS CN_STRIP_STEPS(VARIANT)
#define WIDTH CN_STRIP_WIDTH(VARIANT)

/* A step waits for the shuffles of the one before. So after each CHAIN steps a row is held for one
 * turn, and the chains fill each other's waits. */
#define CHAIN (VARIANT == CN_LINEAR_STRIPS || VARIANT == CN_RAMP_STRIPS ? 4 : STEPS)
#define CHAINS ((STEPS + CHAIN - 1) / CHAIN)
#define DEPTH (STEPS + CHAINS - 1)
#define ROWS_AHEAD 4
#define RING (2 * DEPTH * 32)

typedef struct walk {
    stage stages[STEPS];
    float x[CHAINS][LAYERS]
           [4];            /* what each chain takes next; the first is on its way from memory */
    float4 biases[LAYERS]; /* likewise */
    int column, row;       /* of that in the image */
    int slot;              /* of those biases in the ring */
    int kept_from;         /* the first row that this work-item stores */
} walk;

FUNCTION size_t cell_at(const walk *own, cn_cell_grid cells, int layer, int row)
{
    return (size_t)(layer * cells.height + min(max(row, 0), cells.height - 1)) * cells.pitch +
           min(max(own->column, 0), cells.pitch - 4);
}

/* A turn is shorter than a visit to memory, so later rows are called into the cache. */
FUNCTION void load_row(walk *own, GLOBAL const float *states, GLOBAL const float *biases,
                       cn_cell_grid cells)
{
    UNROLL
    for (int layer = 0; layer < LAYERS; layer++) {
        unpack(*(GLOBAL const float4 *)(states + cell_at(own, cells, layer, own->row)),
               own->x[0][layer]);
        own->biases[layer] =
            *(GLOBAL const float4 *)(biases + cell_at(own, cells, layer, own->row + BIAS_LEAD));
#if SHUFFLES
        GLOBAL const float *plane = LOCAL_ID % 2 ? states : biases;
        __asm__ volatile("prefetch.global.L2 [%0];" ::"l"(
            plane + cell_at(own, cells, layer, own->row + ROWS_AHEAD)));
#endif
    }
}

/* The ring holds each row of biases twice, so that the steps find theirs at fixed distances. */
FUNCTION void take_turn(walk *own, GLOBAL const float *states, GLOBAL const float *biases,
                        LOCAL float4 *ring, cn_cell_grid cells, const cn_strip_rule *rule, int care,
                        GLOBAL float *next)
{
    const int row = own->row++;
    LOCAL float4 *newest = ring + 32 * own->slot + LOCAL_ID;
    own->slot = own->slot ? own->slot - 1 : DEPTH - 1;
    float x[CHAINS][LAYERS][4];
    float4 first_biases[LAYERS];
    UNROLL
    for (int i = 0; i < CHAINS * LAYERS; i++)
        unpack(packed(own->x[i / LAYERS][i % LAYERS]), x[i / LAYERS][i % LAYERS]);
    UNROLL
    for (int layer = 0; layer < LAYERS; layer++)
        newest[layer * RING] = newest[layer * RING + 32 * DEPTH] = first_biases[layer] =
            own->biases[layer];
    load_row(own, states, biases, cells);
    UNROLL
    for (int step = 0; step < STEPS; step++) {
        const int lag = step + step / CHAIN;
        const place at = {cells, own->column, row - lag, care,
                          (LOCAL float *)(ring + LAYERS * RING)};
        float4 own_biases[LAYERS];
        UNROLL
        for (int layer = 0; layer < LAYERS; layer++)
            own_biases[layer] = lag ? newest[layer * RING + 32 * lag] : first_biases[layer];
        pass_stage(&own->stages[step], rule, at, own_biases, x[step / CHAIN]);
    }
    UNROLL
    for (int layer = 0; layer < LAYERS; layer++) {
        UNROLL
        for (int chain = 1; chain < CHAINS; chain++)
            unpack(packed(x[chain - 1][layer]), own->x[chain][layer]);
        if (row - DEPTH >= own->kept_from)
            *(GLOBAL float4 *)(next + (size_t)(layer * cells.height + row - DEPTH) * cells.pitch +
                               own->column) = packed(x[CHAINS - 1][layer]);
    }
}

/* Group x is the strip, and y its piece of `rows` rows. The first piece is STEPS / 2 shorter, as
 * ends are slow. The boundary is not periodic. Layers lie one below the other. */
GROUP_KERNEL_RESIDENT(32, CN_STRIPS_PER_UNIT)
void cnn_strips(GLOBAL const float *states, GLOBAL const float *biases, cn_cell_grid cells,
                cn_strip_rule given_rule, int rows, GLOBAL float *next)
{
    LOCAL_ARRAY(float4, ring, LAYERS * RING + 16 * !SHUFFLES);
    const cn_strip_rule rule = given_rule;
    const int left = GROUP_X * WIDTH, top = max(GROUP_Y * rows - STEPS / 2, 0);
    const int end = min((GROUP_Y + 1) * rows - STEPS / 2, cells.height) + DEPTH;
    walk own = {0};
    own.column = left - CN_STRIP_HALO(VARIANT) + 4 * LOCAL_ID;
    own.row = top > STEPS ? top - STEPS : -1;
    own.kept_from = own.column >= left && own.column < min(left + WIDTH, cells.width) ? top : end;
    for (int slot = 0; slot < LAYERS * RING; slot += 32)
        ring[slot + LOCAL_ID] = own.biases[0];
    load_row(&own, states, biases, cells);
#if SHUFFLES
    const bool meets_east = left + WIDTH + CN_STRIP_HALO(VARIANT) > cells.width;
    const int inner_end = min(end, cells.height - 1);
    while (own.row < end)
        if (own.row < DEPTH || own.row >= inner_end)
            for (const int stop = own.row < DEPTH ? DEPTH : end; own.row < stop;)
                take_turn(&own, states, biases, ring, cells, &rule, ENDS, next);
        else if (meets_east && cells.width % 4)
            while (own.row < inner_end)
                take_turn(&own, states, biases, ring, cells, &rule, RAGGED_SIDE, next);
        else if (meets_east || left == 0)
            while (own.row < inner_end)
                take_turn(&own, states, biases, ring, cells, &rule, SIDES, next);
        else
            while (own.row < inner_end)
                take_turn(&own, states, biases, ring, cells, &rule, NOTHING, next);
#else
    while (own.row < end)
        take_turn(&own, states, biases, ring, cells, &rule, ENDS, next);
#endif
}

#endif
