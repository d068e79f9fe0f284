/* Dynamic speckle: a complex Gaussian field whose correlation falls as exp(-t / tau), and a camera
 * that adds up its intensity. */
#include "image/scramble.clh"
#include "speckle/scene.h"

/* For 0 < value <= 1, to about 1e-6. The C library's logarithm does not vectorise. */
FUNCTION float minus_log(float value)
{
    const uint32_t bits = float_bits(value);
    const float mantissa = float_from_bits((bits & 0x7fffff) | 0x3f000000u);
    const float s = fast_dividef(1 - mantissa, 1 + mantissa), q = s * s;
    return (float)(126 - (int)(bits >> 23)) * 0.69314718f +
           s * (2 + q * (2.0f / 3 + q * (2.0f / 5 + q * (2.0f / 7 + q * (2.0f / 9)))));
}

/* Its squared magnitude has the mean 1. */
FUNCTION float2 complex_normal(uint64_t key, uint32_t pixel)
{
    const uint32_t bits = scramble(scramble(pixel ^ (uint32_t)key) + (uint32_t)(key >> 32));
    const float radius = fast_sqrtf(minus_log(((float)(int)(bits >> 9) + 0.5f) * 0x1p-23f));
    const float2 turn = phasor(scramble(bits ^ (uint32_t)key));
    return make_float2(radius * turn.x, radius * turn.y);
}

ITEM_KERNEL void draw_speckle_field(item_id item, cn_speckle_scene scene, uint64_t key,
                                    GLOBAL float *field)
{
    const size_t pixel = (size_t)item.y * scene.width + item.x;
    const float fx = (float)min(item.x, scene.width - item.x) / (float)scene.width;
    const float fy = (float)min(item.y, scene.height - item.y) / (float)scene.height;
    const float amplitude =
        fx * fx + fy * fy <= scene.cutoff * scene.cutoff ? scene.amplitude : 0.0f;
    const float2 value = complex_normal(key, (uint32_t)pixel);
    field[2 * pixel] = amplitude * value.x;
    field[2 * pixel + 1] = amplitude * value.y;
}

/* The vessel winds once across the frame, and is a sixth of its height wide. */
ITEM_KERNEL void renew_speckle_field(item_id item, cn_speckle_scene scene, cn_renewal renewal,
                                     GLOBAL const float *fresh, GLOBAL const float *still,
                                     GLOBAL float *field, GLOBAL float *light)
{
    const size_t pixel = (size_t)item.y * scene.width + item.x;
    const float bend = phasor((uint32_t)item.x * (0xffffffffu / (uint32_t)scene.width)).y;
    const bool in_vessel =
        fabsf((float)item.y / (float)scene.height - 0.5f - 0.15f * bend) < 1.0f / 12;
    const float kept = in_vessel ? renewal.vessel_kept : renewal.kept;
    const float taken = in_vessel ? renewal.vessel_fresh : renewal.fresh;
    float intensity = 0;
    UNROLL
    for (int part = 0; part < 2; part++) {
        const float moving = kept * field[2 * pixel + part] + taken * fresh[2 * pixel + part];
        const float whole = scene.moving * moving + scene.still * still[2 * pixel + part];
        field[2 * pixel + part] = moving;
        intensity += whole * whole;
    }
    light[pixel] += intensity;
}

ITEM_KERNEL void expose_speckle(item_id item, cn_speckle_scene scene, GLOBAL const float *light,
                                int steps, uint64_t key, GLOBAL uint8_t *image)
{
    const size_t pixel = (size_t)item.y * scene.width + item.x;
    const float mean =
        scene.level * (scene.coherent * light[pixel] / (float)steps + 1 - scene.coherent);
    const float variance = scene.gain * mean + scene.read_noise * scene.read_noise;
    const float value = mean + sqrtf(2 * variance) * complex_normal(key, (uint32_t)pixel).x;
    const float grey = fminf(fmaxf(rintf(value), 0.0f), scene.top);
    if (scene.pixel_bytes == 1)
        image[pixel] = (uint8_t)grey;
    else if (scene.pixel_bytes == 2)
        ((GLOBAL uint16_t *)image)[pixel] = (uint16_t)grey;
    else
        ((GLOBAL float *)image)[pixel] = value;
}
