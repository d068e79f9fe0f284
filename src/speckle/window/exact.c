#include "speckle/window/exact.h"

#include "speckle/window/any.cl.h"
#include "speckle/window/cpu_bands.h"
#include "speckle/window/packed.cl.h"

cn_exact cn_exact_create(cn_arena *arena, int width, int height, int pixel_bytes, int window)
{
    cn_exact exact = {arena->device, {width, height, window / 2, pixel_bytes}};
    if (arena->device->info.kind == CN_CPU)
        exact.scratch =
            cn_arena_buffer(arena, (size_t)cn_pool_threads(arena->device->pool) * CN_BAND_LINES *
                                       cn_band_line_words(width) * sizeof(uint32_t));
    return exact;
}

/* A band first reads a window of rows for nothing, so bands are as tall as they can be while there
 * are `wanted` of them in all. */
static int band_rows_for(cn_strips strips, int frames, int wanted, int tallest)
{
    const int bands = CN_DIVIDE_UP(wanted, frames);
    const int rows = CN_CLAMP(strips.height / bands, 2 * strips.radius + 2, tallest);
    return CN_DIVIDE_UP(strips.height, CN_MIN(CN_DIVIDE_UP(strips.height, rows), 65535));
}

static void run_on_cpu(const cn_exact *exact, const cn_buffer *pixels, int frames, cn_recipe recipe,
                       cn_buffer *results)
{
    cn_device *device = exact->device;
    cn_bands work = {exact->strips, recipe, pixels->memory, results->memory,
                     exact->scratch->memory};
    work.strips.band_rows =
        band_rows_for(work.strips, frames, 4 * cn_pool_threads(device->pool), work.strips.height);
    const size_t bands = CN_DIVIDE_UP(work.strips.height, work.strips.band_rows);
    cn_device_run(device, "window_bands", bands * (size_t)frames,
                  *CN_SIMD_CHOOSE(device->simd_level, cn_band_task), &work);
}

void cn_exact_run(const cn_exact *exact, const cn_buffer *pixels, int frames, cn_recipe recipe,
                  cn_buffer *results)
{
    cn_device *device = exact->device;
    if (device->info.kind == CN_CPU) {
        run_on_cpu(exact, pixels, frames, recipe, results);
        return;
    }
    cn_strips strips = exact->strips;
    const int window = 2 * strips.radius + 1, quads = CN_DIVIDE_UP(strips.width, 4);
    /* Enough work-items to fill each multiprocessor twice. */
    const int wanted = CN_DIVIDE_UP(2048 * device->info.compute_units, quads);
    strips.band_rows = band_rows_for(strips, frames, wanted, 32 + 4 * window);
    if (window >= 5 && window <= 15 && strips.width % 4 == 0) {
        const cn_grid grid = {CN_DIVIDE_UP(quads, CN_PACKED_STRIP),
                              CN_DIVIDE_UP(strips.height, strips.band_rows), frames,
                              CN_PACKED_GROUP};
        (strips.pixel_bytes == 1 ? cn_launch_packed_window_8 : cn_launch_packed_window_16)(
            device, grid, window, pixels, strips, recipe, results);
        return;
    }
    const int margin = strips.radius / 4 + 1;
    const cn_grid grid = {CN_DIVIDE_UP(quads, CN_ANY_GROUP - 2 * margin),
                          CN_DIVIDE_UP(strips.height, strips.band_rows), frames, CN_ANY_GROUP};
    cn_launch_any_window(device, grid, pixels, strips, margin, recipe, results);
}
