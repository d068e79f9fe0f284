/* See contrast.h. */
#include "image/smooth.clh"

/* Below these shares of the light around a pixel, and of the frame's mean, the divisor stops
 * falling. Dead pixels, dust and the dark outside of a beam then fade out instead of blowing up. */
#define LEAST_OF_SURROUNDINGS 0.25f
#define LEAST_OF_MEAN 0.2f

/* A pixel without a number, like a frame without light, says nothing about particles. */
FUNCTION float contrast_of(float value, float expected, float least_divisor)
{
    const float contrast = (value - expected) / fmaxf(expected, least_divisor);
    return is_finite(contrast) && least_divisor > 0 ? contrast : 0.0f;
}

ITEM_KERNEL void contrast_subtract_dark(item_id item, GLOBAL float *image, GLOBAL const float *dark)
{
    image[item.x] -= dark[item.x];
}

ITEM_KERNEL void contrast_by_mean(item_id item, GLOBAL float *image, GLOBAL const float *mean)
{
    image[item.x] = contrast_of(image[item.x], *mean, *mean);
}

ITEM_KERNEL void contrast_by_beam(item_id item, GLOBAL float *image, int width, int height,
                                  GLOBAL const float *mean, GLOBAL const smooth_cell *beam,
                                  int columns, int rows)
{
    const int pixel = item.y * width + item.x;
    const float expected = smooth_at(beam, columns, rows, item.x, item.y, width, height);
    image[pixel] = contrast_of(image[pixel], expected, LEAST_OF_MEAN * *mean);
}

/* The background is scaled to the frame's mean, as lasers drift. */
ITEM_KERNEL void contrast_by_background(item_id item, GLOBAL float *image, int width, int height,
                                        GLOBAL const float *mean, GLOBAL const float *background,
                                        float background_mean, GLOBAL const smooth_cell *beam,
                                        int columns, int rows)
{
    const int pixel = item.y * width + item.x;
    const float gain = *mean / background_mean;
    const float around = smooth_at(beam, columns, rows, item.x, item.y, width, height);
    const float least = fmaxf(LEAST_OF_SURROUNDINGS * around, LEAST_OF_MEAN * background_mean);
    image[pixel] = contrast_of(image[pixel], gain * background[pixel], gain * least);
}
