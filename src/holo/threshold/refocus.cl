/* See refocus.h. */
#include "holo/threshold/records.h"

/* Writes sums[plane][box][part]. A part is every `parts`-th row of the box. */
ITEM_KERNEL void refocus_sums(item_id item, GLOBAL const float2 *fields, int width, int height,
                              GLOBAL const cn_box *boxes, int box_count, int parts,
                              GLOBAL float *sums)
{
    const cn_box box = boxes[item.y];
    float sum = 0;
    for (int y = (int)box.top + item.x; y < (int)box.bottom; y += parts) {
        GLOBAL const float2 *row = fields + ((size_t)item.z * height + y) * width;
        for (int x = (int)box.left; x < (int)box.right; x++) {
            const float2 own = row[x], right = row[x + 1], below = row[x + width];
            const float square =
                (right.x - own.x) * (right.x - own.x) + (right.y - own.y) * (right.y - own.y) +
                (below.x - own.x) * (below.x - own.x) + (below.y - own.y) * (below.y - own.y);
            sum += square * sqrtf(square);
        }
    }
    sums[(item.z * box_count + item.y) * parts + item.x] = sum;
}
