#include "holo/projection.h"

#include "core/arithmetic.h"
#include "holo/cpu_projection.h"
#include "holo/projection.cl.h"

enum { STRIP = 4 }; /* as in projection.cl */

cn_projection cn_projection_create(cn_arena *arena, int width, int height)
{
    const size_t bytes = (size_t)width * (size_t)height * sizeof(float);
    cn_projection projection = {arena->device, width, height};
    projection.minimum = cn_arena_buffer(arena, bytes);
    projection.minimum_plane = cn_arena_buffer(arena, bytes);
    projection.sharpness = cn_arena_buffer(arena, bytes);
    projection.sharpness_plane = cn_arena_buffer(arena, bytes);
    return projection;
}

void cn_projection_add(const cn_projection *projection, const cn_buffer *amplitudes, int first,
                       int count)
{
    cn_device *device = projection->device;
    if (device->info.kind == CN_CPU) {
        cn_projection_job job = {projection, amplitudes, first, count};
        const int patches = CN_DIVIDE_UP(projection->width, CN_PATCH_WIDTH) *
                            CN_DIVIDE_UP(projection->height, CN_PATCH_HEIGHT);
        cn_device_run(device, "projection_add", (size_t)patches,
                      *CN_SIMD_CHOOSE(device->simd_level, cn_project_patch), &job);
        return;
    }
    const cn_grid grid = {.x = projection->width, .y = CN_DIVIDE_UP(projection->height, STRIP)};
    cn_launch_projection_add(device, grid, amplitudes, projection->width, projection->height, first,
                             count, projection->minimum, projection->minimum_plane,
                             projection->sharpness, projection->sharpness_plane);
}
