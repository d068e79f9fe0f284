#include "stereo/pictures.h"

#include "core/arithmetic.h"

#include <math.h>
#include <string.h>

enum {
    ROUNDING_LEVELS = 2, /* that shading and dither differ by after an exact shift */
    VISIBLE_LEVELS = 8,  /* above which a pixel counts as wrong */
    FAINTEST_EFFECT = 48 /* in levels over all pixels: one pixel of fair contrast */
};

/* In front of a backdrop that stays, an object that moves rightly spoils some of what it uncovers.
 * A wrong matrix on such a backdrop mends and spoils alike, and scores 0. */
static const double lowest_helpful_score = 0.12;

static int difference(const uint8_t *a, const uint8_t *b)
{
    return CN_MAX(CN_MAX(abs(a[0] - b[0]), abs(a[1] - b[1])), abs(a[2] - b[2]));
}

bool cn_is_blank(const cn_snapshot *picture)
{
    return memcmp(picture->pixels.items, picture->pixels.items + 3, picture->pixels.count - 3) == 0;
}

size_t cn_count_changed(const cn_snapshot *a, const cn_snapshot *b)
{
    size_t count = 0;
    for (size_t i = 0; i < a->pixels.count; i += 3)
        count += difference(a->pixels.items + i, b->pixels.items + i) > 0;
    return count;
}

cn_effect cn_effect_of(const cn_snapshot *original, const cn_snapshot *without,
                       const cn_snapshot *with)
{
    cn_effect effect = {.is_measured = true};
    for (int y = 0; y < original->height; y++)
        for (int x = CN_SHIFT_PX; x < original->width; x++) {
            const uint8_t *expected = cn_pixel(original, x - CN_SHIFT_PX, y);
            const int before = difference(cn_pixel(without, x, y), expected);
            const int after = difference(cn_pixel(with, x, y), expected);
            const int gain = CN_MAX(before, ROUNDING_LEVELS) - CN_MAX(after, ROUNDING_LEVELS);
            effect.mended += (uint64_t)CN_MAX(gain, 0);
            effect.spoiled += (uint64_t)CN_MAX(-gain, 0);
            effect.unexplained_without += before > VISIBLE_LEVELS;
            effect.unexplained_with += after > VISIBLE_LEVELS;
        }
    return effect;
}

double cn_effect_score(cn_effect effect)
{
    const double total = (double)(effect.mended + effect.spoiled);
    return total < FAINTEST_EFFECT ? NAN : ((double)effect.mended - (double)effect.spoiled) / total;
}

bool cn_effect_helps(cn_effect effect)
{
    return cn_effect_score(effect) >= lowest_helpful_score;
}
