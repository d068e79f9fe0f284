/* See streaks.h. */
#include "holo/threshold/records.h"
#include "image/tenengrad.clh"

/* Ends a pixel's list once the records are full, so that the counter cannot wrap. */
#define GAVE_UP (CN_NO_INDEX - 1)

/* Far above any real edge; it keeps the sums of powers within range. */
#define GREATEST_SHARPNESS 2.0f

ITEM_KERNEL void streaks_watch(item_id item, GLOBAL const float *minimum, float limit,
                               GLOBAL uint32_t *latest, GLOBAL uint32_t *watched,
                               GLOBAL uint32_t *counter)
{
    latest[item.x] = CN_NO_INDEX;
    if (minimum[item.x] < limit)
        watched[atomic_add_u32(counter, 1)] = (uint32_t)item.x;
}

/* A bit for each of up to 32 planes. No load waits for another. */
FUNCTION uint32_t dark_planes(GLOBAL const float *voxels, size_t plane_size, int count,
                              float threshold)
{
    uint32_t dark = 0;
    int plane = 0;
    for (; plane + 8 <= count; plane += 8) {
        UNROLL
        for (int i = 0; i < 8; i++)
            dark |= (uint32_t)(voxels[(plane + i) * plane_size] < threshold) << (plane + i);
    }
    for (; plane < count; plane++)
        dark |= (uint32_t)(voxels[plane * plane_size] < threshold) << plane;
    return dark;
}

FUNCTION cn_streak empty_streak(uint32_t pixel, uint32_t previous, int plane)
{
    const cn_streak streak = {pixel, previous, plane, plane, 1.0f, 0.0f, 0.0f, 0.0f, 0.0f};
    return streak;
}

/* On the hologram plane a particle's twin image doubles every slope. Left in, that would pull the
 * focus of near particles towards z = 0. */
FUNCTION float twin_gain(float z)
{
    return 1 + 3 / (1 + z * z * z * z / 4);
}

FUNCTION cn_streak with_voxel(cn_streak streak, int plane, cn_depths depths,
                              const float *neighbours)
{
    const float z = depths.first + depths.step * (float)plane;
    /* Where the sweep stops at the hologram plane, nothing can lie beyond. */
    const bool is_end = (plane == 0 || plane == depths.planes - 1) && fabsf(z) >= depths.step;
    const float sharpness = fminf(tenengrad_of(neighbours), GREATEST_SHARPNESS);
    const float own = sharpness / twin_gain(z);
    const float square = own * own;
    streak.last = plane;
    streak.darkest = fminf(streak.darkest, neighbours[4]);
    streak.sharpness = fmaxf(streak.sharpness, sharpness);
    streak.end_sharpness = fmaxf(streak.end_sharpness, is_end ? sharpness : 0.0f);
    streak.weight += square * square;
    streak.moment += square * square * (float)(plane - streak.first);
    return streak;
}

/* Takes the `count` planes from `offset` in the chunk, which are numbered from `first`. */
ITEM_KERNEL void streaks_extend(item_id item, GLOBAL const float *amplitudes, int width, int height,
                                int offset, int first, int count, cn_depths depths, float threshold,
                                GLOBAL const uint32_t *watched, GLOBAL uint32_t *latest,
                                GLOBAL cn_streak *records, uint32_t capacity,
                                GLOBAL uint32_t *counter)
{
    const uint32_t pixel = watched[item.x];
    const size_t plane_size = (size_t)width * height;
    GLOBAL const float *planes = amplitudes + offset * plane_size;
    uint32_t dark = dark_planes(planes + pixel, plane_size, count, threshold);
    if (!dark || latest[pixel] == GAVE_UP)
        return;

    const int y = (int)pixel / width, x = (int)pixel - y * width;
    uint32_t index = latest[pixel];
    cn_streak streak = index == CN_NO_INDEX ? empty_streak(pixel, index, -2) : records[index];
    for (; dark; dark &= dark - 1) {
        const int plane = count_bits(~dark & (dark - 1));
        float neighbours[9];
        load_neighbours(planes + plane * plane_size, x, y, width, height, neighbours);
        if (streak.last != first + plane - 1) {
            if (index != CN_NO_INDEX)
                records[index] = streak;
            streak = empty_streak(pixel, index, first + plane);
            index = atomic_add_u32(counter, 1);
            if (index >= capacity) {
                latest[pixel] = GAVE_UP;
                return;
            }
        }
        streak = with_voxel(streak, first + plane, depths, neighbours);
    }
    records[index] = streak;
    latest[pixel] = index;
}
