/* See target.h. Sums run down columns. The last CN_LAGS rows and columns serve only as partners, so
 * that all pairings have the same number of pairs. */
#include "image/smooth.clh"
#include "speckle/branchless.clh"
#include "speckle/stretch.clh"
#include "speckle/survey.h"

ITEM_KERNEL void survey_light(item_id item, GLOBAL const float *frame, GLOBAL const float *dark,
                              float offset, int width, GLOBAL float *light)
{
    const size_t pixel = (size_t)item.y * width + item.x;
    const float value = frame[pixel] - dark[pixel] - offset;
    light[pixel] = chosen(is_finite(value), value, NO_RESULT);
}

ITEM_KERNEL void survey_even(item_id item, GLOBAL const float *light,
                             GLOBAL const smooth_cell *cells, int columns, int rows, float least,
                             int width, int height, GLOBAL float *even)
{
    const size_t pixel = (size_t)item.y * width + item.x;
    const float beam = smooth_at(cells, columns, rows, item.x, item.y, width, height);
    even[pixel] = chosen(beam > least, light[pixel] / beam, NO_RESULT);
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
            const bool counts = is_finite(own * other);
            differences[lane] += chosen(counts, (own - other) * (own - other), 0);
            products[lane] += chosen(counts, own * other, 0);
        }
    const size_t row = (size_t)2 * (first + item.y);
    LANES_BETWEEN (0, lanes) {
        sums[row * width + x + lane] = differences[lane];
        sums[(row + 1) * width + x + lane] = products[lane];
    }
}
