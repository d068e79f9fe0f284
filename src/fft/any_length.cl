/* Transforms at lengths that have no kernel of their own. Data is [outer][length][inner] complex
 * numbers; a grid's x covers the two inner axes, and its y the outer. */

/* Bluestein's algorithm writes a transform as a convolution with the chirp exp(i pi k^2 / length).
 * `factors` holds the chirp or its spectrum, which is conjugated when `sign` is negative. Rows of
 * the source past `length` count as zero. */
ITEM_KERNEL void fft_modulate(item_id item, GLOBAL const float2 *source, uint64_t source_offset,
                              int source_length, GLOBAL float2 *target, uint64_t target_offset,
                              int target_length, int inner, GLOBAL const float2 *factors,
                              float sign)
{
    const int k = item.x / inner;
    float2 value = make_float2(0, 0);
    if (k < source_length)
        value = complex_multiply(
            source[source_offset + (size_t)item.y * source_length * inner + item.x],
            make_float2(factors[k].x, sign * factors[k].y));
    target[target_offset + (size_t)item.y * target_length * inner + item.x] = value;
}

ITEM_KERNEL void fft_filter(item_id item, GLOBAL float2 *data, int length, int inner,
                            GLOBAL const float2 *factors, float sign)
{
    const float2 factor = factors[item.x / inner];
    const size_t index = (size_t)item.y * length * inner + item.x;
    data[index] = complex_multiply(data[index], make_float2(factor.x, sign * factor.y));
}

#ifdef ON_GPU

typedef float fft_real;
#include "fft/butterflies.clh"

FUNCTION void stockham_butterfly(int radix, GLOBAL const float2 *source, GLOBAL float2 *target,
                                 int length, int inner, int done, GLOBAL const float2 *roots,
                                 float sign)
{
    const int count = length / radix;
    const int position = GROUP_X * 256 + LOCAL_ID;
    if (position >= count * inner)
        return;
    const int index = position / inner;
    const int k = index % done;
    float re[16], im[16];
    UNROLL
    for (int leg = 0; leg < radix; leg++) {
        const float2 value = source[position + (size_t)leg * count * inner];
        const float2 turned =
            complex_multiply(make_float2(value.x, sign * value.y), roots[leg * k * (count / done)]);
        re[leg] = turned.x;
        im[leg] = turned.y;
    }
    butterfly(radix, re, im);
    target += (size_t)((index - k) * radix + k) * inner + (position - index * inner);
    UNROLL
    for (int leg = 0; leg < radix; leg++)
        target[(size_t)leg * done * inner] = make_float2(re[leg], sign * im[leg]);
}

#define RADIX_CASE(radix)                                                                          \
    case radix:                                                                                    \
        stockham_butterfly(radix, source, target, length, inner, done, roots, sign);               \
        break

/* One of Stockham's passes through device memory. `done` is the product of the earlier radices,
 * and roots[k] is exp(2 pi i k / length). */
GROUP_KERNEL(256)
void fft_pass(GLOBAL const float2 *source, uint64_t source_offset, GLOBAL float2 *target,
              uint64_t target_offset, int length, int inner, int radix, int done,
              GLOBAL const float2 *roots, float sign)
{
    source += source_offset + (size_t)GROUP_Y * length * inner;
    target += target_offset + (size_t)GROUP_Y * length * inner;
    switch (radix) {
        RADIX_CASE(2);
        RADIX_CASE(3);
        RADIX_CASE(4);
        RADIX_CASE(5);
        RADIX_CASE(8);
        RADIX_CASE(10);
        RADIX_CASE(12);
        RADIX_CASE(15);
        RADIX_CASE(16);
    }
}

#endif
