/* See viewer.h. Images have the size of a view's grid. */
#include "holo/focus/view.h"
#include "image/smooth.clh"

#define NOT_A_NUMBER float_from_bits(0x7fc00000u)

/* Fringes whose contrast passes the root of this would bias the beam. */
#define QUIET_VARIANCE 0.02f

/* An outline is the band of this half-width round the mask's border. */
enum { OUTLINE_REACH = 4 };

/* Means under a tent. `light` gets back the profile that flattening took out of the contrast, if
 * there are `columns` of it. `energy` is the squared contrast, and `detail` the part of it that
 * `light` loses.
 */
ITEM_KERNEL void viewer_view(item_id item, GLOBAL const float *contrast,
                             GLOBAL const smooth_cell *profile, int columns, int rows, cn_view view,
                             GLOBAL float *light, GLOBAL float *energy, GLOBAL float *detail)
{
    const float middle_x = view.left + ((float)item.x + 0.5f) * view.scale - 0.5f;
    const float middle_y = view.top + ((float)item.y + 0.5f) * view.scale - 0.5f;
    const bool is_inside = item.x < view.width && item.y < view.height;
    const int right = min((int)(middle_x + view.scale), view.frame_width - 1);
    const int bottom = is_inside ? min((int)(middle_y + view.scale), view.frame_height - 1) : -1;
    float weights = 1e-9f, sum = 0, squares = 0;
    for (int y = max((int)ceilf(middle_y - view.scale), 0); y <= bottom; y++) {
        for (int x = max((int)ceilf(middle_x - view.scale), 0); x <= right; x++) {
            const float weight = (view.scale - fabsf((float)x - middle_x)) *
                                 (view.scale - fabsf((float)y - middle_y));
            const float value = contrast[(size_t)y * view.frame_width + x];
            weights += weight;
            sum += weight * value;
            squares += weight * value * value;
        }
    }
    const float beam = columns > 0 && is_inside
                           ? smooth_at(profile, columns, rows, (int)middle_x, (int)middle_y,
                                       view.frame_width, view.frame_height)
                           : 1.0f;
    light[item.y * CN_VIEW_GRID + item.x] = is_inside ? beam * (1 + sum / weights) : NOT_A_NUMBER;
    energy[item.y * CN_VIEW_GRID + item.x] = squares / weights;
    detail[item.y * CN_VIEW_GRID + item.x] = (squares - sum * sum / weights) / weights;
}

ITEM_KERNEL void viewer_amplitude(item_id item, GLOBAL const float *light,
                                  GLOBAL const smooth_cell *beam, int columns, int rows,
                                  GLOBAL float *amplitude)
{
    const int at = item.y * CN_VIEW_GRID + item.x;
    const float expected =
        smooth_at(beam, columns, rows, item.x, item.y, CN_VIEW_GRID, CN_VIEW_GRID);
    amplitude[at] =
        is_finite(light[at]) && expected > 0 ? sqrtf(fmaxf(light[at] / expected, 0.0f)) : -1.0f;
}

/* The light, with the beam in the places that hold a strong pattern. */
ITEM_KERNEL void viewer_quiet_light(item_id item, GLOBAL const float *light,
                                    GLOBAL const float *amplitude, GLOBAL const smooth_cell *beam,
                                    int columns, int rows, GLOBAL float *quiet)
{
    const int at = item.y * CN_VIEW_GRID + item.x;
    const int bottom = is_finite(light[at]) ? min(item.y + 6, CN_VIEW_GRID - 1) : -1;
    float sum = 0, count = 0;
    for (int y = max(item.y - 6, 0); y <= bottom; y += 2) {
        for (int x = max(item.x - 6, 0); x <= min(item.x + 6, CN_VIEW_GRID - 1); x += 2) {
            const float value = amplitude[y * CN_VIEW_GRID + x], contrast = value * value - 1;
            sum += value < 0 ? 0.0f : contrast * contrast;
            count += value < 0 ? 0.0f : 1.0f;
        }
    }
    quiet[at] = sum <= QUIET_VARIANCE * count
                    ? light[at]
                    : smooth_at(beam, columns, rows, item.x, item.y, CN_VIEW_GRID, CN_VIEW_GRID);
}

/* Writes sums[depth][x]. */
ITEM_KERNEL void viewer_power_sums(item_id item, GLOBAL const float2 *waves, GLOBAL float *sums)
{
    GLOBAL const float2 *column = waves + (size_t)item.y * CN_VIEW_GRID * CN_VIEW_GRID + item.x;
    float sum = 0;
    for (int at = 0; at < CN_VIEW_GRID * CN_VIEW_GRID; at += CN_VIEW_GRID)
        sum += column[at].x * column[at].x + column[at].y * column[at].y;
    sums[item.y * CN_VIEW_GRID + item.x] = sum;
}

/* 1 where both the mask and the open beam are near. */
ITEM_KERNEL void viewer_mark(item_id item, GLOBAL const float2 *mask, GLOBAL float *marks)
{
    int covered = 0, open = 0;
    for (int y = item.y - OUTLINE_REACH; y <= item.y + OUTLINE_REACH; y++) {
        for (int x = item.x - OUTLINE_REACH; x <= item.x + OUTLINE_REACH; x++) {
            const float2 value = mask[min(max(y, 0), CN_VIEW_GRID - 1) * CN_VIEW_GRID +
                                      min(max(x, 0), CN_VIEW_GRID - 1)];
            const bool is_open = value.x == 0 && value.y == 0;
            covered += is_open ? 0 : 1;
            open += is_open ? 1 : 0;
        }
    }
    marks[item.y * CN_VIEW_GRID + item.x] = covered > 0 && open > 2 ? 1.0f : 0.0f;
}

/* The cube of the field's slope on the outline, as sums[depth][x]. */
ITEM_KERNEL void viewer_slope_sums(item_id item, GLOBAL const float2 *waves,
                                   GLOBAL const float *marks, GLOBAL float *sums)
{
    GLOBAL const float2 *field = waves + (size_t)item.y * CN_VIEW_GRID * CN_VIEW_GRID;
    const int beside = item.x + 1 < CN_VIEW_GRID ? 1 : 0;
    float sum = 0;
    for (int at = item.x; at < (CN_VIEW_GRID - 1) * CN_VIEW_GRID; at += CN_VIEW_GRID) {
        const float2 own = field[at], right = field[at + beside], below = field[at + CN_VIEW_GRID];
        const float square =
            (right.x - own.x) * (right.x - own.x) + (right.y - own.y) * (right.y - own.y) +
            (below.x - own.x) * (below.x - own.x) + (below.y - own.y) * (below.y - own.y);
        sum += marks[at] * square * sqrtf(square);
    }
    sums[item.y * CN_VIEW_GRID + item.x] = sum;
}
