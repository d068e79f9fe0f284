#include "holo/fit/mask/mask.h"

#include "core/arithmetic.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The padding is shared out between the frame's two sides. */
static void span(float low, float high, int length, int period, int *start, int *size)
{
    const int first = -CN_TILE * ((period - length) / (2 * CN_TILE));
    *start = CN_CLAMP(CN_TILE * (int)floorf(low / CN_TILE), first, first + period - CN_TILE);
    const int end = CN_TILE * ((int)floorf(high / CN_TILE) + 1);
    *size = CN_CLAMP(end, *start + CN_TILE, first + period) - *start;
}

cn_window cn_window_round(const cn_fit_limits *limits, float left, float top, float right,
                          float bottom, float z)
{
    cn_window window = {.z = (int)lroundf(z)};
    span(left, right, limits->width, limits->padded_width, &window.left, &window.width);
    span(top, bottom, limits->height, limits->padded_height, &window.top, &window.height);
    return window;
}

void cn_mask_free(cn_mask *mask)
{
    free(mask->light);
    free(mask->region);
    mask->light = NULL;
    mask->region = NULL;
}

static void copy_common_part(const cn_mask *source, cn_mask *target)
{
    const cn_window from = source->window, to = target->window;
    const int left = CN_MAX(from.left, to.left), top = CN_MAX(from.top, to.top);
    const int width = CN_MIN(from.left + from.width, to.left + to.width) - left;
    const int bottom = CN_MIN(from.top + from.height, to.top + to.height);
    for (int y = top; y < bottom && width > 0; y++) {
        const size_t read = (size_t)(y - from.top) * from.width + (left - from.left);
        const size_t written = (size_t)(y - to.top) * to.width + (left - to.left);
        memcpy(target->light + written, source->light + read, width * sizeof *source->light);
        memcpy(target->region + written, source->region + read, (size_t)width);
    }
}

static cornu_status copy_to(const cn_mask *mask, cn_window window, cn_mask *copy, cn_error *error)
{
    *copy = *mask;
    copy->window = window;
    copy->light = calloc(cn_window_pixels(window), sizeof *copy->light);
    copy->region = calloc(cn_window_pixels(window), 1);
    if (!copy->light || !copy->region) {
        cn_mask_free(copy);
        return cn_out_of_memory(error);
    }
    if (mask->light)
        copy_common_part(mask, copy);
    return CORNU_OK;
}

cornu_status cn_mask_copy(const cn_mask *mask, cn_mask *copy, cn_error *error)
{
    return copy_to(mask, mask->window, copy, error);
}

cornu_status cn_mask_move(cn_mask *mask, cn_window window, cn_error *error)
{
    cn_mask moved;
    CN_TRY(copy_to(mask, window, &moved, error));
    cn_mask_free(mask);
    *mask = moved;
    return CORNU_OK;
}

cornu_status cn_mask_absorb(const cn_fit_limits *limits, cn_mask *mask, const cn_mask *part,
                            cn_error *error)
{
    cn_silhouette *box = &mask->silhouette;
    box->left = fminf(box->left, part->silhouette.left);
    box->top = fminf(box->top, part->silhouette.top);
    box->right = fmaxf(box->right, part->silhouette.right);
    box->bottom = fmaxf(box->bottom, part->silhouette.bottom);
    box->longest = hypotf(box->right - box->left, box->bottom - box->top);
    const cn_window window =
        cn_window_round(limits, box->left - CN_TILE, box->top - CN_TILE, box->right + CN_TILE,
                        box->bottom + CN_TILE, (float)mask->window.z);
    cn_mask whole;
    CN_TRY(copy_to(mask, window, &whole, error));
    const cn_window from = part->window;
    for (int y = CN_MAX(from.top, window.top);
         y < CN_MIN(from.top + from.height, window.top + window.height); y++)
        for (int x = CN_MAX(from.left, window.left);
             x < CN_MIN(from.left + from.width, window.left + window.width); x++) {
            const size_t read = (size_t)(y - from.top) * from.width + (x - from.left);
            const size_t written = (size_t)(y - window.top) * window.width + (x - window.left);
            if (part->region[read] > whole.region[written]) {
                whole.light[written] = part->light[read];
                whole.region[written] = part->region[read];
            }
        }
    whole.has_parts = true;
    cn_mask_free(mask);
    *mask = whole;
    return CORNU_OK;
}

void cn_mask_mark_disc(cn_mask *mask, float x, float y, float radius)
{
    const cn_window window = mask->window;
    uint8_t *region = mask->region;
    for (int row = window.top; row < window.top + window.height; row++)
        for (int column = window.left; column < window.left + window.width; column++) {
            const float across = (float)column - x, down = (float)row - y;
            *region++ = across * across + down * down <= radius * radius ? CN_INSIDE : CN_OPEN;
        }
    mask->silhouette = (cn_silhouette){.x = x,
                                       .y = y,
                                       .longest = 2 * radius,
                                       .left = x - radius,
                                       .top = y - radius,
                                       .right = x + radius,
                                       .bottom = y + radius};
}

bool cn_mask_is_near(const cn_mask *mask, enum cn_mask_region region, float x, float y, float reach)
{
    const cn_window window = mask->window;
    const int left = CN_MAX((int)lroundf(x - reach) - window.left, 0);
    const int top = CN_MAX((int)lroundf(y - reach) - window.top, 0);
    const int right = CN_MIN((int)lroundf(x + reach) - window.left, window.width - 1);
    const int bottom = CN_MIN((int)lroundf(y + reach) - window.top, window.height - 1);
    for (int row = top; row <= bottom; row++)
        for (int column = left; column <= right; column++)
            if (mask->region[(size_t)row * window.width + column] >= region)
                return true;
    return false;
}
