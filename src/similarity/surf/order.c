#include "similarity/surf/order.h"

#include "core/arithmetic.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline uint32_t key_of(const cn_keypoint *point, bool by_strength)
{
    uint32_t bits; /* of a positive float, which sort as it does */
    memcpy(&bits, &point->strength, sizeof bits);
    return by_strength ? ~bits : point->place;
}

/* A stable radix sort. Its four passes end in `points` again. */
static void sort(cn_keypoint *points, size_t count, bool by_strength, cn_keypoint *spare)
{
    for (int shift = 0; shift < 32; shift += 8) {
        size_t starts[257] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(key_of(&points[i], by_strength) >> shift & 255) + 1]++;
        for (int digit = 1; digit < 256; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            spare[starts[key_of(&points[i], by_strength) >> shift & 255]++] = points[i];
        cn_keypoint *sorted = spare;
        spare = points;
        points = sorted;
    }
}

static int fill_blocks(const cn_keypoint *points, size_t count, cn_keypoint *blocks)
{
    const size_t padded = CN_ROUND_UP(count, CN_BLOCK);
    memcpy(blocks, points, count * sizeof *points);
    memset(blocks + count, 0, (padded - count) * sizeof *points);
    return (int)(padded / CN_BLOCK);
}

cn_blocks cn_order_keypoints(cn_keypoint *found, size_t count, size_t most, cn_keypoint *ordered)
{
    sort(found, count, false, ordered);
    if (count > most) {
        sort(found, count, true, ordered);
        count = most;
        sort(found, count, false, ordered);
    }
    size_t dark = 0;
    while (dark < count && !(found[dark].place & CN_BRIGHT))
        dark++;
    cn_blocks blocks = {.dark = fill_blocks(found, dark, ordered)};
    blocks.all = blocks.dark +
                 fill_blocks(found + dark, count - dark, ordered + (size_t)blocks.dark * CN_BLOCK);
    return blocks;
}
