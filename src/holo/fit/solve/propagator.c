#include "holo/fit/solve/propagator.h"

#include "core/arithmetic.h"
#include "holo/fit/resident_list.h"
#include "holo/fit/solve/propagator.cl.h"
#include "holo/fit/solve/propagator_lines.cl.h"
#include "holo/fit/solve/propagator_passes.h"

#include <math.h>
#include <stdlib.h>

/* Enough planes at a time to keep a GPU busy with their particles, and to make little of reading
 * the spectrum. */
static const size_t GPU_PLANE_BYTES = (size_t)1400 << 20;

size_t cn_padded_bytes(const cn_fit_limits *limits)
{
    return (size_t)limits->padded_width * limits->padded_height * 2 * sizeof(float);
}

cn_slots cn_frame_slots(const cn_fit_limits *limits)
{
    return (cn_slots){{{.width = limits->width, .height = limits->height}}, 1};
}

typedef struct axial_job {
    const cn_layout *layout;
    size_t lanes;
    uint32_t *table;
} axial_job;

static void fill_axial(void *argument, size_t kx, int worker)
{
    (void)worker;
    const axial_job *job = argument;
    const size_t width = (size_t)job->layout->limits.padded_width, lanes = job->lanes;
    const size_t height = (size_t)job->layout->limits.padded_height, rows = height / 2 + 1;
    const size_t mirror = (width - kx) % width;
    for (size_t ky = 0; ky < rows; ky++) {
        const double fx = (double)kx / (double)width, fy = (double)ky / (double)height;
        const double cycles = cn_layout_axial(job->layout, sqrt(fx * fx + fy * fy));
        job->table[(kx / lanes * rows + ky) * lanes + kx % lanes] =
            job->table[(mirror / lanes * rows + ky) * lanes + mirror % lanes] =
                (uint32_t)llround(cycles * 0x1p32);
    }
}

static cornu_status upload_axial(cn_propagator *propagator, cn_arena *arena, cn_error *error)
{
    const cn_fit_limits *limits = &propagator->layout->limits;
    const size_t bytes =
        (size_t)limits->padded_width * (limits->padded_height / 2 + 1) * sizeof(uint32_t);
    axial_job job = {propagator->layout, (size_t)cn_kernel_lanes(arena->device), malloc(bytes)};
    if (!job.table)
        return cn_out_of_memory(error);
    cn_device_run(arena->device, "fit_axial", (size_t)limits->padded_width / 2 + 1, fill_axial,
                  &job);
    propagator->axial = cn_arena_upload(arena, job.table, bytes);
    free(job.table);
    return CORNU_OK;
}

static size_t tile_bytes(const cn_propagator *propagator)
{
    return CN_MAX(cn_tile_bytes(propagator->device, &propagator->along_x),
                  cn_tile_bytes(propagator->device, &propagator->along_y));
}

static cornu_status plan_transforms(cn_propagator *propagator, cn_arena *arena, cn_error *error)
{
    const cn_device *device = arena->device;
    const int width = propagator->layout->limits.padded_width;
    const int height = propagator->layout->limits.padded_height;
    if (device->info.kind == CN_CPU) {
        CN_TRY(cn_line_plan_create(arena, width, &propagator->along_x, error));
        CN_TRY(cn_line_plan_create(arena, height, &propagator->along_y, error));
        propagator->tiles =
            cn_arena_buffer(arena, cn_pool_threads(device->pool) * tile_bytes(propagator));
        return CORNU_OK;
    }
    if (!cn_line_fft_fits(device, width) || !cn_line_fft_fits(device, height))
        return cn_fft_create(arena, width, height, &propagator->fft, error);
    CN_TRY(cn_line_fft_create(arena, width, &propagator->rows, error));
    return cn_line_fft_create(arena, height, &propagator->columns, error);
}

cornu_status cn_propagator_create(cn_propagator *propagator, cn_arena *arena,
                                  const cn_layout *layout, cn_error *error)
{
    cn_device *device = arena->device;
    *propagator = (cn_propagator){.device = device, .layout = layout};
    CN_TRY(upload_axial(propagator, arena, error));
    CN_TRY(plan_transforms(propagator, arena, error));
    const size_t bytes = cn_padded_bytes(&layout->limits);
    const size_t wanted =
        device->info.is_gpu ? CN_MIN(GPU_PLANE_BYTES, device->info.max_buffer_bytes) : 0;
    const size_t room = CN_MIN(wanted, cn_device_memory_left(device) / 6);
    propagator->slots =
        (int)CN_CLAMP(room / bytes, 1, (size_t)CN_MIN(layout->slab_count, CN_MAX_SLOTS));
    propagator->planes = cn_arena_buffer(arena, propagator->slots * bytes);
    cn_buffer_fill(device, propagator->planes, 0, propagator->slots * bytes);
    if (!propagator->fft)
        propagator->between = cn_arena_buffer(arena, propagator->slots * bytes);
    return cn_device_status(device, error);
}

