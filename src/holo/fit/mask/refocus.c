#include "holo/fit/mask/refocus.h"

#include "core/arithmetic.h"

#include <math.h>
#include <stdlib.h>

/* The light fades out over the grid's rim, and its slopes count only well inside. */
enum { RIM = 12, UNCOUNTED_RIM = 20, PLANES = CN_VIEW_BATCH, MOST_SCANS = 8, INWARDS = 4 };

/* Planes are close enough when the next has nine tenths of the best one's sum. */
static const double LEVEL_ENOUGH = 0.9;

/* A thick object has no one plane in which its edge is much steeper than in the others. */
static const float CLEAR_RISE = 1.15f;

/* A flat one's rise grows e times for this blur, in square pixels, and soon passes the second. */
static const float FLAT_BLUR = 95, FLAT_RISE = 3.8f;

/* Squares of the width, in pixels, that an edge is blurred to: at the ends of a first search, and
 * from one plane of a far search to the next. */
static const float WIDEST_BLUR = 400, FAR_BLUR = 80;

typedef struct cutting {
    float complex light[CN_VIEW_GRID][CN_VIEW_GRID];
    float marks[CN_VIEW_GRID][CN_VIEW_GRID];
} cutting;

/* In the window. An object that overfills the grid is focused by the edge nearest its centre. */
static void find_middle(const cn_mask *mask, int *x, int *y)
{
    const cn_window window = mask->window;
    const cn_silhouette *shape = &mask->silhouette;
    const int middle_x = *x = (int)((shape->left + shape->right) / 2) - window.left;
    const int middle_y = *y = (int)((shape->top + shape->bottom) / 2) - window.top;
    if (fmaxf(shape->right - shape->left, shape->bottom - shape->top) < CN_VIEW_GRID)
        return;
    double nearest = INFINITY;
    for (int row = 0, at = 0; row < window.height; row++)
        for (int column = 0; column < window.width; column++, at++) {
            const double distance =
                mask->region[at] == CN_MARGIN ? hypot(column - middle_x, row - middle_y) : INFINITY;
            *x = distance < nearest ? column : *x;
            *y = distance < nearest ? row : *y;
            nearest = fmin(distance, nearest);
        }
}

static float fade_at(int inset)
{
    return inset >= RIM ? 1 : powf(sinf((float)CN_PI / 2 * (float)inset / RIM), 2);
}

static int inset_of(int x, int y, int width, int height)
{
    return CN_MIN(CN_MIN(x, width - 1 - x), CN_MIN(y, height - 1 - y));
}

/* What lies deep in a thick object has a focus of its own. */
static bool is_on_outline(const cn_mask *mask, size_t at)
{
    const uint8_t *region = mask->region + at;
    const ptrdiff_t down = (ptrdiff_t)INWARDS * mask->window.width;
    if (*region != CN_INSIDE)
        return *region != CN_OPEN;
    return region[-INWARDS] != CN_INSIDE || region[INWARDS] != CN_INSIDE ||
           region[-down] != CN_INSIDE || region[down] != CN_INSIDE;
}

/* By 1, 2, 1 along each axis. The rim is 0. */
static void soften(cutting *piece)
{
    for (int step = 1; step <= CN_VIEW_GRID; step *= CN_VIEW_GRID) {
        float complex *light = &piece->light[0][0];
        for (int at = 0; at < CN_VIEW_PIXELS - step; at++)
            light[at] = (light[at] + light[at + step]) / 2;
        for (int at = CN_VIEW_PIXELS - 1; at >= step; at--)
            light[at] = (light[at] + light[at - step]) / 2;
    }
}

static void cut(const cn_mask *mask, bool counts_inside, cutting *piece)
{
    const cn_window window = mask->window;
    int middle_x, middle_y;
    find_middle(mask, &middle_x, &middle_y);
    for (int row = 0; row < CN_VIEW_GRID; row++)
        for (int column = 0; column < CN_VIEW_GRID; column++) {
            const int x = middle_x + column - CN_VIEW_GRID / 2,
                      y = middle_y + row - CN_VIEW_GRID / 2;
            const int inset = CN_MIN(inset_of(x, y, window.width, window.height),
                                     inset_of(column, row, CN_VIEW_GRID, CN_VIEW_GRID));
            const size_t at = inset < 0 ? 0 : (size_t)y * window.width + x;
            piece->light[row][column] = fade_at(CN_MAX(inset, 0)) * mask->light[at];
            piece->marks[row][column] =
                inset > UNCOUNTED_RIM &&
                (counts_inside ? mask->region[at] != CN_OPEN : is_on_outline(mask, at));
        }
}

