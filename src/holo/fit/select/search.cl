/* Peaks of the back-propagated residual. */
#include "holo/fit/common.clh"
#include "holo/fit/types.h"
#include "holo/plane_bits.h"

#ifdef ON_GPU
enum { COLUMNS = 1 };
#else
enum { COLUMNS = CN_CPU_COLUMNS };
#endif

/* Filters and resamples down the columns, COLUMNS at a time. Row item.y takes `taps` rows from
 * starts[item.y] on; taps that fall outside the image have no weight. */
ITEM_KERNEL void fit_shrink_columns(item_id item, GLOBAL const float *image,
                                    GLOBAL const int *starts, GLOBAL const float *weights,
                                    GLOBAL float *shrunk, int width, int height, int taps)
{
    const int left = min(item.x * COLUMNS, width - COLUMNS);
    float sums[COLUMNS] = {0};
    for (int tap = 0; tap < taps; tap++) {
        GLOBAL const float *row = image + (size_t)min(starts[item.y] + tap, height - 1) * width;
        UNROLL_ON_GPU
        for (int i = 0; i < COLUMNS; i++)
            sums[i] += weights[item.y * taps + tap] * row[left + i];
    }
    for (int i = item.x * COLUMNS - left; i < COLUMNS; i++)
        shrunk[(size_t)item.y * width + left + i] = sums[i];
}

/* The same along the rows. */
ITEM_KERNEL void fit_shrink_rows(item_id item, GLOBAL const float *image, GLOBAL const int *starts,
                                 GLOBAL const float *weights, GLOBAL float *shrunk, int width,
                                 int shrunk_width, int taps)
{
    float sum = 0;
    for (int tap = 0; tap < taps; tap++) {
        const int x = min(starts[item.x] + tap, width - 1);
        sum += weights[item.x * taps + tap] * image[(size_t)item.y * width + x];
    }
    shrunk[(size_t)item.y * shrunk_width + item.x] = sum;
}

/* The geometric mean of a tile, which the peaks in it barely raise. A float's bits are its
 * logarithm, near enough. */
ITEM_KERNEL void fit_tile_level(item_id item, GLOBAL const uint32_t *brightest,
                                GLOBAL float *levels, int width)
{
    uint32_t sum = 0;
    UNROLL_ON_GPU
    for (int y = 0; y < CN_TILE; y += 2) {
        GLOBAL const uint32_t *row = brightest + (size_t)(item.y * CN_TILE + y) * width;
        UNROLL
        for (int x = 0; x < CN_TILE; x += 2)
            sum += row[item.x * CN_TILE + x] >> 8;
    }
    levels[item.y * (width / CN_TILE) + item.x] = float_from_bits(sum);
}

#ifdef ON_GPU

/* The same with a group for each tile, of which there are too few to fill a GPU. */
GROUP_KERNEL(CN_TILE_GROUP)
void fit_tile_level_in_groups(GLOBAL const uint32_t *brightest, GLOBAL float *levels, int width)
{
    enum { ACROSS = CN_TILE / 2, DOWN = 2 * CN_TILE_GROUP / ACROSS };
    LOCAL_ARRAY(uint32_t, parts, CN_TILE_GROUP);
    GLOBAL const uint32_t *first = brightest + GROUP_X * CN_TILE + (LOCAL_ID & (ACROSS - 1)) * 2 +
                                   (size_t)(GROUP_Y * CN_TILE + LOCAL_ID / ACROSS * 2) * width;
    uint32_t sum = 0;
    UNROLL
    for (int y = 0; y < CN_TILE; y += DOWN)
        sum += first[(size_t)y * width] >> 8;
    parts[LOCAL_ID] = sum;
    BARRIER();
    if (LOCAL_ID == 0) {
        UNROLL
        for (int lane = 1; lane < CN_TILE_GROUP; lane++)
            sum += parts[lane];
        levels[GROUP_Y * (width / CN_TILE) + GROUP_X] = float_from_bits(sum);
    }
}

#endif

/* The level of noise round the corner where four tiles meet. Little light reaches the margins, so
 * they take a share of the level in the middle. The grid has the bundles along z. */
ITEM_KERNEL void fit_noise_level(item_id item, GLOBAL const float *levels, GLOBAL float *noise,
                                 int across, int down)
{
    levels += item.z * across * down;
    noise += item.z * across * down;
    uint32_t middle = 0;
    for (int i = 0; i < 16; i++) {
        const int y = down * (5 + 2 * (i / 4)) / 16, x = across * (5 + 2 * (i % 4)) / 16;
        middle += float_bits(levels[y * across + x]) >> 4;
    }
    float level = 0.3f * float_from_bits(middle);
    for (int i = 0; i < 4; i++) {
        const int y = (item.y + down - i / 2) % down, x = (item.x + across - i % 2) % across;
        level = fmaxf(levels[y * across + x], level);
    }
    noise[item.y * across + item.x] = level;
}

/* Of equal neighbours, the first wins. */
FUNCTION bool is_peak(GLOBAL const uint32_t *brightest, int x, int y, int width, int height)
{
    const uint32_t value = brightest[(size_t)y * width + x];
    for (int down = -1; down <= 1; down++) {
        GLOBAL const uint32_t *row = brightest + (size_t)((y + height + down) % height) * width;
        for (int across = -1; across <= 1; across++) {
            const uint32_t other = row[(x + width + across) % width];
            if (other > value || (other == value && 3 * down + across < 0))
                return false;
        }
    }
    return true;
}

/* Lists the peaks among 16 pixels of a row, in no set order. `count` goes on past the capacity.
 * `scale` turns an amplitude over the noise level into a significance. */
ITEM_KERNEL void fit_find_peaks(item_id item, GLOBAL const uint32_t *brightest,
                                GLOBAL const float *noise, GLOBAL cn_peak *peaks, GLOBAL int *count,
                                int capacity, int width, int height, int level, int first_bundle,
                                int bundle, float scale, float threshold)
{
    enum { RUN = CN_TILE / 2 };
    const int across = width / CN_TILE, down = height / CN_TILE;
    brightest += (size_t)item.z * width * height;
    noise += item.z * across * down;
    const float unit =
        noise[(item.y + RUN) / CN_TILE % down * across + (item.x + 1) / 2 % across] / scale;
    const uint32_t least = float_bits(unit * threshold);
    GLOBAL const uint32_t *run = brightest + (size_t)item.y * width + item.x * RUN;
    int above = 0;
    for (int i = 0; i < RUN; i++)
        above += run[i] > least;
    for (int i = 0; above > 0 && i < RUN; i++) {
        if (run[i] <= least || !is_peak(brightest, item.x * RUN + i, item.y, width, height))
            continue;
        const int place = atomic_add_i32(count, 1);
        if (place < capacity) {
            peaks[place].level = level;
            peaks[place].plane =
                (first_bundle + item.z) * bundle + (int)(run[i] & CN_SWEEP_PLANE_BITS);
            peaks[place].pixel = item.y * width + item.x * RUN + i;
            peaks[place].significance = float_from_bits(run[i]) / unit;
        }
    }
}
