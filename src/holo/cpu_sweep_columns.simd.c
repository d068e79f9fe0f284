/* A sweep's first pass: the transfer function, and the transform along y. */
#include "holo/cpu_sweep_passes.h"

#include "core/arithmetic.h"

/* Multiplies a value and its conjugate by the same factor, sharing the products. */
CN_INLINE void multiply_both(cn_complexes value, cn_complexes factor, cn_complexes *product,
                             cn_complexes *conjugate_product)
{
    const cn_floats re = value.re * factor.re, im = value.re * factor.im;
    product->re = re - value.im * factor.im;
    product->im = im + value.im * factor.re;
    conjugate_product->re = re + value.im * factor.im;
    conjugate_product->im = im - value.im * factor.re;
}

/* The first stage of a strip, into tiles[0], and of its mirror image, into tiles[1]. */
static void split_strip(const cn_sweep_layout *layout, int strip, uint32_t plane, cn_band band,
                        cn_complexes *const tiles[2])
{
    const cn_line_plan *plan = &layout->along_y;
    const int radix = plan->blocks, span = plan->block_length, length = plan->length;
    const cn_uints in_band = (cn_uints)(cn_lane_numbers() + strip * CN_LANES <= band.x);
    const cn_waves *waves = layout->waves + (size_t)strip * layout->waves_per_strip;
    for (int butterfly = 0; butterfly <= span / 2; butterfly++) {
        cn_complexes early[2][CN_MAX_RADIX], late[2][CN_MAX_RADIX];
        for (int j = 0, ky = butterfly; j < radix; j++, ky += span, waves++) {
            const int negated = radix - 1 - j;
            if (ky > band.y && length - ky > band.y) {
                early[0][j] = early[1][j] = late[0][negated] = late[1][negated] = (cn_complexes){0};
                continue;
            }

            const cn_complexes factor =
                cn_phasors(waves->first_phase + plane * waves->phase_step, in_band);
            multiply_both(waves->direct, factor, &early[0][j], &late[1][negated]);
            multiply_both(waves->opposite, factor, &late[0][negated], &early[1][j]);
        }
        for (int side = 0; side < 2; side++) {
            cn_lines_split(plan, early[side], 1, butterfly, 1, tiles[side], &(cn_upcoming){0});
            if (butterfly > 0 && 2 * butterfly < span)
                cn_lines_split(plan, late[side], 1, span - butterfly, 1, tiles[side],
                               &(cn_upcoming){0});
        }
    }
}

/* Where a strip or its mirror image goes in each group: `count` values, `step` apart. */
typedef struct columns {
    cn_complexes *first;
    int step, count;
} columns;

/* Inlined beside the plain form, Clang merges the two and forgets to stream. */
static __attribute__((noinline)) void stream_group(const cn_complexes *tile, const int32_t *places,
                                                   cn_complexes *target, int step)
{
    cn_transpose_places(tile, places, target, step, CN_LANES, true);
}

/* The other stages. Each group leaves as soon as its rows are done, while they are in the cache. */
static void finish_strip(const cn_sweep_layout *layout, cn_complexes *tile, columns target)
{
    const cn_line_plan *plan = &layout->along_y;
    for (int group = 0, blocks_done = 0; group < layout->groups; group++) {
        const int32_t *places = layout->row_places + (ptrdiff_t)group * CN_LANES;
        while (places[CN_LANES - 1] >= blocks_done * plan->block_stride)
            cn_lines_finish(plan, tile, blocks_done++, &(cn_upcoming){0});
        cn_complexes *first = target.first + (size_t)group * layout->group_stride;
        if (target.count == CN_LANES && layout->streaming)
            stream_group(tile, places, first, target.step);
        else
            cn_transpose_places(tile, places, first, target.step, target.count, false);
    }
}

static void clear_strip(const cn_sweep_layout *layout, columns target)
{
    for (int group = 0; group < layout->groups; group++, target.first += layout->group_stride)
        for (ptrdiff_t i = 0; i < target.count; i++)
            target.first[i * target.step] = (cn_complexes){0};
}

static void propagate_strip(const cn_sweep_job *job, int strip, int slot, int worker)
{
    const cn_sweep_layout *layout = job->layout;
    const int length = layout->along_x.length, kx = strip * CN_LANES;
    cn_complexes *plane = layout->halfway + (size_t)slot * layout->groups * layout->group_stride;
    const columns sides[2] = {{plane + kx, 1, CN_MIN(CN_LANES, length / 2 + 1 - kx)},
                              {plane + length - kx, -1, CN_MIN(CN_LANES, (length + 1) / 2 - kx)}};
    if (kx > job->bands[slot].x) {
        clear_strip(layout, sides[0]);
        clear_strip(layout, sides[1]);
        return;
    }
    cn_complexes *const tiles[2] = {cn_sweep_tile(layout, worker, 0),
                                    cn_sweep_tile(layout, worker, 1)};
    split_strip(layout, strip, (uint32_t)(job->first + slot), job->bands[slot], tiles);
    for (int side = 0; side < 2; side++)
        if (sides[side].count > 0)
            finish_strip(layout, tiles[side], sides[side]);
}

static void propagate(void *argument, size_t index, int worker)
{
    const cn_sweep_job *job = argument;
    const int runs = CN_DIVIDE_UP(job->count, job->planes_per_task);
    const int first = (int)index % runs * job->planes_per_task;
    for (int slot = first; slot < CN_MIN(first + job->planes_per_task, job->count); slot++)
        propagate_strip(job, (int)index / runs, slot, worker);
    cn_end_streaming();
}

const cn_sweep_first_pass CN_SIMD_NAME(cn_sweep_first_pass) = {propagate};
