#include "cnn/layer_tiles.h"

#include "cnn/cpu_layer_tiles.h"
#include "cnn/gpu_layer_tiles.cl.h"
#include "core/arithmetic.h"

#include <math.h>

/* Where no change spreads, only the wish to cancel a run limits a visit. */
enum { MOST_STEPS = 256 };

static int halo_of(const cn_wiring *wiring, int steps)
{
    return (steps - 1) * wiring->spread + wiring->radius;
}

static cn_cell_visit visit_of(const cn_network *network, int steps, int width, int height)
{
    const int halo = halo_of(&network->wiring, steps), halo_x = CN_ROUND_UP(halo, 4);
    cn_cell_visit visit = {steps, width - 2 * halo_x, height - 2 * halo, halo_x, halo};
    visit.tiles_x = CN_DIVIDE_UP(network->cells.width, visit.tile_width);
    visit.tiles_y = CN_DIVIDE_UP(network->cells.height, visit.tile_height);
    return visit;
}

static size_t local_bytes(const cn_network *network, int variant, bool is_cuda)
{
    return (size_t)(CN_MAX(network->wiring.stack.planes, 1) *
                    CN_LAYER_TILE_WIDTH(variant, is_cuda) *
                    CN_LAYER_TILE_HEIGHT(variant, is_cuda)) *
           sizeof(float);
}

/* Time for a step, in units of one coupling on 8192 cells. */
static double gpu_cost(const cn_network *network, cn_cell_visit visit, int cells)
{
    const cn_cell_stack *stack = &network->wiring.stack;
    const double launch_cost = 8, load_cost = 4.0 * stack->count, least_step_cost = 0.5;
    double step_cost = 0.5 * stack->count;
    for (int i = 0; i < stack->count; i++)
        step_cost += stack->layers[i].end - stack->layers[i].first;
    const int units = CN_MAX(network->arena->device->info.compute_units, 1);
    const int rounds = CN_DIVIDE_UP(visit.tiles_x * visit.tiles_y, units);
    const double work = (load_cost + visit.steps * step_cost) * cells / 8192;
    return (launch_cost + rounds * (work + visit.steps * least_step_cost)) / visit.steps;
}

static bool plan_for_gpu(cn_network *network)
{
    const cn_device_info *info = &network->arena->device->info;
    const bool is_cuda = info->kind == CN_CUDA;
    const size_t room = is_cuda ? info->local_memory_bytes : CN_PORTABLE_TILE_CELLS * sizeof(float);
    const int wanted = network->design.steps_per_visit, layers = network->wiring.stack.count;
    double least = INFINITY;
    for (int variant = 1; variant <= CN_CELL_LAYERS; variant *= 2) {
        const int width = CN_LAYER_TILE_WIDTH(variant, is_cuda);
        const int height = CN_LAYER_TILE_HEIGHT(variant, is_cuda);
        /* OpenCL builds each variant when it is first used, so it keeps to the first that fits. */
        if (variant < layers || local_bytes(network, variant, is_cuda) > room ||
            (network->variant && (!is_cuda || variant == CN_CELL_LAYERS)))
            continue;
        /* A tile rests on the word of its neighbours alone, so the halo must end within them. */
        for (int steps = 1; steps <= (wanted ? wanted : MOST_STEPS) &&
                            halo_of(&network->wiring, steps) <= CN_MIN(height, width - 4) / 3;
             steps++) {
            const cn_cell_visit visit = visit_of(network, steps, width, height);
            const double cost = wanted ? -steps : gpu_cost(network, visit, width * height);
            if (cost < least)
                least = cost, network->visit = visit, network->variant = variant;
        }
    }
    return network->variant != 0;
}

static void plan_for_cpu(cn_network *network)
{
    const cn_wiring *wiring = &network->wiring;
    cn_device *device = network->arena->device;
    const int wanted = network->design.steps_per_visit;
    const int usual = wiring->spread ? CN_MAX(8 / wiring->spread, 3) : MOST_STEPS;
    const int steps = wanted ? CN_MIN(wanted, usual) : usual;
    /* Low enough that the planes of a few layers stay in a core's own cache. */
    const int height = (wiring->spread ? 48 : 16) + 2 * halo_of(wiring, steps);
    network->visit = visit_of(network, steps, CN_LAYER_TILE_SPAN, height);
    const size_t bytes = (size_t)cn_pool_threads(device->pool) * sizeof(float) *
                         cn_cpu_layer_floats(&wiring->stack, network->visit);
    network->thread_memory = cn_arena_buffer(network->arena, bytes);
    cn_buffer_fill(device, network->thread_memory, 0, bytes);
}

bool cn_layer_tiles_plan(cn_network *network)
{
    if (network->arena->device->info.kind != CN_CPU)
        return plan_for_gpu(network);
    plan_for_cpu(network);
    return true;
}

void cn_layer_tiles_visit(const cn_network *network, cn_cell_visit visit)
{
    cn_device *device = network->arena->device;
    const int tiles = visit.tiles_x * visit.tiles_y, variant = network->variant;
    if (device->info.kind != CN_CPU) {
        const bool is_cuda = device->info.kind == CN_CUDA;
        const cn_grid grid = {.x = tiles,
                              .group_size = CN_LAYER_TILE_ITEMS(variant, is_cuda),
                              .local_bytes = local_bytes(network, variant, is_cuda)};
        const int ahead = visit.number ? 0 : device->info.compute_units * (variant == 1 ? 2 : 1);
        cn_launch_cnn_layer_tiles(device, grid, variant, network->states, network->biases,
                                  network->couplings, network->cells, network->wiring.stack,
                                  network->rule, visit, ahead, network->marks, network->spare);
        return;
    }
    cn_cpu_layer_job job = {.states = network->states->memory,
                            .biases = network->biases->memory,
                            .couplings = network->couplings->memory,
                            .cells = network->cells,
                            .stack = network->wiring.stack,
                            .rule = network->rule,
                            .visit = visit,
                            .spread = network->wiring.spread,
                            .marks = network->marks->memory,
                            .next = network->spare->memory,
                            .memory = network->thread_memory->memory};
    cn_device_run(device, "cnn_layer_tiles", (size_t)tiles,
                  *CN_SIMD_CHOOSE(device->simd_level, cn_cpu_layer_task), &job);
}
