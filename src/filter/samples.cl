/* Filters that take each sample by itself. `row` is the number of samples in a row. */
#include "filter/samples.h"

/* NaN becomes 0. */
FUNCTION int rounded(float value, float largest)
{
    return (int)(fminf(fmaxf(value, 0.0f), largest) + 0.5f);
}

ITEM_KERNEL void filter_round_8(item_id item, GLOBAL const float *in, int row, GLOBAL uint8_t *out)
{
    const size_t sample = (size_t)item.y * row + item.x;
    out[sample] = (uint8_t)rounded(in[sample], 255);
}

ITEM_KERNEL void filter_round_16(item_id item, GLOBAL const float *in, int row,
                                 GLOBAL uint16_t *out)
{
    const size_t sample = (size_t)item.y * row + item.x;
    out[sample] = (uint16_t)rounded(in[sample], 65535);
}

ITEM_KERNEL void filter_threshold(item_id item, GLOBAL const float *in, int row, float level,
                                  int inverts, GLOBAL uint8_t *out)
{
    const size_t sample = (size_t)item.y * row + item.x;
    out[sample] = (in[sample] > level) != inverts ? 255 : 0;
}

/* Every result is worked out and one is picked, which vectorises. */
FUNCTION float combine(int kind, float a, float b)
{
    float result = a + b;
    result = kind == CN_SUBTRACT ? a - b : result;
    result = kind == CN_MULTIPLY ? a * b : result;
    result = kind == CN_DIVIDE ? a / b : result;
    result = kind == CN_DIFFERENCE ? fabsf(a - b) : result;
    result = kind == CN_MINIMUM && a == a && b == b ? fminf(a, b) : result;
    return kind == CN_MAXIMUM && a == a && b == b ? fmaxf(a, b) : result;
}

ITEM_KERNEL void filter_with_number(item_id item, GLOBAL const float *in, int row, int kind,
                                    float number, GLOBAL float *out)
{
    const size_t sample = (size_t)item.y * row + item.x;
    out[sample] = combine(kind, in[sample], number);
}

/* `out` starts as the other image, which may have been the input's own buffer. */
ITEM_KERNEL void filter_with_image(item_id item, GLOBAL const float *in, int row, int kind,
                                   GLOBAL float *out)
{
    const size_t sample = (size_t)item.y * row + item.x;
    out[sample] = combine(kind, in[sample], out[sample]);
}

/* All in bytes. */
ITEM_KERNEL void filter_crop(item_id item, GLOBAL const uint8_t *in, int in_row, int left, int top,
                             int row, GLOBAL uint8_t *out)
{
    out[(size_t)item.y * row + item.x] = in[(size_t)(top + item.y) * in_row + left + item.x];
}
