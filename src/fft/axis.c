#include "fft/axis.h"

#include "core/arithmetic.h"
#include "fft/any_length.cl.h"
#include "fft/cpu_fft.h"
#include "fft/fast_length.h"
#include "fft/line_fft.h"
#include "fft/lines.cl.h"

#include <math.h>
#include <stdlib.h>

enum { COMPLEX_BYTES = 2 * sizeof(float), PASS_GROUP_SIZE = 256 };

typedef struct shape {
    int outer, length, inner;
} shape;

/* A transform whose length has no factors but 2, 3 and 5. One of the three ways is set up. */
typedef struct smooth_axis {
    cn_device *device;
    shape shape;
    cn_cpu_fft *cpu;
    cn_line_fft line;
    cn_buffer *roots, *spare; /* passes through device memory */
} smooth_axis;

/* For Bluestein's algorithm, `smooth` is the longer transform that does the convolution. */
struct cn_axis {
    shape shape;
    smooth_axis smooth;
    cn_buffer *chirp, *chirp_spectrum, *work;
};

static size_t points_in(shape image)
{
    return (size_t)image.outer * (size_t)image.length * (size_t)image.inner;
}

/* The largest that fft_pass has; 1 if none divides the length. */
static int next_radix(int length)
{
    static const int radices[] = {16, 15, 12, 10, 8, 5, 4, 3, 2};
    for (size_t i = 0; i < CN_COUNT(radices); i++)
        if (length % radices[i] == 0)
            return radices[i];
    return 1;
}

static bool is_smooth(int length)
{
    while (next_radix(length) > 1)
        length /= next_radix(length);
    return length == 1;
}

/* The table exp(2 pi i turns(k, length)) * scale, for k below `count`; zero where turns is NaN. */
typedef double turns_function(int k, int count, int length);

static cornu_status upload_phasors(cn_arena *arena, turns_function *turns, int count, int length,
                                   double scale, cn_buffer **table, cn_error *error)
{
    float *values = calloc((size_t)count, COMPLEX_BYTES);
    if (!values)
        return cn_out_of_memory(error);
    for (size_t k = 0; k < (size_t)count; k++) {
        const double angle = 2 * CN_PI * turns((int)k, count, length);
        values[2 * k] = isnan(angle) ? 0 : (float)(scale * cos(angle));
        values[2 * k + 1] = isnan(angle) ? 0 : (float)(scale * sin(angle));
    }
    *table = cn_arena_upload(arena, values, (size_t)count * COMPLEX_BYTES);
    free(values);
    return cn_device_status(arena->device, error);
}

static double root_turns(int k, int count, int length)
{
    (void)count;
    return (double)k / length;
}

static double chirp_turns(int k, int count, int length)
{
    (void)count;
    return fmod((double)k * k, 2.0 * length) / (2.0 * length);
}

/* The conjugate chirp at lags of either sign, wrapped round `count`. */
static double lag_turns(int k, int count, int length)
{
    const int lag = CN_MIN(k, count - k);
    return lag < length ? -chirp_turns(lag, count, length) : NAN;
}

static cornu_status create_smooth(cn_arena *arena, shape image, smooth_axis *axis, cn_error *error)
{
    *axis = (smooth_axis){.device = arena->device, .shape = image};
    if (arena->device->info.kind == CN_CPU)
        return cn_cpu_fft_create(arena, image.length, &axis->cpu, error);
    if (cn_line_fft_fits(arena->device, image.length))
        return cn_line_fft_create(arena, image.length, &axis->line, error);
    axis->spare = cn_arena_buffer(arena, points_in(image) * COMPLEX_BYTES);
    return upload_phasors(arena, root_turns, image.length, image.length, 1, &axis->roots, error);
}

static void run_passes(const smooth_axis *axis, shape image, cn_buffer *data, size_t offset,
                       float sign)
{
    cn_buffer *const buffers[] = {data, axis->spare};
    const size_t offsets[] = {offset, 0};
    int from = 0;
    for (int done = 1; done < image.length; from = !from) {
        const int radix = next_radix(image.length / done);
        const cn_grid grid = {.x =
                                  CN_DIVIDE_UP(image.length / radix * image.inner, PASS_GROUP_SIZE),
                              .y = image.outer,
                              .group_size = PASS_GROUP_SIZE};
        cn_launch_fft_pass(axis->device, grid, buffers[from], offsets[from], buffers[!from],
                           offsets[!from], image.length, image.inner, radix, done, axis->roots,
                           sign);
        done *= radix;
    }
    if (from)
        cn_buffer_copy(axis->device, data, offset * COMPLEX_BYTES, axis->spare, 0,
                       points_in(image) * COMPLEX_BYTES);
}

