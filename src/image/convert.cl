/* Pixels of any real type to grey floats. `dtype` is a cornu_dtype. */

/* From the bits, because a device need not have doubles. Rounds to nearest. */
FUNCTION float float_from_double_bits(uint64_t bits)
{
    const int exponent = (int)(bits >> 52 & 0x7ff) - 1023 + 127;
    const uint32_t sign = (uint32_t)(bits >> 32) & 0x80000000u;
    const uint64_t mantissa = bits & 0xfffffffffffffUL;
    if (exponent <= 0)
        return float_from_bits(sign);
    if (exponent >= 255)
        return float_from_bits(exponent == 1151 && mantissa ? 0x7fc00000u : sign | 0x7f800000u);
    return float_from_bits((sign | (uint32_t)exponent << 23) +
                           (uint32_t)((mantissa + (1 << 28)) >> 29));
}

FUNCTION float sample(GLOBAL const uint8_t *pixels, int dtype, size_t index)
{
    switch (dtype) {
    case 0:
        return pixels[index];
    case 1:
        return ((GLOBAL const uint16_t *)pixels)[index];
    case 2:
        return (float)((GLOBAL const uint32_t *)pixels)[index];
    case 3:
        return ((GLOBAL const int8_t *)pixels)[index];
    case 4:
        return ((GLOBAL const int16_t *)pixels)[index];
    case 5:
        return (float)((GLOBAL const int32_t *)pixels)[index];
    case 6:
        return ((GLOBAL const float *)pixels)[index];
    default:
        return float_from_double_bits(((GLOBAL const uint64_t *)pixels)[index]);
    }
}

ITEM_KERNEL void convert_any(item_id item, GLOBAL const uint8_t *pixels, int dtype, int channels,
                             int width, GLOBAL float *floats)
{
    const size_t pixel = (size_t)item.y * width + item.x;
    const size_t first = pixel * channels;
    float grey = sample(pixels, dtype, first);
    if (channels >= 3)
        grey = 0.299f * grey + 0.587f * sample(pixels, dtype, first + 1) +
               0.114f * sample(pixels, dtype, first + 2);
    floats[pixel] = grey;
}

/* What cameras give has kernels without branches, which vectorise. */
ITEM_KERNEL void convert_mono8(item_id item, GLOBAL const uint8_t *pixels, int width,
                               GLOBAL float *floats)
{
    const size_t pixel = (size_t)item.y * width + item.x;
    floats[pixel] = pixels[pixel];
}

ITEM_KERNEL void convert_mono16(item_id item, GLOBAL const uint16_t *pixels, int width,
                                GLOBAL float *floats)
{
    const size_t pixel = (size_t)item.y * width + item.x;
    floats[pixel] = pixels[pixel];
}

ITEM_KERNEL void convert_spread_first(item_id item, GLOBAL float *floats)
{
    floats[item.x + 1] = floats[0];
}
