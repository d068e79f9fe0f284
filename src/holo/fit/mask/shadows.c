#include "holo/fit/mask/shadows.h"

#include "core/arithmetic.h"
#include "holo/fit/mask/trace.h"

#include <math.h>
#include <stdlib.h>

enum { GRID = CN_VIEW_GRID };

/* The squared contrast of a strong pattern over some 20 pixels, and at its border. */
static const float STRONG = 0.06f, BORDER_SHARE = 0.2f, SMOOTHED_OVER = 10;

/* The first Fresnel zone's radius runs from this many pixels of a view to this share of it. */
static const double NARROWEST_ZONE = 2.5, WIDEST_ZONE = 0.25;

/* Of a view's pattern: other objects may share the view. */
static const double MOST_LEFT = 0.8;

typedef struct survey {
    float energy[CN_VIEW_PIXELS], spare[CN_VIEW_PIXELS], pattern[CN_VIEW_PIXELS];
    int stack[CN_VIEW_PIXELS];
} survey;

/* Means over squares, in which what is beyond the grid counts as 0. */
static void blur(float *image, float *spare, int reach)
{
    for (int axis = 0; axis < 2; axis++) {
        const float *from = axis == 0 ? image : spare;
        float *to = axis == 0 ? spare : image;
        for (int y = 0; y < GRID; y++)
            for (int x = 0; x < GRID; x++) {
                float sum = 0;
                for (int i = CN_MAX(x - reach, 0); i <= CN_MIN(x + reach, GRID - 1); i++)
                    sum += from[y * GRID + i];
                to[x * GRID + y] = sum / (float)(2 * reach + 1);
            }
    }
}

static int greatest(const float *image, const bool *is_barred)
{
    int best = -1;
    for (int at = 0; at < CN_VIEW_PIXELS; at++)
        if (!(is_barred && is_barred[at]) && (best < 0 || image[at] > image[best]))
            best = at;
    return best;
}

/* Copies what hangs together with the peak to `pattern`, and marks it as tried. */
static void gather_pattern(survey *seen, const float *raw, int peak, cn_tried_places *tried)
{
    const float least = fmaxf(BORDER_SHARE * seen->energy[peak], STRONG / 2);
    int count = 0;
    seen->stack[count++] = peak;
    tried->at[peak] = true;
    while (count > 0) {
        const int at = seen->stack[--count];
        const int beside[4] = {at - 1, at + 1, at - GRID, at + GRID};
        seen->pattern[at] = raw[at];
        for (const int *next = beside; next < beside + 4; next++)
            if (*next >= 0 && *next < CN_VIEW_PIXELS && !tried->at[*next] &&
                seen->energy[*next] > least) {
                tried->at[*next] = true;
                seen->stack[count++] = *next;
            }
    }
}

/* The view's width is 0 if no strong pattern is left. */
static cornu_status choose_view(cn_masks *masks, const cn_buffer *contrast, survey *seen,
                                cn_tried_places *tried, cn_view *view, cn_error *error)
{
    const cn_fit_limits *limits = &masks->solver->layout->limits;
    const cn_view whole = cn_view_of(limits->width, limits->height, 0, 0, INFINITY);
    CN_TRY(cn_viewer_survey(&masks->viewer, contrast, whole, error));
    const float *raw = masks->viewer.host;
    for (int at = 0; at < CN_VIEW_PIXELS; at++)
        seen->energy[at] = raw[at];
    blur(seen->energy, seen->spare, (int)ceilf(SMOOTHED_OVER / whole.scale));
    const int peak = greatest(seen->energy, tried->at);
    *view = (cn_view){0};
    if (peak < 0 || seen->energy[peak] < STRONG)
        return CORNU_OK;
    gather_pattern(seen, raw, peak, tried);
    *view = cn_view_of_pattern(seen->pattern, whole);
    return CORNU_OK;
}