/* Scans ever closer round the best plane, and ends with a parabola through it. */
static cornu_status climb(cn_viewer *viewer, float wavelength, float middle, float reach,
                          cn_mask *mask, float *rise, cn_error *error)
{
    float z_error = reach, step = 2 * reach / (PLANES - 1);
    const bool is_first = mask->z_error == 0;
    double ends = 0;
    for (int scan = 0; scan < MOST_SCANS; scan++) {
        float depths[PLANES];
        double sums[PLANES];
        for (int i = 0; i < PLANES; i++)
            depths[i] = middle + ((float)i - (PLANES - 1) / 2.0f) * step;
        CN_TRY(cn_viewer_slopes(viewer, wavelength, depths, sums, error));
        int best = 0;
        for (int i = 1; i < PLANES; i++)
            best = sums[i] > sums[best] ? i : best;
        ends = scan == 0 ? fmax(sums[0], sums[PLANES - 1]) : ends;
        middle = depths[best];
        *rise = (float)(sums[best] / ends);
        z_error = step;
        if (best == 0 || best == PLANES - 1)
            break;
        const double *at = sums + best, bend = 2 * at[0] - at[-1] - at[1];
        if (fmin(at[-1], at[1]) > LEVEL_ENOUGH * at[0] && bend > 0) {
            middle += step * (float)((at[1] - at[-1]) / (2 * bend));
            z_error = fminf(step * (float)sqrt(0.02 * at[0] / bend), reach);
            break;
        }
        step /= 2.5f;
    }
    if (is_first)
        mask->is_flat |= *rise > fminf(expf(reach * wavelength / FLAT_BLUR), FLAT_RISE);
    if (*rise > CLEAR_RISE) {
        mask->z = (float)mask->window.z + middle;
        mask->z_error = z_error;
    } else if (is_first) {
        mask->z_error = reach / 2;
    }
    return CORNU_OK;
}

float cn_first_reach(const cn_fit_limits *limits, float z, float share)
{
    return fminf(share * z, WIDEST_BLUR / limits->wavelength);
}

/* Gives the distance from the window's plane to the best of many. */
static cornu_status scan_far(cn_viewer *viewer, const cn_fit_limits *limits, float z, float *middle,
                             cn_error *error)
{
    const float near = fmaxf(z / 3, limits->z_low), span = fminf(3 * z, limits->z_high) - near;
    const int batches = (int)CN_CLAMP(ceilf(span * limits->wavelength / FAR_BLUR / PLANES), 2, 12);
    double best = 0;
    for (int first = 0; first < batches * PLANES; first += PLANES) {
        float depths[PLANES];
        double sums[PLANES];
        for (int i = 0; i < PLANES; i++)
            depths[i] = near - z + span * (float)(first + i) / (float)(batches * PLANES - 1);
        CN_TRY(cn_viewer_slopes(viewer, limits->wavelength, depths, sums, error));
        for (int i = 0; i < PLANES; i++) {
            *middle = sums[i] > best ? depths[i] : *middle;
            best = fmax(sums[i], best);
        }
    }
    return CORNU_OK;
}

cornu_status cn_mask_refocus(cn_viewer *viewer, const cn_fit_limits *limits, bool is_noisy,
                             float reach, cn_mask *mask, float *rise, cn_error *error)
{
    cutting *piece = malloc(sizeof *piece);
    if (!piece)
        return cn_out_of_memory(error);
    cut(mask, isinf(reach) || mask->silhouette.area == 0, piece);
    if (is_noisy)
        soften(piece);
    const cornu_status status =
        cn_viewer_load_light(viewer, piece->light, &piece->marks[0][0], error);
    free(piece);
    CN_TRY(status);
    float middle = 0;
    if (isinf(reach)) {
        CN_TRY(scan_far(viewer, limits, (float)mask->window.z, &middle, error));
        reach = cn_first_reach(limits, (float)mask->window.z + middle, CN_SHADOW_SHARE);
    }
    return climb(viewer, limits->wavelength, middle, reach, mask, rise, error);
}
