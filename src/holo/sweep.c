#include "holo/sweep.h"

#include "core/arithmetic.h"
#include "holo/sweep_engine.h"

#include <limits.h>
#include <stdlib.h>

struct cn_sweep {
    const cn_sweep_engine *engine;
    void *state;
    int chunk;
};

static const cn_sweep_engine *choose_engine(const cn_device *device, const cn_geometry *geometry)
{
    const cn_sweep_engine *fused = device->info.kind == CN_CPU ? &cn_cpu_sweep : &cn_gpu_sweep;
    return fused->suits(device, geometry) ? fused : &cn_plain_sweep;
}

/* Complex planes of a chunk take half of what is left at most. */
static int choose_chunk(const cn_device *device, const cn_geometry *geometry, int batch)
{
    const size_t plane_bytes =
        (size_t)geometry->width * (size_t)geometry->height * 2 * sizeof(float);
    const size_t room = CN_MIN(cn_device_memory_left(device) / 2, device->info.max_buffer_bytes);
    const size_t useful = (size_t)CN_MIN(batch, geometry->planes.count);
    return (int)CN_CLAMP(room / plane_bytes, 1, useful);
}

static cornu_status create(const cn_sweep_engine *engine, cn_arena *arena,
                           const cn_geometry *geometry, int batch, cn_sweep **sweep,
                           cn_error *error)
{
    *sweep = NULL;
    cn_sweep *made = malloc(sizeof *made);
    void *state = calloc(1, engine->state_size);
    if (!made || !state) {
        free(made);
        free(state);
        return cn_out_of_memory(error);
    }
    *made = (cn_sweep){engine, state};
    const cornu_status status = made->engine->create(state, arena, geometry, &batch, error);
    if (status != CORNU_OK) {
        cn_sweep_destroy(made);
        return status;
    }
    made->chunk = choose_chunk(arena->device, geometry, batch);
    *sweep = made;
    return CORNU_OK;
}

cornu_status cn_sweep_create(cn_arena *arena, const cn_geometry *geometry, cn_sweep **sweep,
                             cn_error *error)
{
    return cn_sweep_create_within(arena, geometry, INT_MAX, sweep, error);
}

cornu_status cn_sweep_create_within(cn_arena *arena, const cn_geometry *geometry, int most_planes,
                                    cn_sweep **sweep, cn_error *error)
{
    return create(choose_engine(arena->device, geometry), arena, geometry, most_planes, sweep,
                  error);
}

cornu_status cn_sweep_create_true(cn_arena *arena, const cn_geometry *geometry, cn_sweep **sweep,
                                  cn_error *error)
{
    if (geometry->optics.source_distance > 0)
        return create(&cn_cone_sweep, arena, geometry, INT_MAX, sweep, error);
    return cn_sweep_create(arena, geometry, sweep, error);
}

cornu_status cn_sweep_create_twin_free(cn_arena *arena, const cn_geometry *geometry,
                                       cn_sweep **sweep, cn_error *error)
{
    return create(&cn_twin_free_sweep, arena, geometry, INT_MAX, sweep, error);
}

void cn_sweep_destroy(cn_sweep *sweep)
{
    if (!sweep)
        return;
    sweep->engine->destroy(sweep->state);
    free(sweep->state);
    free(sweep);
}

int cn_sweep_chunk(const cn_sweep *sweep)
{
    return sweep->chunk;
}

void cn_sweep_load(cn_sweep *sweep, const cn_buffer *contrast)
{
    sweep->engine->load(sweep->state, contrast);
}

void cn_sweep_planes(cn_sweep *sweep, int first, int count, cn_plane_kind kind, cn_buffer *planes)
{
    sweep->engine->planes(sweep->state, first, count, kind, planes);
}

void cn_sweep_minimum(cn_sweep *sweep, cn_buffer *minimum)
{
    sweep->engine->minimum(sweep->state, minimum);
}

void cn_sweep_brightest(cn_sweep *sweep, int bundle, int first, int count, cn_buffer *brightest)
{
    sweep->engine->brightest(sweep->state, bundle, first, count, brightest);
}
