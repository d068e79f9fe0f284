/* Contrast for floats, dark frames, masks and runs of frames. A pool of samples is held as its mean
 * and its sum of squared deviations, and pools merge along time, then rows, then columns. Unlike
 * sums of squares these lose nothing in single precision, and a NaN marks just its own windows. */
#include "speckle/recipe.clh"
#include "speckle/stretch.clh"

/* Differences are taken from one of the means, the pivot, so that they are small. */
typedef struct merger {
    float pivot[STRETCH], offsets[STRETCH], squares[STRETCH], within[STRETCH];
} merger;

FUNCTION void start_merger(merger *pools, GLOBAL const float *pivots, int lanes)
{
    LANES_BETWEEN (0, lanes) {
        pools->pivot[lane] = pivots[lane];
        pools->offsets[lane] = pools->squares[lane] = pools->within[lane] = 0;
    }
}

FUNCTION void merge(merger *pools, int lane, float mean, float deviations)
{
    const float offset = mean - pools->pivot[lane];
    pools->offsets[lane] += offset;
    pools->squares[lane] += offset * offset;
    pools->within[lane] += deviations;
}

/* The mean and deviations of `count` pools of `size` samples each. */
FUNCTION float2 merged(const merger *pools, int lane, float count, float size)
{
    const float offsets = pools->offsets[lane], shift = offsets / count;
    return make_float2(pools->pivot[lane] + shift,
                       pools->within[lane] + size * (pools->squares[lane] - offsets * shift));
}

ITEM_KERNEL void subtract_dark(item_id item, GLOBAL const float *frame, GLOBAL const float *dark,
                               int width, uint64_t first, GLOBAL float *samples)
{
    const size_t pixel = (size_t)item.y * width + item.x;
    const float light = frame[pixel] - dark[pixel];
    samples[first + pixel] = fabsf(light) < 3e38f ? light : NO_RESULT;
}

ITEM_KERNEL void pool_frames(item_id item, GLOBAL const float *samples, int frames, int width,
                             int height, GLOBAL float *means, GLOBAL float *deviations)
{
    const int x = item.x * STRETCH, lanes = lanes_from(x, width);
    const size_t pixel = (size_t)item.y * width + x;
    merger pools;
    start_merger(&pools, samples + pixel, lanes);
    for (int frame = 1; frame < frames; frame++)
        LANES_BETWEEN (0, lanes) {
            merge(&pools, lane, samples[(size_t)frame * height * width + pixel + lane], 0);
        }
    LANES_BETWEEN (0, lanes) {
        const float2 pool = merged(&pools, lane, (float)frames, 1);
        means[pixel + lane] = pool.x;
        deviations[pixel + lane] = pool.y;
    }
}

/* Whole numbers below 2^17 slide through exact sums. The top bits of `squares` count NaNs, which
 * the history holds as MISSING. */
#define MISSING 0x80000000u

FUNCTION float2 slide_pixel(size_t pixel, GLOBAL const float *frame, GLOBAL uint32_t *oldest,
                            int frames, GLOBAL uint32_t *sums, GLOBAL uint64_t *squares)
{
    const bool is_number = frame[pixel] == frame[pixel];
    const uint32_t entering = (uint32_t)(int32_t)chosen(is_number, frame[pixel] + 0.5f, 0);
    const uint32_t leaving = oldest[pixel] & ~MISSING;
    const int32_t missing = (is_number ? 0 : 1) - (int32_t)(oldest[pixel] >> 31);
    const uint32_t sum = sums[pixel] + entering - leaving;
    const uint64_t square = squares[pixel] + (uint64_t)entering * entering -
                            (uint64_t)leaving * leaving + ((uint64_t)(int64_t)missing << 48);
    oldest[pixel] = is_number ? entering : MISSING;
    sums[pixel] = sum;
    squares[pixel] = square;
    const float spread = wide_to_float((uint64_t)(uint32_t)frames * square - (uint64_t)sum * sum);
    return make_float2(chosen((int32_t)(square >> 48), NO_RESULT, (float)(int32_t)sum), spread);
}

ITEM_KERNEL void slide_to_pools(item_id item, GLOBAL const float *frame, GLOBAL const float *dark,
                                int width, GLOBAL uint32_t *history, uint64_t oldest, int frames,
                                GLOBAL uint32_t *sums, GLOBAL uint64_t *squares,
                                GLOBAL float *means, GLOBAL float *deviations)
{
    const size_t pixel = (size_t)item.y * width + item.x;
    const float2 run = slide_pixel(pixel, frame, history + oldest, frames, sums, squares);
    means[pixel] = run.x / (float)frames - dark[pixel];
    deviations[pixel] = run.y / (float)frames;
}

ITEM_KERNEL void slide_to_contrast(item_id item, GLOBAL const float *frame,
                                   GLOBAL const float *dark, int width, GLOBAL uint32_t *history,
                                   uint64_t oldest, int frames, GLOBAL uint32_t *sums,
                                   GLOBAL uint64_t *squares, cn_recipe recipe,
                                   GLOBAL float *results)
{
    const size_t pixel = (size_t)item.y * width + item.x;
    const float2 run = slide_pixel(pixel, frame, history + oldest, frames, sums, squares);
    results[pixel] =
        contrast_squared(recipe, (float)frames, run.x - (float)frames * dark[pixel], run.y);
}

/* Each pixel is a pool of `frames` samples. `deviations` is not read if that is one. */
ITEM_KERNEL void pool_rows(item_id item, GLOBAL const float *means, GLOBAL const float *deviations,
                           int frames, int radius, int width, int height, GLOBAL float *row_means,
                           GLOBAL float *row_deviations)
{
    const int x = item.x * STRETCH, lanes = lanes_from(x, width);
    const int rows = places_inside(item.y, radius, height);
    const size_t pixel = (size_t)item.y * width + x;
    merger pools;
    start_merger(&pools, means + pixel, lanes);
    for (int row = 0; row < rows; row++) {
        const size_t other = (size_t)(max(item.y - radius, 0) + row) * width + x;
        LANES_BETWEEN (0, lanes) {
            merge(&pools, lane, means[other + lane], frames > 1 ? deviations[other + lane] : 0.0f);
        }
    }
    LANES_BETWEEN (0, lanes) {
        const float2 pool = merged(&pools, lane, (float)rows, (float)frames);
        row_means[pixel + lane] = pool.x;
        row_deviations[pixel + lane] = pool.y;
    }
}

ITEM_KERNEL void pool_columns(item_id item, GLOBAL const float *means,
                              GLOBAL const float *deviations, int frames, int radius, int width,
                              int height, cn_recipe recipe, GLOBAL float *results)
{
    const int x = item.x * STRETCH, lanes = lanes_from(x, width);
    const int64_t row = (int64_t)item.y * width;
    merger pools;
    start_merger(&pools, means + row + x, lanes);
    for (int column = x - radius; column <= x + radius; column++) {
        const int first = max(-column, 0), end = min(lanes, width - column);
        LANES_BETWEEN (first, end) {
            merge(&pools, lane, means[row + column + lane], deviations[row + column + lane]);
        }
    }
    const float size = (float)frames * (float)places_inside(item.y, radius, height);
    LANES_BETWEEN (0, lanes) {
        const float columns = (float)places_inside(x + lane, radius, width), count = columns * size;
        const float2 pool = merged(&pools, lane, columns, size);
        results[row + x + lane] = contrast_squared(recipe, count, count * pool.x, count * pool.y);
    }
}
