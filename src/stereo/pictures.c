#include "stereo/pictures.h"

#include "core/arithmetic.h"

#include <limits.h>
#include <math.h>

enum {
    ROUNDING_LEVELS = 2,  /* that shading and dither differ by after an exact shift */
    VISIBLE_LEVELS = 8,   /* above which a pixel counts as wrong */
    FAINTEST_EFFECT = 48, /* in levels over all pixels: one pixel of fair contrast */
    PATCH_WIDTH = 8,
    PATCH_HEIGHT = 4
};

/* In front of a backdrop that stays, an object that moves rightly spoils some of what it uncovers.
 * A wrong matrix on such a backdrop mends and spoils alike, and scores 0. */
static const double lowest_helpful_score = 0.12;

static int difference(const uint8_t *a, const uint8_t *b)
{
    return CN_MAX(CN_MAX(abs(a[0] - b[0]), abs(a[1] - b[1])), abs(a[2] - b[2]));
}

static const uint8_t *pixel(const cn_snapshot *picture, int x, int y)
{
    return picture->pixels.items + 3 * ((size_t)y * picture->width + x);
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
            const uint8_t *expected = pixel(original, x - CN_SHIFT_PX, y);
            const int before = difference(pixel(without, x, y), expected);
            const int after = difference(pixel(with, x, y), expected);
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

/* Between the patch at (x, y) of `a`, and that of `b` which lies `move` to the left. */
static int mismatch(const cn_snapshot *a, const cn_snapshot *b, int x, int y, int move)
{
    int sum = 0;
    for (int row = y; row < y + PATCH_HEIGHT; row++) {
        const uint8_t *one = pixel(a, x, row), *other = pixel(b, x - move, row);
        for (int i = 0; i < 3 * PATCH_WIDTH; i++)
            sum += abs(one[i] - other[i]);
    }
    return sum;
}

int cn_near_move_px(const cn_snapshot *before, const cn_snapshot *after)
{
    size_t votes[CN_LONGEST_MOVE_PX + 1] = {0}, total = 0;
    for (int y = 0; y + PATCH_HEIGHT <= before->height; y += PATCH_HEIGHT)
        for (int x = CN_LONGEST_MOVE_PX; x + PATCH_WIDTH <= before->width; x += PATCH_WIDTH) {
            const bool has_detail = mismatch(before, before, x, y, 1) > 4 * FAINTEST_EFFECT;
            if (!has_detail || mismatch(before, after, x, y, 0) == 0)
                continue;
            int best = 0, least = INT_MAX;
            for (int move = 0; move <= CN_LONGEST_MOVE_PX; move++) {
                const int sum = mismatch(before, after, x, y, move);
                best = sum < least ? move : best;
                least = CN_MIN(least, sum);
            }
            votes[best]++;
            total++;
        }
    int move = CN_LONGEST_MOVE_PX;
    for (size_t nearer = votes[move]; move > 0 && 4 * nearer <= total;)
        nearer += votes[--move];
    return move;
}
