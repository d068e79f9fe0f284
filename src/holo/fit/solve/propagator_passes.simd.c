/* A forward transform is the inverse one with the real and imaginary parts swapped. Between the
 * passes, the waves lie as the second one reads them. */
#include "holo/fit/solve/propagator_passes.h"

#include "core/arithmetic.h"
#include "holo/cpu_waves.h"

/* A square of floats holds this many pixels of each row. */
enum { PAIRS = CN_LANES / 2 };

enum { MOST_CACHED_WAVES = 1 << 19 };

static int wrapped(int place, int period)
{
    return place < 0 ? place + period : place >= period ? place - period : place;
}

static cn_complexes *tile_of(const cn_propagator_job *job, int worker)
{
    return (cn_complexes *)((char *)job->propagator->tiles->memory + worker * job->tile_bytes);
}

/* Inlined beside the plain form, Clang merges the two and forgets to stream. */
static __attribute__((noinline)) void stream_square(const cn_complexes *tile, const int32_t *places,
                                                    cn_complexes *target)
{
    cn_transpose_places(tile, places, target, 1, CN_LANES, true);
}

/* A large plane goes past the caches, which could not hold it until the second pass. */
CN_INLINE void hand_over(const cn_propagator_job *job, const cn_complexes *tile,
                         const int32_t *places, cn_complexes *target)
{
    if (job->window.height * job->propagator->along_x.length > MOST_CACHED_WAVES)
        stream_square(tile, places, target);
    else
        cn_transpose_places(tile, places, target, 1, CN_LANES, false);
}

static int rounded_height(const cn_propagator_job *job)
{
    return CN_ROUND_UP(job->window.height, CN_LANES);
}

static float *rows_of(const cn_propagator_job *job, size_t group)
{
    const cn_propagator *propagator = job->propagator;
    const int top = wrapped(job->window.top + (int)group * CN_LANES, propagator->along_y.length);
    return (float *)propagator->planes->memory + 2 * (size_t)top * propagator->along_x.length;
}

CN_INLINE void read_square(const float *rows, ptrdiff_t stride, int lines, int count,
                           const int32_t *places, cn_complexes *tile)
{
    cn_floats square[CN_LANES];
    CN_UNROLL
    for (int line = 0; line < CN_LANES; line++)
        square[line] = line < lines ? cn_load_some(rows + line * stride, 2 * count) : cn_splat(0);
    cn_transpose(square);
    CN_UNROLL
    for (ptrdiff_t i = 0; i < PAIRS; i++)
        tile[places[i]] = (cn_complexes){square[2 * i + 1], square[2 * i]};
}

static void rows_forward(void *argument, size_t group, int worker)
{
    const cn_propagator_job *job = argument;
    const cn_line_plan *plan = &job->propagator->along_x;
    const cn_window window = job->window;
    const int length = plan->length, lines = window.height - (int)group * CN_LANES;
    const float *rows = rows_of(job, group);
    cn_complexes *tile = tile_of(job, worker);
    for (int done = 0; done < length; done += PAIRS) {
        const ptrdiff_t x = wrapped(window.left + done, length), stride = (ptrdiff_t)2 * length;
        if (lines >= CN_LANES && done + PAIRS <= window.width)
            read_square(rows + 2 * x, stride, CN_LANES, PAIRS, plan->input_place + x, tile);
        else if (done < window.width)
            read_square(rows + 2 * x, stride, lines, window.width - done, plan->input_place + x,
                        tile);
        else
            for (int i = 0; i < PAIRS; i++)
                tile[plan->input_place[x + i]] = (cn_complexes){0};
    }
    cn_lines_transform(plan, tile, &(cn_upcoming){0});
    cn_complexes *target = (cn_complexes *)job->propagator->between->memory + group * CN_LANES;
    for (int kx = 0; kx < length; kx += CN_LANES, target += rounded_height(job))
        hand_over(job, tile, plan->output_place + kx, target);
    cn_end_streaming();
}

static const cn_uints *axial_of(const cn_propagator_job *job, size_t strip)
{
    return (const cn_uints *)job->propagator->axial->memory +
           strip * (job->propagator->along_y.length / 2 + 1);
}

CN_INLINE void add_light(cn_complexes swapped, cn_complexes wave, bool replace, cn_complexes *sum)
{
    const cn_complexes before = replace ? (cn_complexes){0} : *sum;
    sum->re = before.re + swapped.im * wave.re - swapped.re * wave.im;
    sum->im = before.im + swapped.im * wave.im + swapped.re * wave.re;
}

