/* See light.h. */
#include "holo/fit/types.h"

/* What the model's light must lose on the sensor to have the recorded amplitude. */
ITEM_KERNEL void mask_change(item_id item, GLOBAL const float *difference,
                             GLOBAL const float2 *field, GLOBAL float2 *padded, int width,
                             int padded_width)
{
    const size_t at = (size_t)item.y * width + item.x;
    const float2 light = field[at];
    const float power = light.x * light.x + light.y * light.y;
    const float modelled = sqrtf(power);
    const float share =
        (modelled - sqrtf(fmaxf(power + difference[at], 0.0f))) / (modelled + 1e-3f);
    padded[(size_t)item.y * padded_width + item.x] = make_float2(share * light.x, share * light.y);
}

FUNCTION size_t place_in_plane(item_id item, cn_window window, int width, int height)
{
    const int x = window.left + item.x, y = window.top + item.y;
    return (size_t)(y < 0 ? y + height : y) * width + (x < 0 ? x + width : x);
}

ITEM_KERNEL void mask_gather(item_id item, GLOBAL const float2 *plane, GLOBAL float2 *image,
                             cn_window window, int width, int height)
{
    image[(size_t)item.y * window.width + item.x] =
        plane[place_in_plane(item, window, width, height)];
}

ITEM_KERNEL void mask_scatter(item_id item, GLOBAL const float2 *image, GLOBAL float2 *plane,
                              cn_window window, int width, int height, float factor)
{
    const float2 light = image[(size_t)item.y * window.width + item.x];
    plane[place_in_plane(item, window, width, height)] =
        make_float2(factor * light.x, factor * light.y);
}
