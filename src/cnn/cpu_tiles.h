/* The CPU's twin of gpu_tiles.cl. */
#ifndef CN_CNN_CPU_TILES_H
#define CN_CNN_CPU_TILES_H

#include "cnn/cells.h"
#include "device/simd.h"

/* A tile's rows with their halo have at most CN_CPU_TILE_SPAN cells. */
enum { CN_CPU_TILE_SPAN = 544, CN_CPU_TILE_HALO = CN_MAX_LANES, CN_CPU_TILE_RING = 32 };

/* A row holds its states, its biases, and its outputs after even and after odd steps. Outputs have
 * a vector's room on each side. These are the offsets in floats. */
enum {
    CN_TILE_BIASES = CN_CPU_TILE_SPAN,
    CN_EVEN_OUTPUTS = CN_TILE_BIASES + CN_CPU_TILE_SPAN + CN_MAX_LANES,
    CN_ODD_OUTPUTS = CN_EVEN_OUTPUTS + CN_CPU_TILE_SPAN + CN_MAX_LANES,
    CN_TILE_ROW_FLOATS = CN_ODD_OUTPUTS + CN_CPU_TILE_SPAN + CN_MAX_LANES
};

/* A thread's memory. Bands of rows flow through all the steps of a visit like a wave, and each step
 * works on nearly the rows of the one before, which are still in the nearest cache. */
typedef struct cn_cpu_tile_memory {
    float rows[CN_CPU_TILE_RING][CN_TILE_ROW_FLOATS], outside[CN_TILE_ROW_FLOATS];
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
