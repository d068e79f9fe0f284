#include "holo/all_in_focus.h"

#include "core/arithmetic.h"
#include "holo/all_in_focus.cl.h"

#include <math.h>

cn_all_in_focus cn_all_in_focus_create(cn_arena *arena, const cn_geometry *geometry, int radius)
{
    float weights[2 * CN_MAX_FOCUS_RADIUS + 1];
    for (int offset = -radius; offset <= radius; offset++)
        weights[offset + radius] = (float)exp(-2.0 * offset * offset / CN_MAX(radius * radius, 1));
    cn_all_in_focus focus = {arena, geometry->true_planes, radius};
    focus.projection = cn_projection_create(arena, geometry->width, geometry->height);
    focus.weights = cn_arena_upload(arena, weights, (2 * (size_t)radius + 1) * sizeof *weights);
    return focus;
}

/* Leaves each pixel's plane in sharpness_plane. The minimum maps serve as scratch. */
static void spread_planes(const cn_all_in_focus *focus)
{
    const cn_projection *maps = &focus->projection;
    const cn_grid frame = {.x = maps->width, .y = maps->height};
    cn_launch_spread_sharpest(maps->device, frame, maps->sharpness, maps->sharpness_plane, frame.x,
                              frame.y, false, focus->radius, focus->weights, maps->minimum,
                              maps->minimum_plane);
    cn_launch_spread_sharpest(maps->device, frame, maps->minimum, maps->minimum_plane, frame.x,
                              frame.y, true, focus->radius, focus->weights, maps->sharpness,
                              maps->sharpness_plane);
}

void cn_all_in_focus_run(cn_all_in_focus *focus, cn_sweep *sweep, cn_buffer *image,
                         cn_buffer *depth)
{
    const cn_projection *maps = &focus->projection;
    const cn_grid pixels = {.x = maps->width * maps->height};
    const int total = focus->planes.count;
    const int chunk = cn_sweep_chunk(sweep);
    cn_arena_reserve(focus->arena, &focus->amplitudes,
                     (size_t)chunk * (size_t)pixels.x * sizeof(float));
    for (int first = 0; first < total; first += chunk) {
        const int count = CN_MIN(chunk, total - first);
        cn_sweep_planes(sweep, first, count, CN_PLANE_AMPLITUDE, focus->amplitudes);
        cn_projection_add(maps, focus->amplitudes, first, count);
    }
    spread_planes(focus);
    for (int first = 0; first < total; first += chunk) {
        const int count = CN_MIN(chunk, total - first);
        if (count < total)
            cn_sweep_planes(sweep, first, count, CN_PLANE_AMPLITUDE, focus->amplitudes);
        cn_launch_pick_from_planes(maps->device, pixels, focus->amplitudes, pixels.x, first, count,
                                   maps->sharpness_plane, image);
    }
    if (depth)
        cn_launch_planes_to_depth(maps->device, pixels, maps->sharpness_plane,
                                  (float)focus->planes.first, (float)focus->planes.step, depth);
}
