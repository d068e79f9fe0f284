#include "holo/beam.h"

#include "holo/beam.cl.h"

cn_beam cn_beam_create(cn_arena *arena, int width, int height, double sigma)
{
    const cn_smooth profile = cn_smooth_create(arena, width, height, sigma);
    const size_t cells = (size_t)profile.columns * (size_t)profile.rows;
    return (cn_beam){.profile = profile,
                     .means = cn_arena_buffer(arena, cells * 2 * sizeof(float)),
                     .is_dark = cn_arena_buffer(arena, cells * sizeof(int32_t)),
                     .is_shaded = cn_arena_buffer(arena, cells * sizeof(int32_t))};
}

void cn_beam_find(const cn_beam *beam, const cn_buffer *light)
{
    const cn_smooth *profile = &beam->profile;
    cn_device *device = profile->device;
    const int columns = profile->columns, rows = profile->rows;
    const cn_grid cells = {.x = columns, .y = rows};
    cn_smooth_pool(profile, light, beam->means);
    cn_smooth_blur(profile, beam->means);
    cn_launch_beam_find_dark(device, cells, beam->means, profile->cells, columns, rows,
                             beam->is_dark);
    cn_launch_beam_find_shaded(device, cells, beam->is_dark, columns, rows, beam->is_shaded);
    cn_launch_beam_bridge(device, cells, beam->means, beam->is_shaded, columns, rows,
                          profile->cells);
    cn_smooth_blur(profile, profile->cells);
}
