/* See regions.h. An item is a streak. */
#include "holo/threshold/records.h"

ITEM_KERNEL void regions_weigh(item_id item, GLOBAL const cn_streak *streaks,
                               GLOBAL const uint32_t *roots, GLOBAL cn_seed *seeds)
{
    const float sharpness = streaks[item.x].sharpness;
    GLOBAL cn_seed *seed = seeds + roots[item.x];
    atomic_add_u64(&seed->energy, (uint64_t)(sharpness * sharpness * CN_ENERGY_SCALE));
    atomic_max_u32(&seed->sharpness, float_bits(sharpness));
}

ITEM_KERNEL void regions_open(item_id item, GLOBAL cn_seed *seeds, float least_strength,
                              GLOBAL cn_region *regions, uint32_t capacity,
                              GLOBAL uint32_t *counter)
{
    GLOBAL cn_seed *seed = seeds + item.x;
    seed->region = CN_NO_INDEX;
    /* Only roots have any energy. */
    if ((float)seed->energy <= least_strength * least_strength * CN_ENERGY_SCALE)
        return;
    const uint32_t index = atomic_add_u32(counter, 1);
    if (index >= capacity)
        return;
    const cn_section section = {0, 0, 0, 0, 0, 0, 0, 0, 0};
    const float sharpness = float_from_bits(seed->sharpness);
    const cn_box box = {CN_NO_INDEX, CN_NO_INDEX, 0, 0};
    const cn_region empty = {0, 0, seed->energy, 0, box, section, sharpness, 0, CN_NO_INDEX, 0};
    regions[index] = empty;
    seed->region = index;
}

ITEM_KERNEL void regions_focus(item_id item, GLOBAL const cn_streak *streaks,
                               GLOBAL const uint32_t *roots, GLOBAL const cn_seed *seeds, int width,
                               GLOBAL cn_region *regions)
{
    const cn_seed seed = seeds[roots[item.x]];
    if (seed.region == CN_NO_INDEX)
        return;
    const cn_streak streak = streaks[item.x];
    const uint32_t y = streak.pixel / (uint32_t)width, x = streak.pixel - y * (uint32_t)width;
    GLOBAL cn_box *box = &regions[seed.region].box;
    atomic_min_u32(&box->left, x);
    atomic_min_u32(&box->top, y);
    atomic_max_u32(&box->right, x);
    atomic_max_u32(&box->bottom, y);
    atomic_add_u64(&regions[seed.region].voxels, (uint64_t)(streak.last - streak.first + 1));
    if (streak.end_sharpness > 0)
        atomic_max_u32(&regions[seed.region].end_sharpness, float_bits(streak.end_sharpness));
    const float square = float_from_bits(seed.sharpness) * float_from_bits(seed.sharpness);
    const uint64_t weight = (uint64_t)(streak.weight / (square * square) * CN_WEIGHT_SCALE);
    if (weight == 0)
        return;
    const uint64_t within = (uint64_t)((float)weight * (streak.moment / streak.weight));
    atomic_add_u64(&regions[seed.region].weight, weight);
    atomic_add_u64(&regions[seed.region].moment, weight * (uint64_t)streak.first + within);
}

ITEM_KERNEL void regions_section(item_id item, GLOBAL const cn_streak *streaks,
                                 GLOBAL const uint32_t *roots, GLOBAL const cn_seed *seeds,
                                 int width, float threshold, GLOBAL cn_region *regions)
{
    const uint32_t index = seeds[roots[item.x]].region;
    if (index == CN_NO_INDEX || regions[index].weight == 0)
        return;
    GLOBAL cn_region *region = regions + index;
    const cn_streak streak = streaks[item.x];
    const int plane = (int)((region->moment + region->weight / 2) / region->weight);
    if (plane < streak.first || plane > streak.last)
        return;

    const uint64_t y = streak.pixel / (uint32_t)width, x = streak.pixel - y * (uint64_t)width;
    const uint64_t depth = 1 + (uint64_t)((threshold - streak.darkest) * CN_WEIGHT_SCALE);
    GLOBAL cn_section *section = &region->section;
    atomic_add_u64(&section->area, 1);
    atomic_add_u64(&section->x, x);
    atomic_add_u64(&section->y, y);
    atomic_add_u64(&section->xx, x * x);
    atomic_add_u64(&section->xy, x * y);
    atomic_add_u64(&section->yy, y * y);
    atomic_add_u64(&section->depth, depth);
    atomic_add_u64(&section->depth_x, depth * x);
    atomic_add_u64(&section->depth_y, depth * y);
    atomic_min_u32(&region->darkest, float_bits(streak.darkest));
}
