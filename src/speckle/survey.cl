/* Sums down columns. The last CN_LAGS rows and columns serve only as partners, so that all
 * pairings have the same number of pairs. */
#include "speckle/stretch.clh"
#include "speckle/survey.h"

/* Finds the brightest raw value and how often it occurs, and leaves the light in `frame`. */
ITEM_KERNEL void survey_levels(item_id item, GLOBAL float *frame, GLOBAL const float *dark,
                               int width, int height, GLOBAL float *sums)
{
    float light = 0, peak = 0, count = 0;
    for (int y = 0; y < height; y++) {
        const size_t pixel = (size_t)y * width + item.x;
        const float value = frame[pixel];
        count = value > peak ? 1.0f : count + (value == peak ? 1.0f : 0.0f);
        peak = fmaxf(value, peak);
        light += frame[pixel] = value - dark[pixel];
    }
    sums[CN_LIGHT_ROW * width + item.x] = light;
    sums[CN_PEAK_ROW * width + item.x] = peak;
    sums[CN_PEAK_COUNT_ROW * width + item.x] = count;
}

/* item.y counts pairings from `first`, whose partners lie `stride` further on each. */
ITEM_KERNEL void survey_pairs(item_id item, GLOBAL const float *frame, GLOBAL const float *partners,
                              int first, int stride, int width, int height, GLOBAL float *sums)
{
    const size_t offset = (size_t)(item.y + 1) * stride;
    const int x = item.x * STRETCH, lanes = lanes_from(x, width - CN_LAGS);
    float differences[STRETCH] = {0}, products[STRETCH] = {0};
    for (int y = 0; y < height - CN_LAGS; y++)
        LANES_BETWEEN (0, lanes) {
            const size_t pixel = (size_t)y * width + x + lane;
            const float own = frame[pixel], other = partners[pixel + offset];
            differences[lane] += (own - other) * (own - other);
            products[lane] += own * other;
        }
    const size_t row = CN_FIRST_PAIR_ROW + 2 * (first + item.y);
    LANES_BETWEEN (0, lanes) {
        sums[row * width + x + lane] = differences[lane];
        sums[(row + 1) * width + x + lane] = products[lane];
    }
}
