#include "image/smooth.h"

#include "core/arithmetic.h"
#include "image/smooth.cl.h"

#include <math.h>

enum { CELLS_PER_SIGMA = 3 };

static int cells_along(int pixels, double sigma)
{
    const double cells = ceil(pixels * CELLS_PER_SIGMA / sigma);
    return (int)CN_CLAMP(cells, 1, pixels);
}

cn_smooth cn_smooth_create(cn_arena *arena, int width, int height, double sigma)
{
    const int columns = cells_along(width, sigma), rows = cells_along(height, sigma);
    const size_t row_bytes = (size_t)columns * 2 * sizeof(float);
    return (cn_smooth){.device = arena->device,
                       .width = width,
                       .height = height,
                       .columns = columns,
                       .rows = rows,
                       .sigma = (float)sigma,
                       .cells = cn_arena_buffer(arena, row_bytes * rows),
                       .mean = cn_arena_buffer(arena, sizeof(float)),
                       .strips = cn_arena_buffer(arena, row_bytes * height),
                       .half_smoothed = cn_arena_buffer(arena, row_bytes * rows)};
}

void cn_smooth_pool(const cn_smooth *smooth, const cn_buffer *image, cn_buffer *means)
{
    cn_device *device = smooth->device;
    const int columns = smooth->columns, rows = smooth->rows;
    cn_launch_smooth_strips(device, (cn_grid){.x = columns, .y = smooth->height}, image,
                            smooth->width, columns, smooth->strips);
    cn_launch_smooth_cells(device, (cn_grid){.x = columns, .y = rows}, smooth->strips,
                           smooth->height, columns, rows, means);

    cn_buffer *row_means = smooth->strips;
    cn_launch_smooth_row_means(device, (cn_grid){.x = rows}, means, columns, row_means);
    cn_launch_smooth_mean(device, (cn_grid){.x = 1}, row_means, rows, smooth->mean);
}

void cn_smooth_blur(const cn_smooth *smooth, const cn_buffer *means)
{
    cn_device *device = smooth->device;
    const int columns = smooth->columns, rows = smooth->rows;
    const float sigma_x = smooth->sigma * (float)columns / (float)smooth->width;
    const float sigma_y = smooth->sigma * (float)rows / (float)smooth->height;
    cn_launch_smooth_along_rows(device, (cn_grid){.x = columns, .y = rows}, means, columns, rows,
                                sigma_x, smooth->half_smoothed);
    cn_launch_smooth_along_rows(device, (cn_grid){.x = rows, .y = columns}, smooth->half_smoothed,
                                rows, columns, sigma_y, smooth->cells);
}

void cn_smooth_run(const cn_smooth *smooth, const cn_buffer *image)
{
    cn_smooth_pool(smooth, image, smooth->cells);
    cn_smooth_blur(smooth, smooth->cells);
}
