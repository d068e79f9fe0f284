/* The transfer function as a step of its own, beside whole transforms. */
#include "holo/fit/solve/transfer.clh"

ITEM_KERNEL void fit_propagate_back(item_id item, GLOBAL const float2 *spectrum,
                                    GLOBAL const uint32_t *axial, GLOBAL float2 *planes, int z,
                                    int slot, int width, int height)
{
    const size_t at = (size_t)item.y * width + item.x;
    const float2 wave = transfer(item.x, item.y, axial, z, width, height);
    const float scale = 1.0f / ((float)width * (float)height);
    planes[(size_t)slot * width * height + at] = complex_multiply(
        make_float2(spectrum[at].x, spectrum[at].y), make_float2(scale * wave.x, -scale * wave.y));
}

ITEM_KERNEL void fit_propagate_forward(item_id item, GLOBAL const float2 *planes,
                                       GLOBAL const uint32_t *axial, GLOBAL float2 *spectrum, int z,
                                       int slot, int width, int height)
{
    const size_t at = (size_t)item.y * width + item.x;
    const size_t source = (size_t)slot * width * height + at;
    const float2 light = complex_multiply(make_float2(planes[source].x, planes[source].y),
                                          transfer(item.x, item.y, axial, z, width, height));
    spectrum[at] = make_float2(spectrum[at].x + light.x, spectrum[at].y + light.y);
}
