/* The sweep on a GPU, in the two fused passes of gpu_sweep.cl. */
#include "core/arithmetic.h"
#include "fft/line_fft.h"
#include "holo/gpu_sweep.cl.h"
#include "holo/spectrum.cl.h"
#include "holo/spectrum.h"
#include "holo/sweep_engine.h"

/* Long batches spread the cost of starting a pass, and of reading the spectrum, over many planes;
 * and planes that fit in one are reconstructed only once for a threshold. The card's size sets the
 * length, so that workers that share its budget keep that gain. The budget still limits it. */
static size_t batch_bytes(const cn_device *device)
{
    const size_t gibibyte = (size_t)1 << 30;
    return CN_CLAMP(device->info.memory_bytes / 16, gibibyte, 3 * gibibyte);
}

/* Groups that each compute unit gets from one launch. Both were chosen by timing. */
enum { COLUMN_GROUPS_PER_UNIT = 8, ROW_GROUPS_PER_UNIT = 16 };

typedef struct gpu_sweep {
    cn_spectrum spectrum;
    cn_line_fft rows, columns;
    cn_arena *arena;
    cn_buffer *waves, *steps; /* see spectrum_to_polar */
    cn_buffer *between;       /* also where the forward transform runs */
    cn_buffer *field;         /* one complex plane, if phases are asked for */
    cn_sweep_batch layout;
    int batch;
} gpu_sweep;

static bool suits(const cn_device *device, const cn_geometry *geometry)
{
    return cn_line_fft_fits(device, geometry->padded_width) &&
           cn_line_fft_fits(device, geometry->padded_height);
}

static cn_sweep_batch lay_out(const cn_geometry *geometry, int group_columns, int group_rows)
{
    /* Longer runs write faster, but interleaving more rows than a group reads slows reading.
     * Single columns need one of four to fill a sector. */
    const bool interleaves_four = group_columns == 1 || group_rows >= 4;
    const int interleave = group_columns >= 8 ? 0 : interleaves_four ? 2 : 1;
    return (cn_sweep_batch){.width = geometry->width,
                            .height = geometry->height,
                            .padded_width = geometry->padded_width,
                            .rows = CN_ROUND_UP(geometry->height, 1 << CN_SWEEP_MAX_INTERLEAVE),
                            .interleave = interleave};
}

static cornu_status create(void *state, cn_arena *arena, const cn_geometry *geometry, int *batch,
                           cn_error *error)
{
    gpu_sweep *sweep = state;
    const size_t spectrum_bytes = cn_spectrum_bytes(geometry);
    sweep->arena = arena;
    sweep->waves = cn_arena_buffer(arena, spectrum_bytes);
    sweep->steps = cn_arena_buffer(arena, spectrum_bytes / 2);
    CN_TRY(cn_line_fft_create(arena, geometry->padded_width, &sweep->rows, error));
    CN_TRY(cn_line_fft_create(arena, geometry->padded_height, &sweep->columns, error));
    CN_TRY(cn_spectrum_create(arena, geometry, &sweep->spectrum, error));

    sweep->layout = lay_out(geometry, sweep->columns.group_columns, sweep->rows.group_rows);
    const size_t plane_bytes =
        (size_t)sweep->layout.rows * (size_t)geometry->padded_width * 2 * sizeof(float);
    const size_t wanted = (size_t)CN_MIN(
        *batch, cn_spectrum_batch(&sweep->spectrum, plane_bytes, batch_bytes(arena->device)));
    const size_t bytes = CN_MAX(wanted * plane_bytes, spectrum_bytes);
    sweep->between = cn_arena_buffer(arena, bytes);
    *batch = sweep->batch = (int)CN_MIN(bytes / plane_bytes, 1024);
    return cn_device_status(arena->device, error);
}

static void destroy(void *state)
{
    cn_spectrum_destroy(&((gpu_sweep *)state)->spectrum);
}

static void load(void *state, const cn_buffer *contrast)
{
    gpu_sweep *sweep = state;
    const cn_spectrum *spectrum = &sweep->spectrum;
    const cn_grid padded = {spectrum->geometry.padded_width, spectrum->geometry.padded_height};
    cn_spectrum_transform(spectrum, contrast, sweep->between);
    cn_launch_spectrum_to_polar(spectrum->device, padded, sweep->between, spectrum->first_phases,
                                spectrum->phase_steps, padded.x, padded.y,
                                sweep->columns.group_columns, sweep->waves, sweep->steps);
}

/* Shares the batch's planes along the grid's y, so that each compute unit gets about this many
 * groups: more of them finish together, and fewer of them repeat their set-up less. */
static void share_planes(const cn_device *device, int groups_per_unit, cn_sweep_batch *batch,
                         cn_grid *grid)
{
    const int shares = CN_MAX(1, groups_per_unit * device->info.compute_units / grid->x);
    batch->planes_per_group = CN_DIVIDE_UP(batch->count, shares);
    grid->y = CN_DIVIDE_UP(batch->count, batch->planes_per_group);
}

/* Then the planes need not be shared out. Registers leave room for 256 work-items on a unit. */
static bool fills_whole_rounds(const cn_device *device, cn_grid grid)
{
    const int at_once = device->info.compute_units * CN_MAX(256 / grid.group_size, 1);
    return 20 * grid.x >= 19 * CN_ROUND_UP(grid.x, at_once);
}

