/* Sorts many pixels at once through a fixed network, so that no branch depends on the data. */
#include "image/median.h"
#include "core/arithmetic.h"
#include "device/simd.h"

/* With some dozens of frames, a tile of each stays in the first cache. */
enum { TILE = 128 };

#define WIDEN(type)                                                                                \
    for (size_t i = 0; i < count; i++)                                                             \
        row[i] = (float)((const type *)frame)[first + i];                                          \
    break

CN_INLINE void widen(cornu_dtype dtype, const void *frame, size_t first, size_t count,
                     float *restrict row)
{
    switch (dtype) {
    case CORNU_UINT8:
        WIDEN(uint8_t);
    case CORNU_UINT16:
        WIDEN(uint16_t);
    case CORNU_UINT32:
        WIDEN(uint32_t);
    case CORNU_INT8:
        WIDEN(int8_t);
    case CORNU_INT16:
        WIDEN(int16_t);
    case CORNU_INT32:
        WIDEN(int32_t);
    case CORNU_FLOAT64:
        WIDEN(double);
    default:
        WIDEN(float);
    }
    for (size_t i = count; i < TILE; i++)
        row[i] = 0;
}

CN_INLINE void exchange(float *low, float *high)
{
    for (size_t i = 0; i < TILE; i += CN_LANES) {
        const cn_floats a = cn_load(low + i), b = cn_load(high + i);
        cn_store(low + i, cn_lesser(a, b));
        cn_store(high + i, cn_greater(a, b));
    }
}

CN_INLINE void median_of_tile(const cn_median_work *work, size_t first, size_t count,
                              float rows[][TILE])
{
    float dark[TILE] = {0};
    if (work->dark)
        memcpy(dark, work->dark + first, count * sizeof(float));
    for (size_t frame = 0; frame < work->frame_count; frame++) {
        float *row = rows[frame];
        widen(work->dtype, work->frames[frame], first, count, row);
        for (size_t i = 0; i < TILE; i += CN_LANES)
            cn_store(row + i, (cn_load(row + i) - cn_load(dark + i)) * work->gains[frame]);
    }
    for (size_t i = 0; i < work->exchange_count; i++)
        exchange(rows[work->exchanges[i][0]], rows[work->exchanges[i][1]]);
    const float *below = rows[(work->frame_count - 1) / 2], *above = rows[work->frame_count / 2];
    for (size_t i = 0; i < count; i++)
        work->median[first + i] = 0.5F * (below[i] + above[i]) + dark[i];
}

static void median_task(void *argument, size_t index, int worker)
{
    (void)worker;
    const cn_median_work *work = argument;
    if (work->frame_count == 0)
        return;
    _Alignas(64) float rows[CN_MEDIAN_MOST][TILE];
    const size_t end = CN_MIN((index + 1) * CN_MEDIAN_TASK_VALUES, work->value_count);
    size_t first = index * CN_MEDIAN_TASK_VALUES;
    /* Whole tiles apart, as their constant length unrolls. */
    for (; first + TILE <= end; first += TILE)
        median_of_tile(work, first, TILE, rows);
    if (first < end)
        median_of_tile(work, first, end - first, rows);
}

const cn_task CN_SIMD_NAME(cn_median_task) = median_task;
