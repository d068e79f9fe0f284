/* From the field to a camera's pixel values. */
#include "holo/simulate/layout.h"
#include "image/scramble.clh"

/* Strictly between 0 and 1. */
FUNCTION float uniform_draw(cn_sensor sensor, uint32_t pixel, uint32_t draw)
{
    const uint32_t bits =
        scramble(scramble(pixel ^ sensor.key_low) + scramble(sensor.key_high + draw));
    return ((float)(bits >> 9) + 0.5f) * 0x1p-23f;
}

FUNCTION float normal_draw(cn_sensor sensor, uint32_t pixel, uint32_t draw)
{
    return sqrtf(-2 * logf(uniform_draw(sensor, pixel, draw))) *
           cosf(TWO_PI * uniform_draw(sensor, pixel, draw + 1));
}

/* By inversion for a small mean; else a normal value with the right skew. */
FUNCTION float poisson_draw(cn_sensor sensor, uint32_t pixel, float mean)
{
    if (mean > 30) {
        const float normal = normal_draw(sensor, pixel, 0);
        return rintf(mean + sqrtf(mean) * normal + (normal * normal - 1) / 6);
    }
    float chance = expf(-mean), rest = uniform_draw(sensor, pixel, 0) - chance;
    int count = 0;
    while (rest > 0 && (chance > 1e-8f || (float)count < mean)) {
        chance *= mean / (float)++count;
        rest -= chance;
    }
    return (float)count;
}

/* The midpoint rule over samples 1 to `count`, with Euler and Maclaurin's correction at each end.
 */
FUNCTION float sample_weight(int sample, int count)
{
    if (sample == 0 || sample == count + 1)
        return 1.0f / 24;
    return sample == 1 || sample == count ? 23.0f / 24 : 1.0f;
}

/* `field` is what the particles take out of a beam of 1. */
ITEM_KERNEL void expose(item_id item, GLOBAL const float2 *field, cn_field_patch patch,
                        cn_sensor sensor, GLOBAL uint8_t *image)
{
    const int count = sensor.oversample, x = patch.left + item.x, y = patch.top + item.y;
    const float factor = sensor.amplitude_factor;
    float light = 0;
    for (int component = 0; component < patch.components; component++) {
        const int top = component * patch.rows + item.y * count;
        const float beam = component == 0 ? 1.0f : 0.0f;
        for (int j = 0; j < count + 2; j++)
            for (int i = 0; i < count + 2; i++) {
                const float2 u = field[(size_t)(top + j) * patch.stride + item.x * count + i];
                light += sample_weight(i, count) * sample_weight(j, count) * factor *
                         (factor * (u.x * u.x + u.y * u.y) - 2 * beam * u.x);
            }
    }
    const float dx = (float)x - sensor.centre_x, dy = (float)y - sensor.centre_y;
    light = (1 + light / (float)(count * count)) * expf(-sensor.falloff * (dx * dx + dy * dy));

    const uint32_t pixel = (uint32_t)y * sensor.width + x;
    if (sensor.electrons > 0)
        light =
            poisson_draw(sensor, pixel, fmaxf(light, 0.0f) * sensor.electrons) / sensor.electrons;
    if (sensor.read_noise > 0)
        light += sensor.read_noise * normal_draw(sensor, pixel, 2);
    const float grey = fminf(fmaxf(rintf(light * sensor.level), 0.0f), sensor.top);
    if (sensor.bytes == 1)
        image[pixel] = (uint8_t)grey;
    else if (sensor.bytes == 2)
        ((GLOBAL uint16_t *)image)[pixel] = (uint16_t)grey;
    else
        ((GLOBAL float *)image)[pixel] = light;
}
