#include "image/median.h"

#include "core/arithmetic.h"
#include "device/simd.h"

#include <string.h>

CN_SIMD_DECLARE(const cn_task, cn_median_task);

static size_t value_count(const cornu_array *frame)
{
    return cn_array_frame_bytes(frame) / cn_dtype_size(frame->dtype);
}

/* Batcher's odd-even merge sort, for any number of values. */
static void build_network(cn_median_work *work)
{
    const size_t count = work->frame_count;
    for (size_t run = 1; run < count; run *= 2)
        for (size_t gap = run; gap > 0; gap /= 2)
            for (size_t start = gap % run; start + gap < count; start += 2 * gap)
                for (size_t low = start; low < start + gap && low + gap < count; low++)
                    if (low / (2 * run) == (low + gap) / (2 * run)) {
                        work->exchanges[work->exchange_count][0] = (uint8_t)low;
                        work->exchanges[work->exchange_count++][1] = (uint8_t)(low + gap);
                    }
}

/* Drops the exchanges that cannot affect the middle. */
static void prune_network(cn_median_work *work)
{
    bool needed[CN_MEDIAN_MOST] = {false};
    needed[(work->frame_count - 1) / 2] = needed[work->frame_count / 2] = true;
    size_t kept_from = work->exchange_count;
    for (size_t i = work->exchange_count; i-- > 0;) {
        const uint8_t *pair = work->exchanges[i];
        if (needed[pair[0]] || needed[pair[1]]) {
            needed[pair[0]] = needed[pair[1]] = true;
            memmove(work->exchanges[--kept_from], pair, sizeof work->exchanges[0]);
        }
    }
    work->exchange_count -= kept_from;
    memmove(work->exchanges, work->exchanges[kept_from],
            work->exchange_count * sizeof work->exchanges[0]);
}

/* A frame with under a tenth of the mean light missed its laser pulse, and holds only noise. */
static void choose_lit_frames(cn_median_work *work, const cn_frame_set *set, double dark_level)
{
    double mean_light = 0;
    for (size_t i = 0; i < set->count; i++)
        mean_light += (set->levels[i] - dark_level) / (double)set->count;
    for (size_t i = 0; mean_light > 0 && i < set->count; i++) {
        const double light = set->levels[i] - dark_level;
        if (light > 0.1 * mean_light) {
            work->frames[work->frame_count] = set->frames[i]->data;
            work->gains[work->frame_count++] = (float)(mean_light / light);
        }
    }
}

void cn_median(const cn_device *device, const cn_frame_set *set, bool steady,
               const cornu_array *dark, double dark_level, cornu_array *median)
{
    cn_median_work work = {.value_count = value_count(median),
                           .dtype = set->frames[0]->dtype,
                           .dark = dark ? dark->data : NULL,
                           .median = median->data};
    if (steady)
        choose_lit_frames(&work, set, dark ? dark_level : 0);
    if (work.frame_count == 0)
        for (; work.frame_count < set->count; work.frame_count++) {
            work.frames[work.frame_count] = set->frames[work.frame_count]->data;
            work.gains[work.frame_count] = 1;
        }
    build_network(&work);
    prune_network(&work);
    cn_pool_run(device->pool, CN_DIVIDE_UP(work.value_count, CN_MEDIAN_TASK_VALUES),
                *CN_SIMD_CHOOSE(device->simd_level, cn_median_task), &work);
}
