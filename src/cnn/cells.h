/* The network as the host and the kernels both see it. */
#ifndef CN_CNN_CELLS_H
#define CN_CNN_CELLS_H

enum { CN_FIXED_CELLS, CN_ZERO_FLUX_CELLS, CN_PERIODIC_CELLS };

/* A framed plane has this many more cells on every side, which hold the boundary. */
#define CN_CELL_FRAME 3

/* Planes of states and of biases have `pitch` floats in a row. A cell whose bias is NaN is frozen,
 * and so is the padding of a linear network. */
typedef struct cn_cell_grid {
    int width, height, pitch;
    int boundary;
    float outside; /* the value beyond a fixed boundary; else 0 */
} cn_cell_grid;

/* Weights for 5 x 5 neighbours, times dt. Sums run in row order on every back end, from the bias,
 * and keep x joins them before the cell's own row. */
typedef struct cn_cell_weights {
    float of[25];
    float mismatch; /* standard deviation of each cell's own relative error in each weight */
    unsigned seed;
} cn_cell_weights;

/* An Euler step is x <- restrain(keep x + bias + feedback * y). */
typedef struct cn_cell_rule {
    cn_cell_weights feedback;
    float dt, keep;
    float limit;     /* of |x| */
    float rounder;   /* adding and subtracting it rounds x to the hardware's levels; or 0 */
    float tolerance; /* a cell that changes by more in a step is restless */
} cn_cell_rule;

/* Where cells that take no notice of their neighbours get u, or their first state. */
enum { CN_FROM_CONSTANT, CN_FROM_BYTES, CN_FROM_FLOATS, CN_FROM_INPUT };
typedef struct cn_cell_source {
    int kind;
    float value, white, per_level;
} cn_cell_source;

/* One of the passes that make a step of a Runge-Kutta method. With k = dt dx/dt, the sum grows by
 * weight k, and the next pass starts from x + reach k. The last ends at x + sum. */
typedef struct cn_cell_stage {
    int is_first, is_last;
    float weight, reach;
} cn_cell_stage;

#define CN_EULER_STAGE                                                                             \
    {                                                                                              \
        1, 1, 1, 1                                                                                 \
    }
#define CN_RK4_STAGE(pass)                                                                         \
    {                                                                                              \
        (pass) == 0, (pass) == 3, (pass) % 3 ? 1.0f / 3 : 1.0f / 6, (pass) < 2 ? 0.5f : 1          \
    }

/* A visit takes every tile through some steps, and keeps all but its halo.
 *
 * Marks are words that hold the number of the last visit in whose final step something happened:
 * word 0, that a cell was restless; then, for three visits in turn, that a tile changed at all. */
typedef struct cn_cell_visit {
    int steps;
    int tile_width, tile_height, halo_x, halo_y, tiles_x, tiles_y;
    int is_restrained; /* cells may be frozen, limited or rounded */
    unsigned number;   /* from 1 if the visit leaves marks; else 0 */
} cn_cell_visit;

#define CN_TILE_MARK(visit, number, x, y)                                                          \
    (1 + ((int)((number) % 3) * (visit).tiles_y + (y)) * (visit).tiles_x + (x))

/* On a GPU, a tile with its halo is 32 x 8 work-items, each with 4 x 8 cells. Two tiles then
 * fit in the registers of a multiprocessor, and one loads while the other steps. */
#define CN_GPU_TILE_ITEMS 256
#define CN_GPU_TILE_WIDTH 128
#define CN_GPU_TILE_ROWS 8
/* The variant for a radius of 1 that spreads a tile over twice the work-items. CUDA only. */
#define CN_GPU_TILE_SPREAD 3
#define CN_GPU_TILE_HEIGHT (CN_GPU_TILE_ITEMS / 32 * CN_GPU_TILE_ROWS)

#endif