/* Bilinear, from a view's pixels to the window's. */
static void enlarge(const float complex *added, cn_view view, cn_mask *mask)
{
    const cn_window window = mask->window;
    float complex *light = mask->light;
    for (int row = 0; row < window.height; row++)
        for (int column = 0; column < window.width; column++, light++) {
            const float u = ((float)(window.left + column) + 0.5f - view.left) / view.scale - 0.5f;
            const float v = ((float)(window.top + row) + 0.5f - view.top) / view.scale - 0.5f;
            if (u < -0.5f || v < -0.5f || u > (float)view.width || v > (float)view.height)
                continue;
            const float complex *at = added + (ptrdiff_t)v * GRID + (int)u;
            const float across = u - truncf(u), down = v - truncf(v);
            *light = -(1 - down) * ((1 - across) * at[0] + across * at[1]) -
                     down * ((1 - across) * at[GRID] + across * at[GRID + 1]);
        }
}

/* Of the objects in the retrieved plane, the one that is strongest and best in focus. */
static cornu_status trace_retrieved(cn_masks *masks, survey *seen, cn_view view, cn_mask *mask,
                                    cn_error *error)
{
    const float complex *added = (const float complex *)masks->viewer.host;
    for (int at = 0; at < CN_VIEW_PIXELS; at++) {
        const int right = (at + 1) % CN_VIEW_PIXELS, below = (at + GRID) % CN_VIEW_PIXELS;
        const float slope = cn_power(added[right] - added[at]) + cn_power(added[below] - added[at]);
        seen->energy[at] = fminf(cn_power(added[at]), 1) * sqrtf(slope);
    }
    blur(seen->energy, seen->spare, 4);
    const int peak = greatest(seen->energy, NULL), row = peak / GRID;
    const cn_window window = cn_window_round(&masks->solver->layout->limits, view.left, view.top,
                                             view.left + (float)view.width * view.scale,
                                             view.top + (float)view.height * view.scale, mask->z);
    CN_TRY(cn_mask_move(mask, window, error));
    enlarge(added, view, mask);
    cn_mask_mark_disc(mask, view.left + (float)(peak % GRID) * view.scale,
                      view.top + (float)row * view.scale, 5 * view.scale);
    return cn_mask_trace(mask, error);
}

static cornu_status try_view(cn_masks *masks, const cn_buffer *contrast, survey *seen, cn_view view,
                             cn_mask *mask, cn_error *error)
{
    const cn_fit_limits *limits = &masks->solver->layout->limits;
    cn_shadow shadow;
    CN_TRY(cn_viewer_load(&masks->viewer, contrast, NULL, view, &shadow, error));
    const double wavelength = limits->wavelength / view.scale;
    const double widest = WIDEST_ZONE * CN_MAX(view.width, view.height);
    const cn_shadow_search search = {
        wavelength, fmax(NARROWEST_ZONE * NARROWEST_ZONE / wavelength, limits->z_low / view.scale),
        fmin(widest * widest / wavelength, limits->z_high / view.scale), MOST_LEFT * shadow.energy};
    if (search.far <= search.near)
        return CORNU_OK;
    cn_placing placing;
    CN_TRY(cn_viewer_focus(&masks->viewer, search, &placing, error));
    if (isnan(placing.z))
        return CORNU_OK;
    CN_TRY(cn_viewer_retrieve(&masks->viewer, (float)wavelength, placing, error));
    mask->z = (float)placing.z * view.scale;
    mask->is_flat = mask->absorbs = placing.absorbs;
    return trace_retrieved(masks, seen, view, mask, error);
}

cornu_status cn_mask_of_shadow(cn_masks *masks, cn_tried_places *tried, cn_mask *mask,
                               bool *has_tried, cn_error *error)
{
    const cn_buffer *contrast = cn_residual_with_beam(&masks->solver->residual);
    survey *seen = calloc(1, sizeof *seen);
    if (!seen)
        return cn_out_of_memory(error);
    cn_view view = {0};
    cornu_status status = choose_view(masks, contrast, seen, tried, &view, error);
    *has_tried = view.width > 0;
    if (status == CORNU_OK && *has_tried)
        status = try_view(masks, contrast, seen, view, mask, error);
    free(seen);
    return status;
}