void cn_propagator_destroy(cn_propagator *propagator)
{
    cn_fft_destroy(propagator->fft);
}

static void run_on_cpu(const cn_propagator *propagator, cn_window window, bool is_forward,
                       bool replace, const cn_buffer *spectrum)
{
    cn_device *device = propagator->device;
    const cn_propagator_passes *passes = CN_SIMD_CHOOSE(device->simd_level, cn_propagator_passes);
    const int lanes = cn_device_lanes(device);
    const size_t groups = (size_t)CN_DIVIDE_UP(window.height, lanes),
                 strips = (size_t)(propagator->along_x.length / lanes);
    cn_propagator_job job = {propagator, window, spectrum, replace, tile_bytes(propagator)};
    if (is_forward) {
        cn_device_run(device, "fit_rows_forward", groups, passes->rows_forward, &job);
        cn_device_run(device, "fit_columns_forward", strips, passes->columns_forward, &job);
    } else {
        cn_device_run(device, "fit_columns_back", strips, passes->columns_back, &job);
        cn_device_run(device, "fit_rows_back", groups, passes->rows_back, &job);
    }
}

/* The rows of all windows, one after another. */
static cn_grid row_grid(const cn_propagator *propagator, const cn_slots *slots)
{
    int rows = 0;
    for (int slot = 0; slot < slots->count; slot++)
        rows += slots->windows[slot].height;
    return cn_line_fft_row_grid(&propagator->rows, rows);
}

void cn_propagator_forward(const cn_propagator *propagator, cn_slots slots, bool replace,
                           cn_buffer *spectrum)
{
    cn_device *device = propagator->device;
    const cn_fit_limits *limits = &propagator->layout->limits;
    const int width = limits->padded_width, height = limits->padded_height;
    if (device->info.kind == CN_CPU) {
        run_on_cpu(propagator, slots.windows[0], true, replace, spectrum);
    } else if (propagator->fft) {
        cn_launch_fit_darken_outside(device, (cn_grid){width, height, slots.count},
                                     propagator->planes, slots, width, height);
        cn_fft_run(propagator->fft, propagator->planes, slots.count, CN_FFT_FORWARD);
        cn_launch_fit_propagate_forward(device, cn_spectrum_grid(device, limits),
                                        propagator->planes, propagator->axial, spectrum, slots,
                                        replace, width, height);
    } else {

        cn_launch_fit_rows_forward(device, row_grid(propagator, &slots), width, propagator->planes,
                                   propagator->between, slots, height, propagator->rows.twiddles);
        cn_launch_fit_columns_forward(device, cn_line_fft_column_grid(&propagator->columns, width),
                                      height, propagator->between, propagator->axial, spectrum,
                                      slots, replace, width, propagator->columns.twiddles);
    }
}

void cn_propagator_back(const cn_propagator *propagator, cn_slots slots, const cn_buffer *spectrum)
{
    cn_device *device = propagator->device;
    const cn_fit_limits *limits = &propagator->layout->limits;
    const int width = limits->padded_width, height = limits->padded_height;
    if (device->info.kind == CN_CPU) {
        run_on_cpu(propagator, slots.windows[0], false, false, spectrum);
    } else if (propagator->fft) {
        cn_launch_fit_propagate_back(device, cn_spectrum_grid(device, limits), spectrum,
                                     propagator->axial, propagator->planes, slots, width, height);
        cn_fft_run(propagator->fft, propagator->planes, slots.count, CN_FFT_INVERSE);
    } else {
        const int interleave =
            propagator->columns.group_columns == 1 || propagator->rows.group_rows >= 4 ? 2 : 1;
        cn_grid columns = cn_line_fft_column_grid(&propagator->columns, width);
        columns.y = columns.x;
        columns.x = slots.count;
        cn_launch_fit_columns_back(device, columns, height, spectrum, propagator->axial,
                                   propagator->between, slots, width, interleave,
                                   propagator->columns.twiddles);
        cn_launch_fit_rows_back(device, row_grid(propagator, &slots), width, propagator->between,
                                propagator->planes, slots, height, interleave,
                                propagator->rows.twiddles);
    }
}
