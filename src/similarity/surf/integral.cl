/* Integral images on a GPU: along the rows, and then down the columns in strips. */
#include "similarity/surf/types.h"

#ifdef ON_GPU

#define RUN 8 /* neighbouring sums of one work-item */
#define CHUNK (RUN * CN_INTEGRAL_GROUP)
#define SPREAD(index) ((index) + (index) / 32) /* keeps the runs in different banks */
#define TEAM 16                                /* its square is the group */

/* A group is a row of sums. */
GROUP_KERNEL(CN_INTEGRAL_GROUP)
void integral_rows(GLOBAL const uint8_t *restrict samples, int channels, cn_integral_shape shape,
                   GLOBAL uint32_t *restrict sums)
{
    LOCAL_ARRAY(uint32_t, chunk, SPREAD(CHUNK));
    LOCAL_ARRAY(uint32_t, runs, CN_INTEGRAL_GROUP);
    LOCAL_ARRAY(uint32_t, teams, TEAM);
    const int id = LOCAL_ID, y = GROUP_X, next = channels / 3;
    uint32_t carried = 0;
    for (int first = 0; first <= shape.width; first += CHUNK) {
        UNROLL
        for (int i = 0; i < RUN; i++) {
            const int index = id + i * CN_INTEGRAL_GROUP, x = first + index;
            const int red =
                (max(y - 1, 0) * shape.width + min(max(x, 1), shape.width) - 1) * channels;
            const int grey = CN_GREY(samples[red], samples[red + next], samples[red + 2 * next]);
            chunk[SPREAD(index)] = x > 0 && y > 0 ? grey : 0;
        }
        BARRIER();
        uint32_t run[RUN], total = 0;
        UNROLL
        for (int i = 0; i < RUN; i++)
            run[i] = total += chunk[SPREAD(id * RUN + i)];
        runs[id] = total;
        BARRIER();
        uint32_t before = 0;
        UNROLL
        for (int i = 0; i < TEAM; i++)
            before += i < id % TEAM ? runs[id / TEAM * TEAM + i] : 0;
        if (id % TEAM == TEAM - 1)
            teams[id / TEAM] = before + total;
        BARRIER();
        before += carried;
        UNROLL
        for (int i = 0; i < TEAM; i++) {
            before += i < id / TEAM ? teams[i] : 0;
            carried += teams[i];
        }
        UNROLL
        for (int i = 0; i < RUN; i++)
            chunk[SPREAD(id * RUN + i)] = before + run[i];
        BARRIER();
        UNROLL
        for (int i = 0; i < RUN; i++) {
            const int index = id + i * CN_INTEGRAL_GROUP;
            if (first + index <= shape.width)
                sums[(size_t)y * shape.stride + first + index] = chunk[SPREAD(index)];
        }
    }
}

#endif

FUNCTION size_t strip_row(item_id item, cn_integral_shape shape, int row)
{
    return (size_t)min(item.y * CN_INTEGRAL_STRIP + row + 1, shape.height) * shape.stride + item.x;
}

/* The last strip's total is never used, so it may count a row twice. */
ITEM_KERNEL void integral_strips(item_id item, GLOBAL const uint32_t *sums, cn_integral_shape shape,
                                 GLOBAL uint32_t *totals)
{
    uint32_t total = 0;
    UNROLL
    for (int row = 0; row < CN_INTEGRAL_STRIP; row++)
        total += sums[strip_row(item, shape, row)];
    totals[(size_t)item.y * shape.stride + item.x] = total;
}

ITEM_KERNEL void integral_columns(item_id item, GLOBAL const uint32_t *totals,
                                  cn_integral_shape shape, GLOBAL uint32_t *sums)
{
    uint32_t own[CN_INTEGRAL_STRIP], total = 0;
    UNROLL
    for (int row = 0; row < CN_INTEGRAL_STRIP; row++)
        own[row] = sums[strip_row(item, shape, row)];
    for (int strip = 0; strip < item.y; strip++)
        total += totals[(size_t)strip * shape.stride + item.x];
    UNROLL
    for (int row = 0; row < CN_INTEGRAL_STRIP; row++) {
        total += own[row];
        if (item.y * CN_INTEGRAL_STRIP + row < shape.height)
            sums[strip_row(item, shape, row)] = total;
    }
}
