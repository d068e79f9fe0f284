/* Floats to the 8 bits that images are compared in. Alpha is left out. */

/* An item takes `run` pixels of a row. extremes[0] gets the bits of the greatest finite magnitude,
 * and extremes[1] is set if a value is negative. */
ITEM_KERNEL void intake_extremes(item_id item, GLOBAL const float *values, int width, int channels,
                                 int run, GLOBAL uint32_t *extremes)
{
    const int first = item.x * run, count = min(run, width - first) * channels;
    GLOBAL const float *own = values + ((size_t)item.y * width + first) * channels;
    const int alpha = channels % 2 ? 0 : channels - 1; /* as a mask of a sample's number */
    int most = 0, negative = 0;
    for (int i = 0; i < count; i++) {
        const int magnitude = (int)(float_bits(own[i]) & 0x7fffffffu);
        const int counts = (magnitude < 0x7f800000) & ((alpha == 0) | ((i & alpha) != alpha));
        most = max(most, (magnitude - (own[i] < 0)) & -counts); /* so that -128 fits in 8 bits */
        negative |= counts & (own[i] < 0);
    }
    atomic_max_u32(&extremes[0], (uint32_t)most);
    if (negative)
        atomic_or_u32(&extremes[1], 1);
}

FUNCTION uint8_t byte_of(float value, float black, float gain)
{
    return (uint8_t)(int)fminf(fmaxf((value - black) * gain, 0.0f), 255.0f); /* NaN gives 0 */
}

ITEM_KERNEL void intake_bytes(item_id item, GLOBAL const float *values, int row, float black,
                              float gain, GLOBAL uint8_t *bytes)
{
    const size_t sample = (size_t)item.y * row + item.x;
    bytes[sample] = byte_of(values[sample], black, gain);
}

ITEM_KERNEL void intake_bytes_without_alpha(item_id item, GLOBAL const float *values, int width,
                                            int colours, float black, float gain,
                                            GLOBAL uint8_t *bytes)
{
    const size_t pixel = (size_t)item.y * width + item.x;
    for (int colour = 0; colour < colours; colour++)
        bytes[pixel * colours + colour] =
            byte_of(values[pixel * (colours + 1) + colour], black, gain);
}
