/* Weighted sums along one axis, with the border repeated. `row` counts the samples in a row. */
#include "image/runs.h"

/* Weights of zero are passed over, so that NaN spreads no further than it must. */
ITEM_KERNEL void separable_down(item_id item, GLOBAL const float *in, int row, int height,
                                GLOBAL const int *firsts, GLOBAL const float *weights, int taps,
                                int weight_stride, GLOBAL float *out)
{
    const int column = item.x * CN_RUN, count = CN_RUN_LENGTH(row - column);
    float sums[CN_RUN];
    for (int i = 0; i < count; i++)
        sums[i] = 0;
    for (int tap = 0; tap < taps; tap++) {
        const float weight = weights[(size_t)item.y * weight_stride + tap];
        const int y = min(max(firsts[item.y] + tap, 0), height - 1);
        if (weight != 0)
            for (int i = 0; i < count; i++)
                sums[i] += weight * in[(size_t)y * row + column + i];
    }
    for (int i = 0; i < count; i++)
        out[(size_t)item.y * row + column + i] = sums[i];
}

/* The same weights for every pixel, centred on it. */
ITEM_KERNEL void separable_across(item_id item, GLOBAL const float *in, int row, int channels,
                                  GLOBAL const float *weights, int taps, GLOBAL float *out)
{
    const int column = item.x * CN_RUN, count = CN_RUN_LENGTH(row - column);
    GLOBAL const float *line = in + (size_t)item.y * row;
    float sums[CN_RUN];
    for (int i = 0; i < count; i++)
        sums[i] = 0;
    for (int tap = 0; tap < taps; tap++) {
        const float weight = weights[tap];
        const int first = column + (tap - taps / 2) * channels;
        const int begin = min(max(-first, 0), count), end = min(max(row - first, begin), count);
        for (int i = 0; i < begin; i++)
            sums[i] += weight * line[(column + i) % channels];
        for (int i = begin; i < end; i++)
            sums[i] += weight * line[first + i];
        for (int i = end; i < count; i++)
            sums[i] += weight * line[row - channels + (column + i) % channels];
    }
    for (int i = 0; i < count; i++)
        out[(size_t)item.y * row + column + i] = sums[i];
}

/* Item x is a pixel of the result, which has weights of its own. */
ITEM_KERNEL void separable_resample(item_id item, GLOBAL const float *in, int in_width,
                                    int channels, GLOBAL const int *firsts,
                                    GLOBAL const float *weights, int taps, int width,
                                    GLOBAL float *out)
{
    for (int channel = 0; channel < channels; channel++) {
        float sum = 0;
        for (int tap = 0; tap < taps; tap++) {
            const float weight = weights[(size_t)item.x * taps + tap];
            const int x = min(max(firsts[item.x] + tap, 0), in_width - 1);
            if (weight != 0)
                sum += weight * in[((size_t)item.y * in_width + x) * channels + channel];
        }
        out[((size_t)item.y * width + item.x) * channels + channel] = sum;
    }
}
