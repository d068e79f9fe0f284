#include "cnn/tiles.h"

#include "cnn/cpu_tiles.h"
#include "cnn/gpu_tiles.cl.h"
#include "cnn/layer_tiles.h"
#include "cnn/strips.h"
#include "core/arithmetic.h"

static cn_cell_visit with_tile_counts(cn_cell_visit visit, cn_cell_grid cells)
{
    visit.tiles_x = CN_DIVIDE_UP(cells.width, visit.tile_width);
    visit.tiles_y = CN_DIVIDE_UP(cells.height, visit.tile_height);
    return visit;
}

static cn_cell_visit gpu_visit(const cn_network *network, int steps)
{
    const int halo = steps * network->radius, halo_x = CN_ROUND_UP(halo, 4);
    const cn_cell_visit visit = {.steps = steps,
                                 .tile_width = CN_GPU_TILE_WIDTH - 2 * halo_x,
                                 .tile_height = CN_GPU_TILE_HEIGHT - 2 * halo,
                                 .halo_x = halo_x,
                                 .halo_y = halo};
    return with_tile_counts(visit, network->cells);
}

/* Time for a step, in units of one tile's step. A deep halo wastes arithmetic, but spreads the cost
 * of launching and loading, and gives idle multiprocessors work. */
static double gpu_cost(const cn_network *network, cn_cell_visit visit)
{
    const double step_cost = network->radius == 1 ? 1 : 2.4, launch_cost = 5, load_cost = 3;
    const int units = CN_MAX(network->arena->device->info.compute_units, 1);
    const int rounds = CN_DIVIDE_UP(visit.tiles_x * visit.tiles_y, units);
    return (launch_cost + rounds * (load_cost + visit.steps * step_cost)) / visit.steps;
}

static void plan_for_gpu(cn_network *network)
{
    const cn_network_design *design = &network->design;
    network->visit = gpu_visit(network, CN_MAX(design->steps_per_visit, 1));
    /* A tile rests on the word of its neighbours alone, so the halo must end within them. */
    const int most = CN_GPU_TILE_HEIGHT / 3 / network->radius;
    for (int steps = 2; steps <= most && !design->steps_per_visit; steps++) {
        const cn_cell_visit visit = gpu_visit(network, steps);
        if (gpu_cost(network, visit) < gpu_cost(network, network->visit))
            network->visit = visit;
    }
}

static void plan_for_cpu(cn_network *network)
{
    const cn_cell_grid cells = network->cells;
    const int threads = cn_pool_threads(network->arena->device->pool);
    /* Large tiles waste least; small ones share out and rest better. */
    const int widest = network->design.watches ? 352 : CN_CPU_TILE_SPAN - 2 * CN_CPU_TILE_HALO,
              tallest = network->design.watches ? 64 : 256;
    const int across = CN_DIVIDE_UP(cells.width, widest), down = CN_DIVIDE_UP(2 * threads, across);
    const int steps = network->design.steps_per_visit;
    const cn_cell_visit visit = {
        .steps = steps ? steps : CN_CPU_TILE_HALO / network->radius,
        .tile_width = CN_ROUND_UP(CN_DIVIDE_UP(cells.width, across), CN_MAX_LANES),
        .tile_height = CN_CLAMP(CN_DIVIDE_UP(cells.height, down), 2 * CN_CPU_TILE_HALO, tallest),
        .halo_x = CN_CPU_TILE_HALO};
    network->visit = with_tile_counts(visit, cells);
    const size_t bytes = (size_t)threads * sizeof(cn_cpu_tile_memory);
    network->thread_memory = cn_arena_buffer(network->arena, bytes);
    cn_buffer_fill(network->arena->device, network->thread_memory, 0, bytes);
}

bool cn_tiles_plan(cn_network *network)
{
    const cn_network_design *design = &network->design;
    if (!network->is_linear && !cn_layer_tiles_plan(network))
        return false;
    if (network->is_linear)
        (network->arena->device->info.kind == CN_CPU ? plan_for_cpu : plan_for_gpu)(network);
    network->visit.is_restrained =
        design->has_mask || design->full_signal_range || design->has_16_bit_state;
    cn_strips_plan(network);
    return true;
}

static void visit_tiles(const cn_network *network, cn_cell_visit visit)
{
    cn_device *device = network->arena->device;
    const int tiles = visit.tiles_x * visit.tiles_y;
    if (device->info.kind != CN_CPU) {
        /* A tile that has a multiprocessor to itself needs more work-items to keep it busy. */
        const bool spreads = device->info.kind == CN_CUDA && network->radius == 1 &&
                             tiles <= device->info.compute_units;
        const cn_grid grid = {.x = tiles, .group_size = CN_GPU_TILE_ITEMS * (spreads ? 2 : 1)};
        cn_launch_cnn_tiles(device, grid, spreads ? CN_GPU_TILE_SPREAD : network->radius,
                            network->states, network->biases, network->cells, network->rule, visit,
                            network->marks, network->spare);
        return;
    }
    cn_cpu_tile_job job = {.states = network->states->memory,
                           .biases = network->biases->memory,
                           .cells = network->cells,
                           .rule = network->rule,
                           .visit = visit,
                           .radius = network->radius,
                           .marks = network->marks->memory,
                           .next = network->spare->memory,
                           .memory = network->thread_memory->memory};
    cn_device_run(device, "cnn_tiles", (size_t)tiles,
                  *CN_SIMD_CHOOSE(device->simd_level, cn_cpu_tile_task), &job);
}

static void take_spare(cn_network *network)
{
    cn_buffer *newer = network->spare;
    network->spare = network->states;
    network->states = newer;
}

void cn_tiles_advance(cn_network *network, int steps)
{
    for (const int each = network->strips.steps; each && steps >= each; steps -= each) {
        cn_strips_visit(network);
        take_spare(network);
    }
    for (int visits = CN_DIVIDE_UP(steps, network->visit.steps); visits > 0; visits--) {
        network->visit.number += network->design.watches;
        cn_cell_visit visit = network->visit;
        visit.steps = CN_DIVIDE_UP(steps, visits);
        (network->is_linear ? visit_tiles : cn_layer_tiles_visit)(network, visit);
        steps -= visit.steps;
        take_spare(network);
    }
}
