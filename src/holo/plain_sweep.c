/* The sweep as separate steps round a plain transform, for sizes without fused kernels. */
#include "core/arithmetic.h"
#include "holo/spectrum.cl.h"
#include "holo/spectrum.h"
#include "holo/sweep_engine.h"

/* A batch that stays in the cache between the steps. */
#define BATCH_BYTES ((size_t)24 << 20)

typedef struct plain_sweep {
    cn_spectrum spectrum;
    cn_buffer *waves, *fields;
    int batch;
} plain_sweep;

static cornu_status create(void *state, cn_arena *arena, const cn_geometry *geometry, int *batch,
                           cn_error *error)
{
    plain_sweep *sweep = state;
    const size_t plane_bytes = cn_spectrum_bytes(geometry);
    sweep->waves = cn_arena_buffer(arena, plane_bytes);
    CN_TRY(cn_spectrum_create(arena, geometry, &sweep->spectrum, error));
    *batch = sweep->batch =
        CN_MIN(*batch, cn_spectrum_batch(&sweep->spectrum, plane_bytes, BATCH_BYTES));
    sweep->fields = cn_arena_buffer(arena, (size_t)sweep->batch * plane_bytes);
    return cn_device_status(arena->device, error);
}

static void destroy(void *state)
{
    cn_spectrum_destroy(&((plain_sweep *)state)->spectrum);
}

static void load(void *state, const cn_buffer *contrast)
{
    plain_sweep *sweep = state;
    cn_spectrum_transform(&sweep->spectrum, contrast, sweep->waves);
}

static void make_fields(plain_sweep *sweep, int first, int count)
{
    const cn_spectrum *spectrum = &sweep->spectrum;
    const cn_grid grid = {spectrum->geometry.padded_width, spectrum->geometry.padded_height, count};
    cn_launch_spectrum_propagate(spectrum->device, grid, sweep->waves, spectrum->first_phases,
                                 spectrum->phase_steps, spectrum->bands, grid.x, grid.y, first,
                                 sweep->fields);
    cn_fft_run(spectrum->fft, sweep->fields, count, CN_FFT_INVERSE);
}

static void planes(void *state, int first, int count, cn_plane_kind kind, cn_buffer *output)
{
    plain_sweep *sweep = state;
    const cn_geometry *geometry = &sweep->spectrum.geometry;
    for (int done = 0; done < count; done += sweep->batch) {
        const cn_grid grid = {geometry->width, geometry->height,
                              CN_MIN(sweep->batch, count - done)};
        make_fields(sweep, first + done, grid.z);
        cn_launch_field_to_planes(sweep->spectrum.device, grid, sweep->fields,
                                  geometry->padded_width, geometry->padded_height, 1, (int)kind,
                                  grid.x, grid.y, done, output);
    }
}

static void minimum(void *state, cn_buffer *output)
{
    plain_sweep *sweep = state;
    const cn_geometry *geometry = &sweep->spectrum.geometry;
    const cn_grid frame = {.x = geometry->width, .y = geometry->height};
    cn_spectrum_begin_minimum(&sweep->spectrum, output);
    for (int first = 0; first < geometry->planes.count; first += sweep->batch) {
        const int count = CN_MIN(sweep->batch, geometry->planes.count - first);
        make_fields(sweep, first, count);
        cn_launch_field_to_least(sweep->spectrum.device, frame, sweep->fields,
                                 geometry->padded_width, geometry->padded_height, count, frame.x,
                                 output);
    }
    cn_spectrum_end_minimum(&sweep->spectrum, output);
}

static void brightest(void *state, int bundle, int first, int count, cn_buffer *output)
{
    plain_sweep *sweep = state;
    const cn_geometry *geometry = &sweep->spectrum.geometry;
    const cn_grid frame = {.x = geometry->width, .y = geometry->height};
    for (int plane = 0; plane < count * bundle; plane++) {
        make_fields(sweep, first * bundle + plane, 1);
        cn_launch_field_to_brightest(sweep->spectrum.device, frame, sweep->fields,
                                     geometry->padded_width, frame.x, frame.y, plane / bundle,
                                     plane % bundle, output);
    }
}

const cn_sweep_engine cn_plain_sweep = {
    sizeof(plain_sweep), NULL, create, destroy, load, planes, minimum, brightest};
