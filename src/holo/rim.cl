/* See rim.h. */
#include "image/smooth.clh"

ITEM_KERNEL void rim_remove(item_id item, GLOBAL float *light, int width, int height,
                            GLOBAL const smooth_cell *weights, int columns, int rows)
{
    if (smooth_at(weights, columns, rows, item.x, item.y, width, height) <= 0)
        light[item.y * width + item.x] = float_from_bits(0x7fc00000u);
}

ITEM_KERNEL void rim_fade(item_id item, GLOBAL float *contrast, int width, int height,
                          GLOBAL const smooth_cell *weights, int columns, int rows)
{
    const float weight =
        fminf(fmaxf(smooth_at(weights, columns, rows, item.x, item.y, width, height), 0.0f), 1.0f);
    contrast[item.y * width + item.x] *= weight * weight * (3 - 2 * weight);
}
