#include "holo/fit/carrier.h"

#include "core/arithmetic.h"
#include "holo/fit/carrier.cl.h"
#include "holo/fit/carrier_rows.cl.h"

#include <math.h>
#include <stdlib.h>

/* Enough planes at a time to keep a GPU busy with their discs. */
static const size_t GPU_PLANE_BYTES = (size_t)512 << 20;

static size_t plane_bytes(const cn_fit_limits *limits)
{
    return (size_t)limits->padded_width * limits->padded_height * 2 * sizeof(float);
}

static cornu_status upload_axial(cn_carrier *carrier, cn_arena *arena, cn_error *error)
{
    const int width = carrier->layout->limits.padded_width;
    const int height = carrier->layout->limits.padded_height;
    const size_t bytes = (size_t)width * (height / 2 + 1) * sizeof(uint32_t);
    uint32_t *table = malloc(bytes);
    if (!table)
        return cn_out_of_memory(error);
    for (int ky = 0; ky <= height / 2; ky++) {
        uint32_t *row = table + (size_t)ky * width;
        for (int kx = 0; kx <= width / 2; kx++) {
            const double fx = (double)kx / width, fy = (double)ky / height;
            const double cycles = cn_layout_axial(carrier->layout, sqrt(fx * fx + fy * fy));
            row[kx] = row[(width - kx) % width] = (uint32_t)llround(cycles * 0x1p32);
        }
    }
    carrier->axial = cn_arena_upload(arena, table, bytes);
    free(table);
    return CORNU_OK;
}

cornu_status cn_carrier_create(cn_carrier *carrier, cn_arena *arena, const cn_layout *layout,
                               const cn_fft *fft, cn_error *error)
{
    cn_device *device = arena->device;
    *carrier = (cn_carrier){.device = device, .layout = layout, .fft = fft};
    CN_TRY(upload_axial(carrier, arena, error));
    const int width = layout->limits.padded_width, height = layout->limits.padded_height;
    if (cn_line_fft_fits(device, width)) {
        CN_TRY(cn_line_fft_create(arena, width, &carrier->rows, error));
        CN_TRY(cn_axis_create(arena, 1, height, width, &carrier->columns, error));
    }
    const size_t bytes = plane_bytes(&layout->limits);
    const size_t wanted = device->info.is_gpu ? GPU_PLANE_BYTES : 0;
    const size_t room = CN_MIN(wanted, cn_device_memory_left(device) / 4);
    carrier->slots =
        (int)CN_CLAMP(room / bytes, 1, (size_t)CN_MIN(layout->slab_count, CN_MAX_SLOTS));
    carrier->planes = cn_arena_buffer(arena, carrier->slots * bytes);
    return cn_device_status(device, error);
}

void cn_carrier_destroy(cn_carrier *carrier)
{
    cn_axis_destroy(carrier->columns);
}

static cn_slots slots_of(const cn_slab_plane *planes, int count)
{
    cn_slots slots = {0};
    for (int slot = 0; slot < count; slot++)
        slots.planes[slot] = planes[slot];
    return slots;
}

void cn_carrier_forward(const cn_carrier *carrier, const cn_slab_plane *planes, int count,
                        bool replace, cn_buffer *spectrum)
{
    const cn_fit_limits *limits = &carrier->layout->limits;
    const cn_grid grid = {.x = limits->padded_width, .y = limits->padded_height};
    if (carrier->columns) {
        cn_axis_run(carrier->columns, carrier->planes, count, CN_FFT_FORWARD);
        cn_launch_fit_rows_forward(carrier->device, cn_line_fft_row_grid(&carrier->rows, grid.y),
                                   grid.x, carrier->planes, carrier->axial, spectrum,
                                   slots_of(planes, count), count, replace, grid.y,
                                   carrier->rows.twiddles);
        return;
    }
    if (replace)
        cn_buffer_fill(carrier->device, spectrum, 0, plane_bytes(limits));
    cn_fft_run(carrier->fft, carrier->planes, count, CN_FFT_FORWARD);
    for (int slot = 0; slot < count; slot++)
        cn_launch_fit_carry_forward(carrier->device, grid, carrier->planes, carrier->axial,
                                    spectrum, planes[slot], slot, grid.x, grid.y);
}

void cn_carrier_back(const cn_carrier *carrier, const cn_slab_plane *planes, int count,
                     const cn_buffer *spectrum)
{
    const cn_fit_limits *limits = &carrier->layout->limits;
    const cn_grid grid = {.x = limits->padded_width, .y = limits->padded_height};
    if (carrier->columns) {
        cn_grid rows = cn_line_fft_row_grid(&carrier->rows, grid.y);
        rows.y = count;
        cn_launch_fit_rows_back(carrier->device, rows, grid.x, spectrum, carrier->axial,
                                carrier->planes, slots_of(planes, count), grid.y,
                                carrier->rows.twiddles);
        cn_axis_run(carrier->columns, carrier->planes, count, CN_FFT_INVERSE);
        return;
    }
    for (int slot = 0; slot < count; slot++)
        cn_launch_fit_carry_back(carrier->device, grid, spectrum, carrier->axial, carrier->planes,
                                 planes[slot], slot, grid.x, grid.y);
    cn_fft_run(carrier->fft, carrier->planes, count, CN_FFT_INVERSE);
}
