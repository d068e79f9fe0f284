/* Sobel for any width and number of channels, and faster on a GPU for aligned rows. */
#include "filter/sobel.clh"
#include "filter/sobel_shape.h"

#define SOBEL_SAMPLE(type, magnitude)                                                              \
    GLOBAL const type *up = in + (size_t)max(item.y - 1, 0) * at.row_samples + at.first;           \
    GLOBAL const type *here = in + (size_t)item.y * at.row_samples + at.first;                     \
    GLOBAL const type *down =                                                                      \
        in + (size_t)min(item.y + 1, at.height - 1) * at.row_samples + at.first;                   \
    const int west = item.x - at.west, east = item.x + at.east;                                    \
    out[(size_t)item.y * at.row_samples + at.first + item.x] =                                     \
        (type)magnitude(up[west], up[item.x], up[east], here[west], here[east], down[west],        \
                        down[item.x], down[east])

ITEM_KERNEL void sobel_8(item_id item, GLOBAL const uint8_t *in, cn_sobel_columns at,
                         GLOBAL uint8_t *out)
{
    SOBEL_SAMPLE(uint8_t, sobel_of_8);
}

ITEM_KERNEL void sobel_16(item_id item, GLOBAL const uint16_t *in, cn_sobel_columns at,
                          GLOBAL uint16_t *out)
{
    SOBEL_SAMPLE(uint16_t, sobel_of_16);
}

ITEM_KERNEL void sobel_floats(item_id item, GLOBAL const float *in, cn_sobel_columns at,
                              GLOBAL float *out)
{
    SOBEL_SAMPLE(float, sobel_of_floats);
}

/* Copies the last sample of each pixel. */
ITEM_KERNEL void sobel_keep_alpha(item_id item, GLOBAL const uint8_t *in, int width,
                                  int pixel_bytes, int sample_bytes, GLOBAL uint8_t *out)
{
    const size_t end = ((size_t)item.y * width + item.x + 1) * pixel_bytes;
    for (size_t byte = end - sample_bytes; byte < end; byte++)
        out[byte] = in[byte];
}

#ifdef ON_GPU

/* A row's 16 bytes, between the words before and after them. */
FUNCTION void load_words(GLOBAL const uint4 *row, int x, int across, uint32_t *words)
{
    const uint4 own = row[x];
    GLOBAL const uint32_t *singly = (GLOBAL const uint32_t *)(row + x);
    words[0] = singly[x > 0 ? -1 : 0];
    words[1] = own.x, words[2] = own.y, words[3] = own.z, words[4] = own.w;
    words[5] = singly[x + 1 < across ? 4 : 3];
}

/* At the image's sides, moves the outermost pixel to where its missing neighbour would be. */
FUNCTION void repeat_sides(int x, int across, int pixel_bits, uint32_t *words)
{
    words[0] <<= x > 0 ? 0 : 32 - pixel_bits;
    words[5] >>= x + 1 < across ? 0 : 32 - pixel_bits;
}

FUNCTION int sample_of(const uint32_t *words, int index, int bits)
{
    const int place = 32 + index * bits;
    return (int)(words[place / 32] >> place % 32 & 0xffffffffu >> (32 - bits));
}

FUNCTION uint32_t sobel_bits(const uint32_t *up, const uint32_t *here, const uint32_t *down, int x,
                             int bits, int channels)
{
    const int a = sample_of(up, x - channels, bits), c = sample_of(up, x + channels, bits);
    const int d = sample_of(here, x - channels, bits), f = sample_of(here, x + channels, bits);
    const int g = sample_of(down, x - channels, bits), i = sample_of(down, x + channels, bits);
    const int b = sample_of(up, x, bits), h = sample_of(down, x, bits);
    if (bits < 32)
        return bits == 8 ? sobel_of_8(a, b, c, d, f, g, h, i) : sobel_of_16(a, b, c, d, f, g, h, i);
    return float_bits(sobel_of_floats(float_from_bits(a), float_from_bits(b), float_from_bits(c),
                                      float_from_bits(d), float_from_bits(f), float_from_bits(g),
                                      float_from_bits(h), float_from_bits(i)));
}

/* `across` is the number of work-items in a row. All loads are under way before the first use. */
FUNCTION void sobel_wide(GLOBAL const uint4 *in, int across, int height, GLOBAL uint4 *out,
                         int bits, int channels)
{
    const int groups_across = (across + CN_SOBEL_GROUP - 1) / CN_SOBEL_GROUP;
    const int band = GROUP_X / groups_across, top = band * CN_SOBEL_ROWS;
    const int x = (GROUP_X - band * groups_across) * CN_SOBEL_GROUP + LOCAL_ID;
    if (x >= across)
        return;
    uint32_t words[CN_SOBEL_ROWS + 2][6];
    UNROLL
    for (int row = 0; row < CN_SOBEL_ROWS + 2; row++)
        load_words(in + (size_t)min(max(top + row - 1, 0), height - 1) * across, x, across,
                   words[row]);
    UNROLL
    for (int row = 0; row < CN_SOBEL_ROWS + 2; row++)
        repeat_sides(x, across, bits * channels, words[row]);
    UNROLL
    for (int row = 0; row < CN_SOBEL_ROWS; row++) {
        uint32_t packed[4] = {0, 0, 0, 0};
        UNROLL
        for (int i = 0; i < 8 * CN_SOBEL_BYTES / bits; i++)
            packed[i * bits / 32] +=
                sobel_bits(words[row], words[row + 1], words[row + 2], i, bits, channels)
                << i * bits % 32;
        uint4 result;
        result.x = packed[0], result.y = packed[1], result.z = packed[2], result.w = packed[3];
        if (top + row < height)
            out[(size_t)(top + row) * across + x] = result;
    }
}

GROUP_KERNEL(CN_SOBEL_GROUP)
void sobel_wide_8(GLOBAL const uint4 *in, int across, int height, GLOBAL uint4 *out)
{
    sobel_wide(in, across, height, out, 8, 1);
}

GROUP_KERNEL(CN_SOBEL_GROUP)
void sobel_wide_rgb(GLOBAL const uint4 *in, int across, int height, GLOBAL uint4 *out)
{
    sobel_wide(in, across, height, out, 8, 3);
}

GROUP_KERNEL(CN_SOBEL_GROUP)
void sobel_wide_16(GLOBAL const uint4 *in, int across, int height, GLOBAL uint4 *out)
{
    sobel_wide(in, across, height, out, 16, 1);
}

GROUP_KERNEL(CN_SOBEL_GROUP)
void sobel_wide_floats(GLOBAL const uint4 *in, int across, int height, GLOBAL uint4 *out)
{
    sobel_wide(in, across, height, out, 32, 1);
}

#endif
