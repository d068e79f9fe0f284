/* The transfer function between the slabs' planes and the sensor, applied to spectra. */
#include "holo/fit/common.clh"
#include "holo/fit/types.h"

/* `axial` holds fractions of a cycle for each pixel of travel, for ky up to half the height. */
FUNCTION float2 transfer(item_id item, GLOBAL const uint32_t *axial, cn_slab_plane plane, int width,
                         int height)
{
    const int ky = min(item.y, height - item.y);
    const float fx = (float)min(item.x, width - item.x) * (1.0f / (float)width);
    const float fy = (float)ky * (1.0f / (float)height);
    const float share = slab_passband(fast_sqrtf(fx * fx + fy * fy), plane.inverse_band);
    const float2 wave = phasor(axial[(size_t)ky * width + item.x] * (uint32_t)plane.z);
    return make_float2(share * wave.x, share * wave.y);
}

ITEM_KERNEL void fit_carry_back(item_id item, GLOBAL const float2 *spectrum,
                                GLOBAL const uint32_t *axial, GLOBAL float2 *planes,
                                cn_slab_plane plane, int slot, int width, int height)
{
    const size_t at = (size_t)item.y * width + item.x;
    const float2 wave = transfer(item, axial, plane, width, height);
    const float scale = 1.0f / ((float)width * (float)height);
    planes[(size_t)slot * width * height + at] = complex_multiply(
        make_float2(spectrum[at].x, spectrum[at].y), make_float2(scale * wave.x, -scale * wave.y));
}

ITEM_KERNEL void fit_carry_forward(item_id item, GLOBAL const float2 *planes,
                                   GLOBAL const uint32_t *axial, GLOBAL float2 *spectrum,
                                   cn_slab_plane plane, int slot, int width, int height)
{
    const size_t at = (size_t)item.y * width + item.x;
    const size_t source = (size_t)slot * width * height + at;
    const float2 light = complex_multiply(make_float2(planes[source].x, planes[source].y),
                                          transfer(item, axial, plane, width, height));
    spectrum[at] = make_float2(spectrum[at].x + light.x, spectrum[at].y + light.y);
}
