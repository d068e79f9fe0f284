#include "speckle/screen.h"

#include "core/arithmetic.h"
#include "speckle/screen.cl.h"

#include <string.h>

/* Work-items that share a column of tiles in the search for the peak. */
enum { PEAK_ITEMS = 4 };

void cn_screen_start(cn_screen *screen, cn_arena *arena, cn_image_format format, double saturation)
{
    screen->device = arena->device;
    screen->tiling = (cn_tiling){format.width,
                                 format.height,
                                 CN_DIVIDE_UP(format.width, CN_TILE),
                                 CN_DIVIDE_UP(format.height, CN_TILE),
                                 (int)cn_dtype_size(format.dtype),
                                 (float)saturation};
    if (format.frames == 0 || format.width < CN_TILE || format.height < CN_TILE)
        return;
    screen->capacity = CN_MIN(format.frames, CN_MOST_SCREENED);
    const size_t tiles = (size_t)screen->capacity * screen->tiling.columns * screen->tiling.rows;
    screen->tiles = cn_arena_buffer(arena, tiles * sizeof(cn_tile));
    screen->remedies = cn_arena_buffer(arena, tiles * sizeof(cn_remedy));
    screen->findings = cn_arena_buffer(arena, sizeof screen->found);
}

cornu_status cn_screen_run(cn_screen *screen, const cn_buffer *pixels, int frames, cn_error *error)
{
    if (screen->capacity == 0)
        return CORNU_OK;
    cn_device *device = screen->device;
    const cn_tiling tiling = screen->tiling;
    const cn_grid tiles = {tiling.columns, tiling.rows, frames, .grain = 512};
    const size_t bytes = (size_t)frames * sizeof *screen->found;
    cn_buffer_fill(device, screen->findings, 0, bytes);
    (tiling.pixel_bytes == 1 ? cn_launch_screen_tiles_8
     : tiling.pixel_bytes == 2
         ? cn_launch_screen_tiles_16
         : cn_launch_screen_tiles_32)(device, tiles, tiling, pixels, screen->tiles);
    cn_launch_screen_peak(device, (cn_grid){tiling.columns, PEAK_ITEMS, frames}, tiling, PEAK_ITEMS,
                          screen->tiles, screen->findings);
    cn_launch_screen_count(device, tiles, tiling, pixels, screen->tiles, screen->findings);
    cn_launch_screen_judge(device, tiles, tiling, pixels, screen->tiles, screen->remedies,
                           screen->findings);
    return cn_buffer_read(device, screen->findings, 0, screen->found, bytes, error);
}

cn_blemishes cn_screen_blemishes(const cn_screen *screen, int frame)
{
    if (screen->capacity == 0)
        return (cn_blemishes){0};
    const uint32_t *found = screen->found[frame];
    const double tiles = (double)screen->tiling.columns * screen->tiling.rows;
    float peak;
    memcpy(&peak, &found[CN_PEAK_BITS], sizeof peak);
    return (cn_blemishes){found[CN_BLEMISHED] > 0, peak,
                          found[CN_CLIPPED] / (tiles * CN_TILE_PIXELS),
                          found[CN_LOST_TILES] / tiles};
}

void cn_screen_repair(const cn_screen *screen, const cn_buffer *pixels, int frame,
                      cn_buffer *floats)
{
    const cn_tiling tiling = screen->tiling;
    cn_launch_screen_copy(screen->device, (cn_grid){tiling.width, tiling.height}, tiling, pixels,
                          frame, floats);
    if (cn_screen_blemishes(screen, frame).needs_repair)
        cn_launch_screen_repair(screen->device,
                                (cn_grid){tiling.columns, tiling.height, .grain = 2048}, tiling,
                                pixels, frame, screen->remedies, screen->findings, floats);
}
