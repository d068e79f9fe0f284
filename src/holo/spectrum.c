#include "holo/spectrum.h"

#include "core/arithmetic.h"
#include "holo/spectrum.cl.h"

#include <stdlib.h>

static cornu_status upload_tables(cn_arena *arena, cn_spectrum *spectrum, cn_error *error)
{
    const cn_geometry *geometry = &spectrum->geometry;
    const size_t size = cn_transfer_table_size(geometry);
    const size_t planes = (size_t)geometry->planes.count;
    uint32_t *phases = malloc(2 * size * sizeof *phases);
    cn_band *bands = malloc(planes * sizeof *bands);
    const bool allocated = phases && bands;
    if (allocated) {
        cn_transfer_tables(arena->device, geometry, phases, phases + size);
        for (size_t plane = 0; plane < planes; plane++)
            bands[plane] = cn_transfer_band(geometry, (int)plane);
        spectrum->first_phases = cn_arena_upload(arena, phases, size * sizeof *phases);
        spectrum->phase_steps = cn_arena_upload(arena, phases + size, size * sizeof *phases);
        spectrum->bands = cn_arena_upload(arena, bands, planes * sizeof *bands);
    }
    free(phases);
    free(bands);
    return allocated ? cn_device_status(arena->device, error) : cn_out_of_memory(error);
}

cornu_status cn_spectrum_create(cn_arena *arena, const cn_geometry *geometry, cn_spectrum *spectrum,
                                cn_error *error)
{
    *spectrum = (cn_spectrum){.device = arena->device, .geometry = *geometry};
    CN_TRY(cn_fft_create(arena, geometry->padded_width, geometry->padded_height, &spectrum->fft,
                         error));
    return upload_tables(arena, spectrum, error);
}

void cn_spectrum_destroy(cn_spectrum *spectrum)
{
    cn_fft_destroy(spectrum->fft);
}

size_t cn_spectrum_bytes(const cn_geometry *geometry)
{
    return (size_t)geometry->padded_width * (size_t)geometry->padded_height * 2 * sizeof(float);
}

void cn_spectrum_transform(const cn_spectrum *spectrum, const cn_buffer *contrast, cn_buffer *waves)
{
    const cn_geometry *geometry = &spectrum->geometry;
    const cn_grid padded = {.x = geometry->padded_width, .y = geometry->padded_height};
    cn_launch_spectrum_pad(spectrum->device, padded, contrast, geometry->width, geometry->height,
                           padded.x, (float)(1.0 / padded.x / padded.y), waves);
    cn_fft_run(spectrum->fft, waves, 1, CN_FFT_FORWARD);
}

int cn_spectrum_batch(const cn_spectrum *spectrum, size_t plane_bytes, size_t most_bytes)
{
    const cn_device *device = spectrum->device;
    const size_t share = CN_MIN(cn_device_memory_left(device) / 3, device->info.max_buffer_bytes);
    const size_t fitting = CN_MIN(share, most_bytes) / plane_bytes;
    const size_t useful = (size_t)CN_MIN(spectrum->geometry.planes.count, 1024);
    return (int)CN_CLAMP(fitting, 1, useful);
}

void cn_spectrum_begin_minimum(const cn_spectrum *spectrum, cn_buffer *minimum)
{
    const uint32_t infinity = 0x7f800000u;
    const cn_geometry *geometry = &spectrum->geometry;
    cn_buffer_fill(spectrum->device, minimum, infinity,
                   (size_t)geometry->width * (size_t)geometry->height * sizeof(float));
}

void cn_spectrum_end_minimum(const cn_spectrum *spectrum, cn_buffer *minimum)
{
    const cn_grid frame = {.x = spectrum->geometry.width, .y = spectrum->geometry.height};
    cn_launch_power_to_amplitude(spectrum->device, frame, frame.x, minimum);
}
