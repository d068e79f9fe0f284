#include "fft/line_fft.h"

#include "core/arithmetic.h"
#include "fft/line_plan.h"

#include <math.h>
#include <stdlib.h>

static int plan_of(int length)
{
    return CN_LINE_PLAN(length);
}

static cn_line_fft lay_out(const cn_device *device, int length, int plan)
{
    const int items = CN_PLAN_ITEMS(plan);
    const int pitch = CN_LINE_PITCH(length, CN_PLAN_RADIX(plan, 0));
    const bool is_cuda = device->info.kind == CN_CUDA;
    const size_t line_bytes = (size_t)pitch * sizeof(float) * (is_cuda ? 2 : 1);
    const int rows = CN_GROUP_ROWS(pitch, items);
    const int columns = CN_GROUP_COLUMNS(pitch, items, is_cuda);
    return (cn_line_fft){
        .length = length,
        .group_rows = rows,
        .group_columns = columns,
        .row_group = {.group_size = rows * items, .local_bytes = (size_t)rows * line_bytes},
        .column_group = {.group_size = columns * items,
                         .local_bytes = (size_t)columns * line_bytes}};
}

bool cn_line_fft_fits(const cn_device *device, int length)
{
    const int plan = plan_of(length);
    if (device->info.kind == CN_CPU || plan == 0)
        return false;
    /* A group of rows is never the larger. */
    const cn_grid group = lay_out(device, length, plan).column_group;
    return group.group_size <= device->info.max_group_size &&
           group.local_bytes <= device->info.local_memory_bytes;
}

cornu_status cn_line_fft_create(cn_arena *arena, int length, cn_line_fft *line, cn_error *error)
{
    const int plan = plan_of(length);
    if (plan == 0)
        return cn_fail(error, CORNU_ERROR_DEVICE, "internal error: %d is no fast length", length);
    *line = lay_out(arena->device, length, plan);
    float *twiddles = malloc(2 * sizeof *twiddles * (size_t)length);
    if (!twiddles)
        return cn_out_of_memory(error);
    size_t count = 0;
    for (int pass = 1, done = CN_PLAN_RADIX(plan, 0); pass < 3; pass++) {
        const int radix = CN_PLAN_RADIX(plan, pass);
        for (int leg = 1; leg < radix; leg++)
            for (int k = 0; k < done; k++) {
                const double angle = 2 * CN_PI * leg * k / (done * radix);
                twiddles[count++] = (float)cos(angle);
                twiddles[count++] = (float)sin(angle);
            }
        done *= radix;
    }
    line->twiddles = cn_arena_upload(arena, twiddles, count * sizeof *twiddles);
    free(twiddles);
    return cn_device_status(arena->device, error);
}

cn_grid cn_line_fft_row_grid(const cn_line_fft *line, int rows)
{
    cn_grid grid = line->row_group;
    grid.x = CN_DIVIDE_UP(rows, line->group_rows);
    return grid;
}

cn_grid cn_line_fft_column_grid(const cn_line_fft *line, int columns)
{
    cn_grid grid = line->column_group;
    grid.x = CN_DIVIDE_UP(columns, line->group_columns);
    return grid;
}
