#include "fft/cpu_fft.h"

#include "core/arithmetic.h"
#include "fft/cpu_fft_passes.h"

#include <stdlib.h>

struct cn_cpu_fft {
    cn_device *device;
    cn_line_plan plan;
    cn_buffer *scratch;
};

cornu_status cn_cpu_fft_create(cn_arena *arena, int length, cn_cpu_fft **fft, cn_error *error)
{
    cn_cpu_fft made = {.device = arena->device};
    CN_TRY(cn_line_plan_create(arena, length, &made.plan, error));
    const size_t workers = (size_t)cn_pool_threads(made.device->pool);
    const size_t tiles = (size_t)(CN_BAND_COLUMNS / cn_device_lanes(made.device));
    made.scratch = cn_arena_buffer(arena, workers * tiles * cn_tile_bytes(made.device, &made.plan));
    CN_TRY(cn_device_status(made.device, error));
    *fft = malloc(sizeof made);
    if (!*fft)
        return cn_out_of_memory(error);
    **fft = made;
    return CORNU_OK;
}

void cn_cpu_fft_destroy(cn_cpu_fft *fft)
{
    free(fft);
}

void cn_cpu_fft_run(const cn_cpu_fft *fft, cn_buffer *data, int outer, int inner,
                    cn_fft_direction direction)
{
    if (!data) /* its allocation failed, and the device will say so */
        return;
    cn_device *device = fft->device;
    const cn_fft_passes *passes = CN_SIMD_CHOOSE(device->simd_level, cn_fft_passes);

    cn_fft_pass pass = {.plan = &fft->plan,
                        .data = data->memory,
                        .outer = outer,
                        .inner = inner,
                        .forward = direction == CN_FFT_FORWARD,
                        .scratch = fft->scratch->memory,
                        .tile_bytes = cn_tile_bytes(device, &fft->plan)};
    if (inner == 1)
        cn_device_run(device, "fft_rows", CN_DIVIDE_UP((size_t)outer, CN_BAND_ROWS), passes->rows,
                      &pass);
    else
        cn_device_run(device, "fft_columns",
                      (size_t)outer * CN_DIVIDE_UP((size_t)inner, CN_BAND_COLUMNS), passes->columns,
                      &pass);
}
