/* See level.h. Each item sums its share of the pixels into a column of its own, so no order
 * varies. */
#include "holo/threshold/records.h"
#include "image/tenengrad.clh"

/* The lowest level whose mask holds the pixel; CN_LEVELS if none does. */
FUNCTION float level_of(float amplitude)
{
    return floorf(fminf(amplitude, 1.0f) * CN_LEVELS);
}

FUNCTION int sharpness_bin(float sharpness)
{
    /* The exponent and the first bit of the mantissa. */
    const int bin = (int)(float_bits(sharpness) >> 22) - 2 * (127 + CN_LEAST_SHARPNESS_EXPONENT);
    return min(max(bin, 0), CN_LEVELS - 1);
}

/* On a GPU, neighbouring strips keep each sum side by side; on the CPU, each has its own lines. */
FUNCTION size_t sum_index(int strip, int strips, int sum)
{
#ifdef ON_GPU
    return (size_t)sum * strips + strip;
#else
    (void)strips;
    return (size_t)strip * CN_SUM_KINDS * CN_LEVELS + sum;
#endif
}

/* A strip is `rows` pixels of one image column. */
ITEM_KERNEL void level_sum_strips(item_id item, GLOBAL const float *minimum,
                                  GLOBAL const float *sharpness, int width, int height, int rows,
                                  int strips, GLOBAL float *strip_sums)
{
    const int x = item.x, strip = item.y * width + x;
#define SUM(kind, level) strip_sums[sum_index(strip, strips, (kind)*CN_LEVELS + (level))]
    for (int y = item.y * rows; y < min((item.y + 1) * rows, height); y++) {
        float levels[9], lowest = CN_LEVELS, highest = 0;
        load_neighbours(minimum, x, y, width, height, levels);
        UNROLL
        for (int i = 0; i < 9; i++) {
            levels[i] = level_of(levels[i]);
            lowest = fminf(lowest, levels[i]);
            highest = fmaxf(highest, levels[i]);
        }
        const float sharpest = sharpness[y * width + x];
        SUM(CN_SUM_SHARPNESS, sharpness_bin(sharpest)) += 1;
        SUM(CN_SUM_DARK, min((int)levels[4], CN_LEVELS - 1)) += 1;

        /* At other levels the mask is the same in all nine pixels. */
        for (int level = (int)lowest; level < (int)highest; level++) {
            float mask[9];
            UNROLL
            for (int i = 0; i < 9; i++)
                mask[i] = levels[i] <= (float)level ? 1.0f : 0.0f;
            const float gradient = tenengrad_of(mask);
            SUM(CN_SUM_MERIT, level) += gradient * sharpest;
            SUM(CN_SUM_EDGES, level) += gradient > 0 ? 1.0f : 0.0f;
            SUM(CN_SUM_GRADIENT, level) += gradient;
        }
    }
#undef SUM
}

/* Item (group, sum) adds every groups-th strip. */
ITEM_KERNEL void level_sum_groups(item_id item, GLOBAL const float *strip_sums, int strips,
                                  int groups, GLOBAL float *group_sums)
{
    float total = 0;
    for (int strip = item.x; strip < strips; strip += groups)
        total += strip_sums[sum_index(strip, strips, item.y)];
    group_sums[item.x * CN_SUM_KINDS * CN_LEVELS + item.y] = total;
}

ITEM_KERNEL void level_sum_all(item_id item, GLOBAL const float *group_sums, int groups,
                               GLOBAL float *sums)
{
    float total = 0;
    for (int group = 0; group < groups; group++)
        total += group_sums[group * CN_SUM_KINDS * CN_LEVELS + item.x];
    sums[item.x] = total;
}