static void columns_forward(void *argument, size_t strip, int worker)
{
    const cn_propagator_job *job = argument;
    const cn_line_plan *plan = &job->propagator->along_y;
    const int length = plan->length, rows = rounded_height(job);
    const cn_complexes *source =
        (const cn_complexes *)job->propagator->between->memory + strip * rows;
    cn_complexes *tile = tile_of(job, worker),
                 *spectrum = (cn_complexes *)job->spectrum->memory + strip * length;
    for (int row = 0; row < length; row++)
        tile[plan->input_place[wrapped(job->window.top + row, length)]] =
            row < rows ? source[row] : (cn_complexes){0};
    cn_upcoming upcoming = cn_upcoming_of(spectrum, length * sizeof *spectrum);
    cn_lines_transform(plan, tile, &upcoming);
    const cn_uints *axial = axial_of(job, strip);
    const uint32_t z = (uint32_t)job->window.z;
    for (int ky = 0; ky <= length / 2; ky++) {
        const cn_complexes wave = cn_phasors(axial[ky] * z, ~(cn_uints){0});
        add_light(tile[plan->output_place[ky]], wave, job->replace, spectrum + ky);
        if (ky > 0 && 2 * ky < length)
            add_light(tile[plan->output_place[length - ky]], wave, job->replace,
                      spectrum + length - ky);
    }
}

CN_INLINE cn_complexes times_conjugate(cn_complexes value, cn_complexes wave)
{
    return (cn_complexes){value.re * wave.re + value.im * wave.im,
                          value.im * wave.re - value.re * wave.im};
}

static void columns_back(void *argument, size_t strip, int worker)
{
    const cn_propagator_job *job = argument;
    const cn_line_plan *plan = &job->propagator->along_y;
    const int length = plan->length, width = job->propagator->along_x.length;
    const cn_complexes *spectrum = (const cn_complexes *)job->spectrum->memory + strip * length;
    const cn_uints *axial = axial_of(job, strip);
    const uint32_t z = (uint32_t)job->window.z;
    const float scale = 1 / ((float)width * (float)length);
    cn_complexes *tile = tile_of(job, worker);
    for (int ky = 0; ky <= length / 2; ky++) {
        const cn_complexes unit = cn_phasors(axial[ky] * z, ~(cn_uints){0});
        const cn_complexes wave = {scale * unit.re, scale * unit.im};
        const int mirror = ky > 0 ? length - ky : 0;
        tile[plan->input_place[ky]] = times_conjugate(spectrum[ky], wave);
        tile[plan->input_place[mirror]] = times_conjugate(spectrum[mirror], wave);
    }
    cn_lines_transform(plan, tile, &(cn_upcoming){0});
    cn_complexes *target = (cn_complexes *)job->propagator->between->memory + strip * CN_LANES;
    for (int row = 0; row < job->window.height; row += CN_LANES, target += width)
        hand_over(job, tile, plan->output_place + wrapped(job->window.top + row, length), target);
    cn_end_streaming();
}

static void rows_back(void *argument, size_t group, int worker)
{
    const cn_propagator_job *job = argument;
    const cn_line_plan *plan = &job->propagator->along_x;
    const ptrdiff_t length = plan->length;
    const cn_complexes *source =
        (const cn_complexes *)job->propagator->between->memory + group * length;
    cn_complexes *tile = tile_of(job, worker);
    cn_lines_split(plan, source, plan->block_length, 0, plan->block_length, tile,
                   &(cn_upcoming){0});
    for (int block = 0; block < plan->blocks; block++)
        cn_lines_finish(plan, tile, block, &(cn_upcoming){0});
    float *rows = rows_of(job, group);
    for (int done = 0; done < job->window.width; done += PAIRS) {
        const ptrdiff_t x = wrapped(job->window.left + done, plan->length);
        cn_floats square[CN_LANES];
        CN_UNROLL
        for (ptrdiff_t i = 0; i < PAIRS; i++) {
            square[2 * i] = tile[plan->output_place[x + i]].re;
            square[2 * i + 1] = tile[plan->output_place[x + i]].im;
        }
        cn_transpose(square);
        CN_UNROLL
        for (int line = 0; line < CN_LANES; line++)
            cn_store(rows + 2 * (line * length + x), square[line]);
    }
}

const cn_propagator_passes CN_SIMD_NAME(cn_propagator_passes) = {rows_forward, rows_back,
                                                                 columns_forward, columns_back};