/* With `in_pairs`, `count` counts pairs of planes. */
static cn_sweep_batch transform_columns(gpu_sweep *sweep, cn_sweep_batch batch, int first,
                                        int count, bool in_pairs)
{
    const cn_spectrum *spectrum = &sweep->spectrum;
    const cn_line_fft *line = &sweep->columns;
    batch.first = first;
    batch.count = count;
    cn_grid grid = cn_line_fft_column_grid(line, batch.padded_width);
    if (CN_SWEEP_HOLDS_WAVES(line->group_columns, line->length)) {
        const bool is_even = !in_pairs && fills_whole_rounds(spectrum->device, grid);
        share_planes(spectrum->device, is_even ? 0 : COLUMN_GROUPS_PER_UNIT, &batch, &grid);
    } else {
        batch.planes_per_group = 1;
        grid.y = count;
    }
    (in_pairs ? cn_launch_sweep_columns_in_pairs : cn_launch_sweep_columns)(
        spectrum->device, grid, line->length, sweep->waves, sweep->steps, spectrum->bands,
        line->twiddles, batch, sweep->between);
    return batch;
}

/* For passes that store no plane. */
static cn_sweep_batch projecting_layout(const gpu_sweep *sweep)
{
    cn_sweep_batch layout = sweep->layout;
    if (CN_SWEEP_READS_ACROSS(sweep->rows.group_rows))
        layout.interleave = CN_SWEEP_MAX_INTERLEAVE;
    return layout;
}

static void write_planes(gpu_sweep *sweep, int first, int count, bool is_complex, cn_buffer *output)
{
    const cn_line_fft *line = &sweep->rows;
    for (int done = 0; done < count; done += sweep->batch) {
        const cn_sweep_batch batch = transform_columns(sweep, sweep->layout, first + done,
                                                       CN_MIN(sweep->batch, count - done), false);
        cn_grid grid = cn_line_fft_row_grid(line, batch.height);
        grid.y = batch.count;
        cn_launch_sweep_rows(sweep->spectrum.device, grid, line->length, sweep->between,
                             sweep->spectrum.bands, line->twiddles, batch, is_complex, done,
                             output);
    }
}

/* An arc tangent for each register would double the size of the row kernel at every length. */
static void write_phases(gpu_sweep *sweep, int first, int count, cn_buffer *output)
{
    const cn_grid frame = {sweep->layout.width, sweep->layout.height};
    cn_arena_reserve(sweep->arena, &sweep->field,
                     (size_t)frame.x * (size_t)frame.y * 2 * sizeof(float));
    for (int plane = 0; plane < count; plane++) {
        write_planes(sweep, first + plane, 1, true, sweep->field);
        cn_launch_field_to_planes(sweep->spectrum.device, frame, sweep->field, frame.x, frame.y, 0,
                                  CN_PLANE_PHASE, frame.x, frame.y, plane, output);
    }
}

static void planes(void *state, int first, int count, cn_plane_kind kind, cn_buffer *output)
{
    if (kind == CN_PLANE_PHASE)
        write_phases(state, first, count, output);
    else
        write_planes(state, first, count, kind == CN_PLANE_COMPLEX, output);
}

static void minimum(void *state, cn_buffer *output)
{
    gpu_sweep *sweep = state;
    const cn_spectrum *spectrum = &sweep->spectrum;
    const cn_line_fft *line = &sweep->rows;
    const int total = spectrum->geometry.planes.count;
    cn_spectrum_begin_minimum(spectrum, output);
    for (int first = 0; first < total; first += sweep->batch) {
        cn_sweep_batch batch = transform_columns(sweep, projecting_layout(sweep), first,
                                                 CN_MIN(sweep->batch, total - first), false);
        cn_grid grid = cn_line_fft_row_grid(line, batch.height);
        share_planes(spectrum->device, ROW_GROUPS_PER_UNIT, &batch, &grid);
        cn_launch_sweep_rows_least(spectrum->device, grid, line->length, sweep->between,
                                   spectrum->bands, line->twiddles, batch, output);
    }
    cn_spectrum_end_minimum(spectrum, output);
}

/* A batch is whole bundles, or a part of one. */
static void brightest(void *state, int bundle, int first, int count, cn_buffer *output)
{
    gpu_sweep *sweep = state;
    const cn_line_fft *line = &sweep->rows;
    const int pairs = bundle / 2;
    for (int done = 0; done < count * pairs;) {
        const int most = sweep->batch >= pairs ? sweep->batch / pairs * pairs
                                               : CN_MIN(sweep->batch, pairs - done % pairs);
        cn_sweep_batch batch =
            transform_columns(sweep, projecting_layout(sweep), first * bundle + 2 * done,
                              CN_MIN(most, count * pairs - done), true);
        batch.planes_per_group = CN_MIN(pairs, batch.count);
        cn_grid grid = cn_line_fft_row_grid(line, batch.height);
        grid.y = batch.count / batch.planes_per_group;
        cn_launch_sweep_rows_brightest(sweep->spectrum.device, grid, line->length, sweep->between,
                                       sweep->spectrum.bands, line->twiddles, batch, done / pairs,
                                       2 * (done % pairs), output);
        done += batch.count;
    }
}

const cn_sweep_engine cn_gpu_sweep = {sizeof(gpu_sweep), suits,    create, destroy, load, planes,
                                      minimum,           brightest};
