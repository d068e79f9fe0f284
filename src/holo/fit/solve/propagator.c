#include "holo/fit/solve/propagator.h"

#include "core/arithmetic.h"
#include "holo/fit/solve/propagator.cl.h"
#include "holo/fit/solve/propagator_rows.cl.h"

#include <math.h>
#include <stdlib.h>

/* Enough planes at a time to keep a GPU busy with their particles. */
static const size_t GPU_PLANE_BYTES = (size_t)512 << 20;

static size_t plane_bytes(const cn_fit_limits *limits)
{
    return (size_t)limits->padded_width * limits->padded_height * 2 * sizeof(float);
}

static cornu_status upload_axial(cn_propagator *propagator, cn_arena *arena, cn_error *error)
{
    const int width = propagator->layout->limits.padded_width;
    const int height = propagator->layout->limits.padded_height;
    const size_t bytes = (size_t)width * (height / 2 + 1) * sizeof(uint32_t);
    uint32_t *table = malloc(bytes);
    if (!table)
        return cn_out_of_memory(error);
    for (int ky = 0; ky <= height / 2; ky++) {
        uint32_t *row = table + (size_t)ky * width;
        for (int kx = 0; kx <= width / 2; kx++) {
            const double fx = (double)kx / width, fy = (double)ky / height;
            const double cycles = cn_layout_axial(propagator->layout, sqrt(fx * fx + fy * fy));
            row[kx] = row[(width - kx) % width] = (uint32_t)llround(cycles * 0x1p32);
        }
    }
    propagator->axial = cn_arena_upload(arena, table, bytes);
    free(table);
    return CORNU_OK;
}

cornu_status cn_propagator_create(cn_propagator *propagator, cn_arena *arena,
                                  const cn_layout *layout, const cn_fft *fft, cn_error *error)
{
    cn_device *device = arena->device;
    *propagator = (cn_propagator){.device = device, .layout = layout, .fft = fft};
    CN_TRY(upload_axial(propagator, arena, error));
    const int width = layout->limits.padded_width, height = layout->limits.padded_height;
    if (cn_line_fft_fits(device, width)) {
        CN_TRY(cn_line_fft_create(arena, width, &propagator->rows, error));
        CN_TRY(cn_axis_create(arena, 1, height, width, &propagator->columns, error));
    }
    const size_t bytes = plane_bytes(&layout->limits);
    const size_t wanted = device->info.is_gpu ? GPU_PLANE_BYTES : 0;
    const size_t room = CN_MIN(wanted, cn_device_memory_left(device) / 4);
    propagator->slots =
        (int)CN_CLAMP(room / bytes, 1, (size_t)CN_MIN(layout->slab_count, CN_MAX_SLOTS));
    propagator->planes = cn_arena_buffer(arena, propagator->slots * bytes);
    return cn_device_status(device, error);
}

void cn_propagator_destroy(cn_propagator *propagator)
{
    cn_axis_destroy(propagator->columns);
}

static cn_slots slots_of(const int *planes, int count)
{
    cn_slots slots = {0};
    for (int slot = 0; slot < count; slot++)
        slots.z[slot] = planes[slot];
    return slots;
}

void cn_propagator_forward(const cn_propagator *propagator, const int *planes, int count,
                           bool replace, cn_buffer *spectrum)
{
    const cn_fit_limits *limits = &propagator->layout->limits;
    const cn_grid grid = {.x = limits->padded_width, .y = limits->padded_height};
    if (propagator->columns) {
        cn_axis_run(propagator->columns, propagator->planes, count, CN_FFT_FORWARD);
        cn_launch_fit_rows_forward(
            propagator->device, cn_line_fft_row_grid(&propagator->rows, grid.y), grid.x,
            propagator->planes, propagator->axial, spectrum, slots_of(planes, count), count,
            replace, grid.y, propagator->rows.twiddles);
        return;
    }
    if (replace)
        cn_buffer_fill(propagator->device, spectrum, 0, plane_bytes(limits));
    cn_fft_run(propagator->fft, propagator->planes, count, CN_FFT_FORWARD);
    for (int slot = 0; slot < count; slot++)
        cn_launch_fit_propagate_forward(propagator->device, grid, propagator->planes,
                                        propagator->axial, spectrum, planes[slot], slot, grid.x,
                                        grid.y);
}

void cn_propagator_back(const cn_propagator *propagator, const int *planes, int count,
                        const cn_buffer *spectrum)
{
    const cn_fit_limits *limits = &propagator->layout->limits;
    const cn_grid grid = {.x = limits->padded_width, .y = limits->padded_height};
    if (propagator->columns) {
        cn_grid rows = cn_line_fft_row_grid(&propagator->rows, grid.y);
        rows.y = count;
        cn_launch_fit_rows_back(propagator->device, rows, grid.x, spectrum, propagator->axial,
                                propagator->planes, slots_of(planes, count), grid.y,
                                propagator->rows.twiddles);
        cn_axis_run(propagator->columns, propagator->planes, count, CN_FFT_INVERSE);
        return;
    }
    for (int slot = 0; slot < count; slot++)
        cn_launch_fit_propagate_back(propagator->device, grid, spectrum, propagator->axial,
                                     propagator->planes, planes[slot], slot, grid.x, grid.y);
    cn_fft_run(propagator->fft, propagator->planes, count, CN_FFT_INVERSE);
}
