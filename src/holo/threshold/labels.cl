/* See labels.h. An item is a streak. */
#include "holo/threshold/records.h"
#include "image/union_find.clh"

ITEM_KERNEL void labels_separate(item_id item, GLOBAL uint32_t *parents)
{
    parents[item.x] = (uint32_t)item.x;
}

ITEM_KERNEL void labels_settle(item_id item, GLOBAL uint32_t *parents, GLOBAL uint32_t *roots)
{
    roots[item.x] = find_root(parents, (uint32_t)item.x);
}

/* The last streak of the pixel to the left (side 0) or above (side 1). */
FUNCTION uint32_t neighbour_list(GLOBAL const uint32_t *latest, int pixel, int width, int side)
{
    if (side == 0)
        return pixel % width > 0 ? latest[pixel - 1] : CN_NO_INDEX;
    return pixel >= width ? latest[pixel - width] : CN_NO_INDEX;
}

ITEM_KERNEL void labels_join_voxels(item_id item, GLOBAL const cn_streak *streaks,
                                    GLOBAL const uint32_t *latest, int width,
                                    GLOBAL uint32_t *parents)
{
    const cn_streak streak = streaks[item.x];
    for (int side = 0; side < 2; side++) {
        uint32_t other = neighbour_list(latest, (int)streak.pixel, width, side);
        for (; other != CN_NO_INDEX && streaks[other].last >= streak.first;
             other = streaks[other].previous)
            if (streaks[other].first <= streak.last)
                join_sets(parents, (uint32_t)item.x, other);
    }
}

ITEM_KERNEL void labels_join_pixels(item_id item, GLOBAL const cn_streak *streaks,
                                    GLOBAL const uint32_t *latest, int width,
                                    GLOBAL uint32_t *parents, GLOBAL cn_plane_span *spans)
{
    const cn_streak streak = streaks[item.x];
    const cn_plane_span empty = {CN_NO_INDEX, 0, 0};
    spans[item.x] = empty;
    if (streak.previous != CN_NO_INDEX) {
        join_sets(parents, (uint32_t)item.x, streak.previous);
        return;
    }
    for (int side = 0; side < 2; side++) {
        const uint32_t other = neighbour_list(latest, (int)streak.pixel, width, side);
        if (other != CN_NO_INDEX)
            join_sets(parents, (uint32_t)item.x, other);
    }
}

/* A streak reaches over one empty plane to the next. */
FUNCTION int last_cell(cn_streak streak, int planes_per_cell)
{
    return (streak.last + 2) / planes_per_cell;
}

ITEM_KERNEL void labels_span_patches(item_id item, GLOBAL const cn_streak *streaks,
                                     GLOBAL const uint32_t *patches, int planes_per_cell,
                                     GLOBAL cn_plane_span *spans)
{
    const cn_streak streak = streaks[item.x];
    GLOBAL cn_plane_span *span = spans + patches[item.x];
    atomic_min_u32(&span->first, (uint32_t)(streak.first / planes_per_cell));
    atomic_max_u32(&span->last, (uint32_t)last_cell(streak, planes_per_cell));
}

ITEM_KERNEL void labels_place_patches(item_id item, GLOBAL const uint32_t *patches,
                                      GLOBAL cn_plane_span *spans, GLOBAL uint64_t *counter)
{
    GLOBAL cn_plane_span *span = spans + item.x;
    if (patches[item.x] == (uint32_t)item.x)
        span->offset = (uint32_t)atomic_add_u64(counter, span->last - span->first + 1);
}

/* The first streak to reach a cell leaves its number there for the others to join. */
ITEM_KERNEL void labels_join_depths(item_id item, GLOBAL const cn_streak *streaks,
                                    GLOBAL const uint32_t *patches,
                                    GLOBAL const cn_plane_span *spans, int planes_per_cell,
                                    GLOBAL uint32_t *cells, GLOBAL uint32_t *parents)
{
    const cn_streak streak = streaks[item.x];
    const cn_plane_span span = spans[patches[item.x]];
    uint32_t joined = CN_NO_INDEX;
    for (int cell = streak.first / planes_per_cell; cell <= last_cell(streak, planes_per_cell);
         cell++) {
        const uint32_t other = atomic_swap_if_u32(cells + span.offset + (cell - (int)span.first),
                                                  CN_NO_INDEX, (uint32_t)item.x);
        if (other != CN_NO_INDEX && other != joined) {
            join_sets(parents, (uint32_t)item.x, other);
            joined = other;
        }
    }
}
