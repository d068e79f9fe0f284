/* A sweep's second pass: the transform along x, and what is kept of its results. */
#include "holo/cpu_sweep_passes.h"

#include "core/arithmetic.h"

#include <float.h>

CN_INLINE cn_floats magnitudes(cn_floats values)
{
    return (cn_floats)((cn_uints)values & 0x7fffffffu);
}

/* atan2, by Gregory's series about the nearest multiple of pi / 4. */
CN_INLINE cn_floats angles(cn_complexes value)
{
    const float pi = (float)CN_PI, tan_pi_over_8 = 0.41421356f;
    const cn_floats x = magnitudes(value.re), y = magnitudes(value.im);
    const cn_floats low = cn_lesser(x, y), high = cn_greater(cn_greater(x, y), cn_splat(FLT_MIN));
    const cn_ints diagonal = low > tan_pi_over_8 * high;
    const cn_floats t =
        cn_select(diagonal, low - high, low) / cn_select(diagonal, low + high, high);
    cn_floats series = cn_splat(0);
    CN_UNROLL
    for (int power = 15; power > 0; power -= 2)
        series = 1.0f / (float)power - series * (t * t);
    cn_floats angle = cn_select(diagonal, cn_splat(pi / 4), cn_splat(0)) + t * series;
    angle = cn_select(y > x, pi / 2 - angle, angle);
    angle = cn_select(value.re < 0, pi - angle, angle);
    return (cn_floats)((cn_uints)angle | ((cn_uints)value.im & 0x80000000u));
}

/* Beside the kinds of planes: amplitudes that keep their planes' numbers. */
enum { BRIGHTEST = -1 };

/* Float `i` of the rows that a group writes. */
CN_INLINE cn_floats result(const cn_sweep_layout *layout, int kind, const void *source, int i)
{
    if (kind == BRIGHTEST) {
        const cn_floats power = ((const cn_floats *)source)[layout->power_places[i]];
        return (cn_floats)(((cn_uints)cn_square_root(power) & ~CN_SWEEP_PLANE_BITS) |
                           ((cn_uints)power & CN_SWEEP_PLANE_BITS));
    }

    if (kind == CN_PLANE_AMPLITUDE)
        return cn_square_root(((const cn_floats *)source)[layout->power_places[i]]);
    const cn_complexes *tile = source;
    if (kind == CN_PLANE_PHASE)
        return angles(tile[layout->along_x.output_place[i]]);
    const cn_complexes *value = tile + layout->along_x.output_place[i / 2];
    return i % 2 ? value->im : value->re;
}

/* `source` holds the group's powers for amplitudes, and its tile for the other kinds. */
CN_INLINE void write_rows(const cn_sweep_layout *layout, int kind, const void *source, size_t group,
                          float *plane)
{
    const int length = layout->width * (kind == CN_PLANE_COMPLEX ? 2 : 1);
    float *rows[CN_LANES];
    for (int lane = 0; lane < CN_LANES; lane++)
        rows[lane] = plane + (ptrdiff_t)layout->rows[group * CN_LANES + lane] * length;
    cn_floats square[CN_LANES];
    int done = 0;
    for (; done + CN_LANES <= length; done += CN_LANES) {
        CN_UNROLL
        for (int i = 0; i < CN_LANES; i++)
            square[i] = result(layout, kind, source, done + i);
        cn_transpose(square);
        CN_UNROLL
        for (int lane = 0; lane < CN_LANES; lane++)
            cn_store(rows[lane] + done, square[lane]);
    }
    if (done == length)
        return;
    cn_floats rest[CN_LANES] = {0};
    for (int i = 0; done + i < length; i++)
        rest[i] = result(layout, kind, source, done + i);
    cn_transpose(rest);
    for (int lane = 0; lane < CN_LANES; lane++)
        cn_store_some(rows[lane] + done, rest[lane], length - done);
}

static void write_amplitudes(const cn_sweep_layout *layout, const cn_floats *powers, size_t group,
                             float *plane)
{
    write_rows(layout, CN_PLANE_AMPLITUDE, powers, group, plane);
}

