/* See retrieval.h. The grid's z counts depths. */
#include "holo/retrieval.clh"

/* Half of the change that the sensor asks for goes to the twin. 2 would make up for that, and
 * overshoot where the twin lies on the object. */
#define GAIN 1.5f

/* `way` is 1 towards the sensor, and -1 back. */
ITEM_KERNEL void retrieval_propagate(item_id item, GLOBAL float2 *spectra, int width, int height,
                                     float wavelength, GLOBAL const float *depths, float way)
{
    const size_t at = pixel_of(item, width, height);
    spectra[at] = complex_multiply(
        spectra[at], transfer_of(item, width, height, wavelength, way * depths[item.z]));
}

ITEM_KERNEL void retrieval_add_mask(item_id item, GLOBAL const float2 *mask, int width, int height,
                                    float wavelength, GLOBAL const float *depths,
                                    GLOBAL float2 *spectrum)
{
    const size_t at = pixel_of(item, width, height);
    const float pixels = (float)width * (float)height;
    const float2 light =
        complex_multiply(mask[at], transfer_of(item, width, height, wavelength, depths[0]));
    spectrum[at] =
        make_float2(spectrum[at].x + pixels * light.x, spectrum[at].y + pixels * light.y);
}

ITEM_KERNEL void retrieval_spread(item_id item, GLOBAL const float2 *spectrum, int width,
                                  int height, float wavelength, GLOBAL const float *depths,
                                  GLOBAL float2 *spectra)
{
    spectra[pixel_of(item, width, height)] =
        complex_multiply(spectrum[(size_t)item.y * width + item.x],
                         transfer_of(item, width, height, wavelength, -depths[item.z]));
}

/* From the masks' light to the change that gives it the recorded amplitude. */
ITEM_KERNEL void retrieval_compare(item_id item, GLOBAL float2 *waves, int width, int height,
                                   GLOBAL const float *amplitude)
{
    const size_t at = pixel_of(item, width, height);
    const float recorded = amplitude[(size_t)item.y * width + item.x];
    const float re = 1 + waves[at].x, im = waves[at].y;
    const float modelled = sqrtf(re * re + im * im);
    const float change = recorded < 0 ? 0.0f : (recorded - modelled) / (modelled + 1e-6f);
    waves[at] = make_float2(change * re, change * im);
}

ITEM_KERNEL void retrieval_step(item_id item, GLOBAL const float2 *changes, GLOBAL float2 *masks,
                                GLOBAL float *power, int absorbs)
{
    const float moved = 1 + masks[item.x].x + GAIN * changes[item.x].x;
    const float re = absorbs ? fmaxf(moved, 0.0f) : moved;
    const float im = absorbs ? 0.0f : masks[item.x].y + GAIN * changes[item.x].y;
    const float passive = 1 / sqrtf(fmaxf(re * re + im * im, 1.0f));
    const float2 mask = make_float2(passive * re - 1, passive * im);
    masks[item.x] = mask;
    power[item.x] = mask.x * mask.x + mask.y * mask.y;
}

/* A binomial mean of 7 values, which is a Gaussian of 1.2 pixels. */
FUNCTION float smoothed(GLOBAL const float *line, int place, int length, size_t stride)
{
    const float weights[4] = {20.0f / 64, 15.0f / 64, 6.0f / 64, 1.0f / 64};
    float sum = weights[0] * line[place * stride];
    UNROLL
    for (int i = 1; i < 4; i++)
        sum += weights[i] *
               (line[max(place - i, 0) * stride] + line[min(place + i, length - 1) * stride]);
    return sum;
}

ITEM_KERNEL void retrieval_smooth_rows(item_id item, GLOBAL const float *power, int width,
                                       GLOBAL float *half_smoothed)
{
    const size_t row = (size_t)item.y * width;
    half_smoothed[row + item.x] = smoothed(power + row, item.x, width, 1);
}

/* Breiman's garrote, on the power near each pixel: strong masks lose little. */
ITEM_KERNEL void retrieval_shrink(item_id item, GLOBAL const float *half_smoothed, int width,
                                  int height, float threshold, GLOBAL float2 *masks,
                                  GLOBAL float2 *waves)
{
    const size_t at = pixel_of(item, width, height);
    const float power =
        smoothed(half_smoothed + (size_t)item.z * height * width + item.x, item.y, height, width);
    const float kept = fmaxf(1 - threshold * threshold / (power + 1e-20f), 0.0f);
    const float2 mask = make_float2(kept * masks[at].x, kept * masks[at].y);
    masks[at] = mask;
    waves[at] = mask;
}
