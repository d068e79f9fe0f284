#include "holo/fit/spectrum.clh"

/* In waves, at a frequency over the rim's. */
FUNCTION float wavefront(cn_pupil pupil, float u, float v)
{
    const float square = u * u + v * v;
    return square * (pupil.terms[CN_SPHERICAL] * square + pupil.terms[CN_COMA_X] * u +
                     pupil.terms[CN_COMA_Y] * v) +
           pupil.terms[CN_ASTIGMATISM_X] * (u * u - v * v) +
           pupil.terms[CN_ASTIGMATISM_Y] * 2 * u * v +
           pupil.terms[CN_TREFOIL_X] * u * (u * u - 3 * v * v) +
           pupil.terms[CN_TREFOIL_Y] * v * (3 * u * u - v * v);
}

/* Multiplies a spectrum by the pupil's phase, or with a `direction` of -1 by its conjugate, and
 * cuts it at `aperture`. */
ITEM_KERNEL void fit_apply_pupil(item_id item, GLOBAL float *spectrum, cn_pupil pupil,
                                 cn_fit_limits limits, float direction, float aperture,
                                 float sharpness)
{
    GLOBAL float *wave = spectrum + wave_index(item.y * LANES, item.x, limits);
    const float fy = frequency_of(item.x, limits.padded_height);
    UNROLL_ON_GPU
    for (int lane = 0; lane < LANES; lane++) {
        const float fx = frequency_of(item.y * LANES + lane, limits.padded_width);
        const float inside = fade((fast_sqrtf(fx * fx + fy * fy) - aperture) * sharpness + 0.5f);
        const float2 value = complex_multiply(
            make_float2(wave[lane], wave[LANES + lane]),
            turn(direction * wavefront(pupil, fx * (1 / limits.rim), fy * (1 / limits.rim))));
        wave[lane] = inside * value.x;
        wave[LANES + lane] = inside * value.y;
    }
}
