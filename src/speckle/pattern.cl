/* See pattern.h. */

ITEM_KERNEL void pattern_pick(item_id item, GLOBAL const float *whole, int width, int place,
                              GLOBAL float *part)
{
    part[(size_t)item.y * (width / 2) + item.x] =
        whole[(size_t)(2 * item.y + place / 2) * width + 2 * item.x + place % 2];
}

/* An odd last row or column repeats the one before. */
ITEM_KERNEL void pattern_enlarge(item_id item, GLOBAL const float *part, int width, int height,
                                 GLOBAL float *whole)
{
    const int x = item.x / 2 - (item.x / 2 == width / 2),
              y = item.y / 2 - (item.y / 2 == height / 2);
    whole[((size_t)item.z * height + item.y) * width + item.x] =
        part[((size_t)item.z * (height / 2) + y) * (width / 2) + x];
}
