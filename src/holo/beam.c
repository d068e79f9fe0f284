#include "holo/beam.h"

#include "core/arithmetic.h"
#include "holo/beam.cl.h"

/* In a frame of more sigmas a side, smoothing alone follows a Gaussian beam to about a hundredth.
 */
enum { SMALL_FRAME = 10 };

cn_beam cn_beam_create(cn_arena *arena, int width, int height, double sigma)
{
    const cn_smooth profile = cn_smooth_create(arena, width, height, sigma);
    const size_t cells = (size_t)profile.columns * (size_t)profile.rows;
    return (cn_beam){.profile = profile,
                     .means = cn_arena_buffer(arena, cells * 2 * sizeof(float)),
                     .is_dark = cn_arena_buffer(arena, cells * sizeof(int32_t)),
                     .is_shaded = cn_arena_buffer(arena, cells * sizeof(int32_t)),
                     .gaussian = cn_arena_buffer(arena, 4 * sizeof(float))};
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
    cn_launch_beam_bridge(device, cells, beam->means, beam->is_dark, beam->is_shaded, columns, rows,
                          profile->cells);
    if ((float)CN_MAX(profile->width, profile->height) > SMALL_FRAME * profile->sigma) {
        cn_smooth_blur(profile, profile->cells);
        return;
    }
    cn_launch_beam_fit_gaussian(device, (cn_grid){.x = 2}, profile->cells, profile->mean, columns,
                                rows, beam->gaussian);
    cn_launch_beam_apply_gaussian(device, cells, profile->cells, beam->gaussian, columns, rows, -1);
    cn_smooth_blur(profile, profile->cells);
    cn_launch_beam_apply_gaussian(device, cells, profile->cells, beam->gaussian, columns, rows, 1);
}
