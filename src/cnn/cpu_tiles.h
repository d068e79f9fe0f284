/* The CPU's twin of gpu_tiles.cl. */
#ifndef CN_CNN_CPU_TILES_H
#define CN_CNN_CPU_TILES_H

#include "cnn/cells.h"
#include "device/simd.h"

/* A tile's rows with their halo have at most CN_CPU_TILE_SPAN cells. */
enum { CN_CPU_TILE_SPAN = 384, CN_CPU_TILE_HALO = CN_MAX_LANES };

/* A thread's memory. Rows flow through all the steps of a visit like a wave, so each step needs
 * only the few rows of outputs around its front, and they stay in the cache. */
typedef struct cn_cpu_tile_memory {
    struct cn_cpu_tile_row {
        float x[CN_CPU_TILE_SPAN], bias[CN_CPU_TILE_SPAN];
    } rows[CN_CPU_TILE_HALO + 1];
    /* Rings of 2 x radius + 1 rows, then one for the outside; a vector's room on each side. */
    float outputs[3 * CN_CPU_TILE_HALO + 2][CN_CPU_TILE_SPAN + CN_MAX_LANES];
} cn_cpu_tile_memory;

typedef struct cn_cpu_tile_job {
    const float *states, *biases;
    cn_cell_grid cells;
    cn_cell_rule rule;
    cn_cell_visit visit;
    int radius;
    uint32_t *marks;
    float *next;
    cn_cpu_tile_memory *memory; /* for each thread */
} cn_cpu_tile_job;

/* A task for each tile. */
CN_SIMD_DECLARE(const cn_task, cn_cpu_tile_task);

#endif