/* The first stage. It starts to fetch the same group of the next plane. */
static cn_complexes *split_group(const cn_sweep_job *job, size_t group, int slot, int worker,
                                 cn_upcoming *upcoming)
{
    const cn_sweep_layout *layout = job->layout;
    const cn_line_plan *plan = &layout->along_x;
    const size_t plane_stride = (size_t)layout->groups * layout->group_stride;
    const cn_complexes *source =
        layout->halfway + (size_t)slot * plane_stride + group * layout->group_stride;
    *upcoming = (cn_upcoming){0};
    if (slot + 1 < job->count)
        *upcoming = cn_upcoming_of(source + plane_stride, (size_t)plan->length * sizeof *source);
    cn_complexes *tile = cn_sweep_tile(layout, worker, 0);
    cn_lines_split(plan, source, plan->block_length, 0, plan->block_length, tile, upcoming);
    return tile;
}

static void write_group(const cn_sweep_job *job, size_t group, int slot, int worker)
{
    const cn_sweep_layout *layout = job->layout;
    const cn_line_plan *plan = &layout->along_x;
    const size_t pixels_before = (size_t)slot * layout->width * layout->height;
    cn_upcoming upcoming;
    cn_complexes *tile = split_group(job, group, slot, worker, &upcoming);
    if (job->kind == CN_PLANE_AMPLITUDE) {
        cn_floats *powers = (cn_floats *)cn_sweep_tile(layout, worker, 1);
        cn_lines_finish_powers(plan, tile, layout->width, false, powers, &upcoming);
        write_amplitudes(layout, powers, group, job->output + pixels_before);
        return;
    }
    for (int block = 0; block < plan->blocks; block++)
        cn_lines_finish(plan, tile, block, &upcoming);
    if (job->kind == CN_PLANE_PHASE)
        write_rows(layout, CN_PLANE_PHASE, tile, group, job->output + pixels_before);
    else
        write_rows(layout, CN_PLANE_COMPLEX, tile, group, job->output + 2 * pixels_before);
}

static void write_planes(void *argument, size_t group, int worker)
{
    const cn_sweep_job *job = argument;
    for (int slot = 0; slot < job->count; slot++)
        write_group(job, group, slot, worker);
}

CN_INLINE cn_floats *kept_powers(const cn_sweep_layout *layout, size_t group)
{
    return (cn_floats *)layout->kept_power + group * layout->power_length;
}

static void lower_minimum(void *argument, size_t group, int worker)
{
    const cn_sweep_job *job = argument;
    const cn_sweep_layout *layout = job->layout;
    for (int slot = 0; slot < job->count; slot++) {
        cn_upcoming upcoming;
        cn_complexes *tile = split_group(job, group, slot, worker, &upcoming);
        cn_lines_finish_powers(&layout->along_x, tile, layout->width, job->first + slot > 0,
                               kept_powers(layout, group), &upcoming);
    }
}

static void write_minimum(void *argument, size_t group, int worker)
{
    (void)worker;
    const cn_sweep_job *job = argument;
    write_amplitudes(job->layout, kept_powers(job->layout, group), group, job->output);
}

static void raise_brightest(void *argument, size_t group, int worker)
{
    const cn_sweep_job *job = argument;
    const cn_sweep_layout *layout = job->layout;
    cn_floats *powers = (cn_floats *)cn_sweep_tile(layout, worker, 1);
    cn_floats *kept = kept_powers(layout, group);
    for (int slot = 0; slot < job->count; slot++) {
        const uint32_t number = (uint32_t)(job->number + slot);
        cn_upcoming upcoming;
        cn_complexes *tile = split_group(job, group, slot, worker, &upcoming);
        cn_lines_finish_powers(&layout->along_x, tile, layout->width, false, powers, &upcoming);
        for (size_t i = 0; i < layout->power_length; i++) {
            const cn_floats marked =
                (cn_floats)(((cn_uints)powers[i] & ~CN_SWEEP_PLANE_BITS) | number);
            kept[i] = number > 0 ? cn_greater(marked, kept[i]) : marked;
        }
    }
    if (job->output)
        write_rows(layout, BRIGHTEST, kept, group, job->output);
}

const cn_sweep_second_pass CN_SIMD_NAME(cn_sweep_second_pass) = {write_planes, lower_minimum,
                                                                 write_minimum, raise_brightest};
