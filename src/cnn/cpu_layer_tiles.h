/* The CPU's twin of gpu_layer_tiles.cl. */
#ifndef CN_CNN_CPU_LAYER_TILES_H
#define CN_CNN_CPU_LAYER_TILES_H

#include "cnn/cells.h"
#include "cnn/couplings.h"
#include "device/simd.h"

/* A tile's rows have at most CN_LAYER_TILE_SPAN cells with their halo, and a vector's room between
 * them. */
enum { CN_LAYER_TILE_SPAN = 256, CN_LAYER_TILE_PITCH = CN_LAYER_TILE_SPAN + CN_MAX_LANES };

typedef struct cn_cpu_layer_job {
    const float *states, *biases;
    const cn_coupling *couplings;
    cn_cell_grid cells;
    cn_cell_stack stack;
    cn_cell_rule rule;
    cn_cell_visit visit;
    int spread; /* how far a change travels in a step */
    uint32_t *marks;
    float *next;
    float *memory; /* cn_cpu_layer_floats for each thread */
} cn_cpu_layer_job;

static inline size_t cn_cpu_layer_plane(cn_cell_visit visit)
{
    return (size_t)(visit.tile_height + 2 * visit.halo_y + 2 * CN_CELL_FRAME + 1) *
           CN_LAYER_TILE_PITCH;
}

/* States and biases for each layer, and the planes after even and after odd steps. */
static inline size_t cn_cpu_layer_floats(const cn_cell_stack *stack, cn_cell_visit visit)
{
    return 2 * (size_t)(stack->count + stack->planes) * cn_cpu_layer_plane(visit);
}

/* A task for each tile. */
CN_SIMD_DECLARE(const cn_task, cn_cpu_layer_task);

#endif
