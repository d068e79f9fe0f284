/* Windows of 5 and 7 on even widths. Even and odd columns have their sums in separate lines, so two
 * neighbouring windows share all their columns but one, and no lane moves until the end. */
#include "speckle/window/cpu_bands.h"

#include "device/prelude.clh"
#include "speckle/recipe.clh"

/* Squares are summed modulo 2^32, and once more without their low 16 bits. */
typedef struct totals {
    uint32_t sum, squares, coarse;
} totals;

/* A line holds its even columns, and its odd ones `odd` further on. */
CN_INLINE void slide_column(cn_band_lines lines, ptrdiff_t place, uint32_t entering,
                            uint32_t leaving)
{
    const uint32_t gained = entering * entering, lost = leaving * leaving;
    lines.sums[place] += entering - leaving;
    lines.squares[place] += gained - lost;
    lines.high_squares[place] += (gained >> 16) - (lost >> 16);
}

CN_INLINE void slide_pairs(cn_band_lines lines, int pairs, int pixel_bytes, const uint8_t *entering,
                           const uint8_t *leaving)
{
    const int bits = 8 * pixel_bytes, even = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? bits : 0;
    const uint32_t mask = (1u << bits) - 1;
    typedef uint16_t narrow_pair __attribute__((aligned(1), may_alias));
    typedef uint32_t wide_pair __attribute__((aligned(1), may_alias));
    INDEPENDENT_ITEMS
    for (ptrdiff_t i = 0; i < pairs; i++) {
        const uint32_t gained = pixel_bytes == 2 ? ((const wide_pair *)entering)[i]
                                                 : ((const narrow_pair *)entering)[i];
        const uint32_t lost =
            pixel_bytes == 2 ? ((const wide_pair *)leaving)[i] : ((const narrow_pair *)leaving)[i];
        slide_column(lines, i, gained >> even & mask, lost >> even & mask);
        slide_column(lines, i + lines.odd, gained >> (bits - even) & mask,
                     lost >> (bits - even) & mask);
    }
}

static void slide(cn_band_lines lines, cn_strips strips, const uint8_t *entering,
                  const uint8_t *leaving)
{
    if (strips.pixel_bytes == 2)
        slide_pairs(lines, strips.width / 2, 2, entering, leaving);
    else
        slide_pairs(lines, strips.width / 2, 1, entering, leaving);
}

CN_INLINE totals with_column(totals so_far, cn_band_lines lines, ptrdiff_t pair, int column)
{
    const ptrdiff_t place = pair + (column >> 1) + (column & 1) * lines.odd;
    return (totals){so_far.sum + lines.sums[place], so_far.squares + lines.squares[place],
                    so_far.coarse + lines.high_squares[place]};
}

/* The spread is exact modulo 2^32, and the coarse sum tells how often it has wrapped. */
CN_INLINE float window_contrast_squared(cn_recipe recipe, totals window, float count)
{
    const float sum = (float)(int32_t)window.sum;
    const float rest =
        (float)(int32_t)((uint32_t)(int32_t)count * window.squares - window.sum * window.sum);
    const float wrapped = 65536 * count * (float)(int32_t)window.coarse - sum * sum - rest;
    /* Adding this number rounds to a multiple of 2^32. */
    const float rounder = 0x1.8p55f;
    return contrast_squared(recipe, count, sum, wrapped + rounder - rounder + rest);
}

CN_INLINE void sum_pairs(cn_band_lines lines, int pairs, int radius, float rows, cn_recipe recipe,
                         int result)
{
    recipe.result = result;
    INDEPENDENT_ITEMS
    for (ptrdiff_t i = 0; i < pairs; i++) {
        totals shared = {0};
        UNROLL
        for (int column = 1 - radius; column <= radius; column++)
            shared = with_column(shared, lines, i, column);
        UNROLL
        for (int side = 0; side < 2; side++) {
            const totals window = with_column(shared, lines, i, side ? radius + 1 : -radius);
            lines.values[2 * i + side] = result_of(
                recipe, result,
                window_contrast_squared(recipe, window, rows * lines.columns[2 * i + side]));
        }
    }
}

static void sum_across(cn_band_lines lines, cn_strips strips, float rows, cn_recipe recipe)
{
    UNROLL
    for (int radius = 2; radius <= 3; radius++)
        if (radius == strips.radius && recipe.result == CN_CONTRAST)
            sum_pairs(lines, strips.width / 2, radius, rows, recipe, CN_CONTRAST);
        else if (radius == strips.radius && recipe.result == CN_WINDOW_MEAN)
            sum_pairs(lines, strips.width / 2, radius, rows, recipe, CN_WINDOW_MEAN);
        else if (radius == strips.radius)
            sum_pairs(lines, strips.width / 2, radius, rows, recipe, CN_CONTRAST_SQUARED);
}

const cn_band_passes CN_SIMD_NAME(cn_tuned_passes) = {slide, sum_across};
