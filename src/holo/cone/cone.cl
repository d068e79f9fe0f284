/* The steps round the two transforms of cone.h. */
#include "holo/cone/interpolate.clh"
#include "holo/cone/layout.h"

#define RADIUS 4

FUNCTION float2 scaled_phasor(float size, float cycles)
{
    const float2 wave = phasor((uint32_t)(int32_t)((cycles - floorf(cycles)) * 0x1p30f) << 2);
    return make_float2(size * wave.x, size * wave.y);
}

FUNCTION float from_centre(int pixel, int length)
{
    return (float)pixel - 0.5f * (float)(length - 1);
}

/* Pads the remapped contrast, and takes the phase k L^2 (1 - cos theta)^2 / 2z' off it. */
ITEM_KERNEL void cone_enter(item_id item, GLOBAL const float *remapped, cn_cone_plane plane,
                            GLOBAL float2 *padded)
{
    float value = 0;
    if (item.x < plane.width && item.y < plane.height)
        value = remapped[(size_t)item.y * plane.width + item.x];
    const float u = from_centre(item.x, plane.width), v = from_centre(item.y, plane.height);
    const float slope = plane.is_orthographic ? plane.slope : 0.0f;
    const float sine2 = fminf((u * u + v * v) * slope * slope, 0.99f);
    const float cosine = sqrtf(1 - sine2), versine = sine2 / (1 + cosine);
    padded[(size_t)item.y * plane.padded_width + item.x] =
        scaled_phasor(value / cosine, -plane.bend * versine * versine);
}

ITEM_KERNEL void cone_propagate(item_id item, cn_cone_plane plane, GLOBAL float2 *waves)
{
    const int kx = min(item.x, plane.padded_width - item.x);
    const int ky = min(item.y, plane.padded_height - item.y);
    const float sine_x = (float)kx * plane.sine_x, sine_y = (float)ky * plane.sine_y;
    const float sine2 = sine_x * sine_x + sine_y * sine_y;
    const float cosine = plane.is_fresnel ? 1.0f : sqrtf(fmaxf(1 - sine2, 0.0f));
    const bool kept = kx <= plane.band_x && ky <= plane.band_y && sine2 < 1;
    const float gain = kept ? 1 / ((float)plane.padded_width * (float)plane.padded_height) : 0.0f;
    const float cycles = sine2 * (plane.depth / (1 + cosine) + plane.spherical * sine2);
    GLOBAL float2 *wave = waves + (size_t)item.y * plane.padded_width + item.x;
    *wave = complex_multiply(*wave, scaled_phasor(gain, cycles));
}

/* The padded field is periodic. */
FUNCTION float2 field_between(GLOBAL const float2 *field, cn_cone_plane plane, float x, float y)
{
    float across[2 * RADIUS], down[2 * RADIUS];
    sinc_weights(x, RADIUS, across);
    sinc_weights(y, RADIUS, down);
    const int left = (int)floorf(x) - RADIUS + 1 + RADIUS * plane.padded_width;
    const int top = (int)floorf(y) - RADIUS + 1 + RADIUS * plane.padded_height;
    const int first_column = left % plane.padded_width;
    int row = top % plane.padded_height;
    float re = 0, im = 0;
    for (int j = 0; j < 2 * RADIUS; j++) {
        int column = first_column;
        float row_re = 0, row_im = 0;
        UNROLL
        for (int i = 0; i < 2 * RADIUS; i++) {
            const float2 value = field[(size_t)row * plane.padded_width + column];
            row_re += across[i] * value.x;
            row_im += across[i] * value.y;
            column = column + 1 < plane.padded_width ? column + 1 : 0;
        }
        re += down[j] * row_re;
        im += down[j] * row_im;
        row = row + 1 < plane.padded_height ? row + 1 : 0;
    }
    return make_float2(re, im);
}

/* Gives the scattered field on a square grid, as a share of the beam at each place. */
ITEM_KERNEL void cone_leave(item_id item, GLOBAL const float2 *field, cn_cone_plane plane,
                            GLOBAL float2 *scattered)
{
    const float x = plane.scale * from_centre(item.x, plane.width);
    const float y = plane.scale * from_centre(item.y, plane.height);
    const float tangent2 = (x * x + y * y) * plane.slope * plane.slope;
    const float secant = sqrtf(1 + tangent2), exsecant = tangent2 / (1 + secant);
    const float shrink = plane.is_orthographic ? 1.0f : 2 / (1 + secant);
    float2 value = make_float2(0, 0);
    if (plane.is_orthographic && plane.scale == 1)
        value = field[(size_t)item.y * plane.padded_width + item.x];
    else if (is_in_frame(x, y, plane.width, plane.height))
        value = field_between(field, plane, shrink * x - from_centre(0, plane.width),
                              shrink * y - from_centre(0, plane.height));
    scattered[(size_t)item.y * plane.width + item.x] =
        complex_multiply(value, scaled_phasor(plane.is_orthographic ? secant : 1.0f,
                                              plane.bend * exsecant * exsecant));
}
