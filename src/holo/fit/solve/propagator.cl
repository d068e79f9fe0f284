/* The propagator as separate steps round whole transforms, for a GPU whose groups cannot hold a
 * line. */
#include "holo/fit/solve/transfer.clh"

ITEM_KERNEL void fit_darken_outside(item_id item, GLOBAL float2 *planes, cn_slots slots, int width,
                                    int height)
{
    const cn_window window = window_of(slots, item.z);
    if (!is_within(item.x, window.left, window.width, width) ||
        !is_within(item.y, window.top, window.height, height))
        planes[((size_t)item.z * height + item.y) * width + item.x] = make_float2(0, 0);
}

ITEM_KERNEL void fit_propagate_back(item_id item, GLOBAL const float2 *spectrum,
                                    GLOBAL const uint32_t *axial, GLOBAL float2 *planes,
                                    cn_slots slots, int width, int height)
{
    const float2 value = spectrum[(size_t)item.y * height + item.x];
    const float scale = 1.0f / ((float)width * (float)height);
    for (int slot = 0; slot < slots.count; slot++) {
        const float2 wave = transfer(axial, item.y, item.x, window_of(slots, slot).z, height);
        planes[((size_t)slot * height + item.x) * width + item.y] =
            complex_multiply(value, make_float2(scale * wave.x, -scale * wave.y));
    }
}

ITEM_KERNEL void fit_propagate_forward(item_id item, GLOBAL const float2 *planes,
                                       GLOBAL const uint32_t *axial, GLOBAL float2 *spectrum,
                                       cn_slots slots, int replace, int width, int height)
{
    float2 sum = make_float2(0, 0);
    if (!replace)
        sum = spectrum[(size_t)item.y * height + item.x];
    for (int slot = 0; slot < slots.count; slot++) {
        const float2 light =
            complex_multiply(planes[((size_t)slot * height + item.x) * width + item.y],
                             transfer(axial, item.y, item.x, window_of(slots, slot).z, height));
        sum = make_float2(sum.x + light.x, sum.y + light.y);
    }
    spectrum[(size_t)item.y * height + item.x] = sum;
}
