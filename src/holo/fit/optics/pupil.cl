#include "holo/fit/common.clh"

/* Multiplies a spectrum by the pupil's phase, or with a `direction` of -1 by its conjugate, and
 * cuts it at `aperture`. */
ITEM_KERNEL void fit_apply_pupil(item_id item, GLOBAL float2 *spectrum, cn_pupil pupil,
                                 cn_fit_limits limits, float direction, float aperture,
                                 float sharpness)
{
    const int width = limits.padded_width, height = limits.padded_height;
    const float fx = (float)(2 * item.x < width ? item.x : item.x - width) * (1.0f / (float)width);
    const float fy =
        (float)(2 * item.y < height ? item.y : item.y - height) * (1.0f / (float)height);
    const float u = fx * (1 / limits.rim), v = fy * (1 / limits.rim), square = u * u + v * v;
    const float phase = square * (pupil.terms[CN_SPHERICAL] * square + pupil.terms[CN_COMA_X] * u +
                                  pupil.terms[CN_COMA_Y] * v) +
                        pupil.terms[CN_ASTIGMATISM_X] * (u * u - v * v) +
                        pupil.terms[CN_ASTIGMATISM_Y] * 2 * u * v +
                        pupil.terms[CN_TREFOIL_X] * u * (u * u - 3 * v * v) +
                        pupil.terms[CN_TREFOIL_Y] * v * (3 * u * u - v * v);
    const float inside = fade((fast_sqrtf(fx * fx + fy * fy) - aperture) * sharpness + 0.5f);
    const float2 wave = turn(direction * phase);
    const size_t at = (size_t)item.y * width + item.x;
    const float2 value = complex_multiply(make_float2(spectrum[at].x, spectrum[at].y), wave);
    spectrum[at] = make_float2(inside * value.x, inside * value.y);
}