/* The shape may be smaller than the one that was planned for. */
static void run_smooth(const smooth_axis *axis, shape image, cn_buffer *data, int images,
                       cn_fft_direction direction)
{
    const cn_line_fft *line = &axis->line;
    const int outer = images * image.outer;
    const float sign = (float)direction;
    if (axis->cpu) {
        cn_cpu_fft_run(axis->cpu, data, outer, image.inner, direction);
    } else if (line->length && image.inner == 1) {
        cn_launch_fft_rows(axis->device, cn_line_fft_row_grid(line, outer), line->length, data,
                           outer, sign, line->twiddles);
    } else if (line->length) {
        cn_grid grid = cn_line_fft_column_grid(line, image.inner);
        grid.y = outer;
        cn_launch_fft_columns(axis->device, grid, line->length, data, image.inner, sign,
                              line->twiddles);
    } else {
        for (int i = 0; i < images; i++)
            run_passes(axis, image, data, (size_t)i * points_in(image), sign);
    }
}

static cornu_status create_bluestein(cn_arena *arena, cn_axis *axis, cn_error *error)
{
    const int length = axis->shape.length;
    const int least = 2 * length - 1;
    shape longer = axis->shape;
    longer.length =
        least <= CN_FFT_MAX_LENGTH ? cn_fft_fast_length(least) : 2 * cn_fft_fast_length(length);
    CN_TRY(create_smooth(arena, longer, &axis->smooth, error));
    axis->work = cn_arena_buffer(arena, points_in(longer) * COMPLEX_BYTES);
    CN_TRY(upload_phasors(arena, chirp_turns, length, length, 1, &axis->chirp, error));
    CN_TRY(upload_phasors(arena, lag_turns, longer.length, length, 1.0 / longer.length,
                          &axis->chirp_spectrum, error));
    run_smooth(&axis->smooth, (shape){1, longer.length, 1}, axis->chirp_spectrum, 1,
               CN_FFT_FORWARD);
    return cn_device_status(arena->device, error);
}

static void run_bluestein(const cn_axis *axis, cn_buffer *data, size_t offset, float sign)
{
    cn_device *device = axis->smooth.device;
    const shape image = axis->shape;
    const shape longer = axis->smooth.shape;
    const cn_grid long_grid = {.x = longer.length * image.inner, .y = image.outer};
    const cn_grid grid = {.x = image.length * image.inner, .y = image.outer};
    cn_launch_fft_modulate(device, long_grid, data, offset, image.length, axis->work, 0,
                           longer.length, image.inner, axis->chirp, sign);
    run_smooth(&axis->smooth, longer, axis->work, 1, CN_FFT_FORWARD);
    /* The chirp is even, so the spectrum of its conjugate is its spectrum's conjugate. */
    cn_launch_fft_filter(device, long_grid, axis->work, longer.length, image.inner,
                         axis->chirp_spectrum, sign);
    run_smooth(&axis->smooth, longer, axis->work, 1, CN_FFT_INVERSE);
    cn_launch_fft_modulate(device, grid, axis->work, 0, longer.length, data, offset, image.length,
                           image.inner, axis->chirp, sign);
}

cornu_status cn_axis_create(cn_arena *arena, int outer, int length, int inner, cn_axis **axis,
                            cn_error *error)
{
    cn_axis *made = *axis = calloc(1, sizeof *made);
    if (!made)
        return cn_out_of_memory(error);
    made->shape = (shape){outer, length, inner};
    if (length == 1)
        return CORNU_OK;
    return is_smooth(length) ? create_smooth(arena, made->shape, &made->smooth, error)
                             : create_bluestein(arena, made, error);
}

void cn_axis_destroy(cn_axis *axis)
{
    if (axis)
        cn_cpu_fft_destroy(axis->smooth.cpu);
    free(axis);
}

void cn_axis_run(const cn_axis *axis, cn_buffer *data, int images, cn_fft_direction direction)
{
    if (axis->chirp) {
        for (int i = 0; i < images; i++)
            run_bluestein(axis, data, (size_t)i * points_in(axis->shape), (float)direction);
    } else if (axis->shape.length > 1) {
        run_smooth(&axis->smooth, axis->shape, data, images, direction);
    }
}
