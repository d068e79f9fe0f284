/* See beam.h. Images have a value for each cell of the profile. */
#include "image/smooth.clh"

/* Shares of the light on both sides. A shadow is dark in its own cell, and large enough to dent the
 * smoothed light, which the fringes of a crowd are not. */
#define DARK 0.7f
#define DENTED 0.85f

/* A beam that falls by less from the middle to the sides needs no Gaussian, which would only follow
 * the fringes. */
#define LEAST_BEND 0.1f

/* Of the frame's mean. */
#define UNLIT 0.03f

/* In cells. A shadow's blurred edge and brightest fringe lie within this of its dark part. */
enum { PENUMBRA = 2 };

/* The lesser of the greatest values before and after a place in a line. */
FUNCTION float lower_bank(GLOBAL const smooth_cell *line, int stride, int length, int place)
{
    float before = 0, after = 0;
    for (int i = 0; i < length; i++) {
        const float value = line[i * stride].value;
        before = i <= place ? fmaxf(before, value) : before;
        after = i >= place ? fmaxf(after, value) : after;
    }
    return fminf(before, after);
}

ITEM_KERNEL void beam_find_dark(item_id item, GLOBAL const smooth_cell *means,
                                GLOBAL const smooth_cell *smooth, int columns, int rows,
                                GLOBAL int32_t *is_dark)
{
    const int at = item.y * columns + item.x;
    const float bank = fmaxf(lower_bank(smooth + item.y * columns, 1, columns, item.x),
                             lower_bank(smooth + item.x, columns, rows, item.y));
    is_dark[at] =
        means[at].count > 0 && means[at].value < DARK * bank && smooth[at].value < DENTED * bank;
}

ITEM_KERNEL void beam_find_shaded(item_id item, GLOBAL const int32_t *is_dark, int columns,
                                  int rows, GLOBAL int32_t *is_shaded)
{
    int32_t any = 0;
    for (int y = max(item.y - PENUMBRA, 0); y <= min(item.y + PENUMBRA, rows - 1); y++)
        for (int x = max(item.x - PENUMBRA, 0); x <= min(item.x + PENUMBRA, columns - 1); x++)
            any |= is_dark[y * columns + x];
    is_shaded[item.y * columns + item.x] = any;
}

FUNCTION float mean_outside(GLOBAL const smooth_cell *means, GLOBAL const int32_t *is_dark,
                            int count, float otherwise)
{
    float sum = 0, pixels = 0;
    for (int at = 0; at < count; at++) {
        sum += is_dark[at] ? 0.0f : means[at].value * means[at].count;
        pixels += is_dark[at] ? 0.0f : means[at].count;
    }
    return pixels > 0 ? sum / pixels : otherwise;
}

/* A shaded cell takes the nearest open cell in each of eight directions, by the inverse of its
 * distance. That is linear between opposite ones. Where it sees none, the penumbra must serve. */
ITEM_KERNEL void beam_bridge(item_id item, GLOBAL const smooth_cell *means,
                             GLOBAL const int32_t *is_dark, GLOBAL const int32_t *is_shaded,
                             int columns, int rows, GLOBAL smooth_cell *bridged)
{
    const int at = item.y * columns + item.x;
    float sum = 0, weights = 0;
    for (int direction = 0; direction < 9 && is_shaded[at]; direction++) {
        const int across = direction % 3 - 1, down = direction / 3 - 1;
        int x = item.x + across, y = item.y + down;
        for (int steps = 1; direction != 4 && x >= 0 && x < columns && y >= 0 && y < rows;
             steps++, x += across, y += down) {
            const smooth_cell open = means[y * columns + x];
            if (is_shaded[y * columns + x] || open.count == 0)
                continue;
            const float weight = 1.0f / (float)(steps * (across * across + down * down));
            sum += weight * open.value;
            weights += weight;
            break;
        }
    }
    smooth_cell cell = means[at];
    if (weights > 0)
        cell.value = sum / weights;
    else if (is_shaded[at])
        cell.value = mean_outside(means, is_dark, columns * rows, cell.value);
    bridged[at] = cell;
}

/* From -1 to 1 across the frame. */
FUNCTION float offset_of(int cell, int cells)
{
    return (2 * (float)cell + 1) / (float)cells - 1;
}

/* The slope and curvature of the light's logarithm, along x for item 0 and y for item 1. A dip is
 * no beam's, and nor is a Gaussian that of a frame with unlit parts: those get zeros. */
ITEM_KERNEL void beam_fit_gaussian(item_id item, GLOBAL const smooth_cell *cells,
                                   GLOBAL const float *mean, int columns, int rows,
                                   GLOBAL float *gaussian)
{
    const int length = item.x == 0 ? columns : rows;
    const float mean_square = (1 - 1 / (float)(length * length)) / 3;
    float slope = 0, squares = 1e-9f, bend = 0, fourths = 1e-9f;
    bool is_lit = length > 2;
    for (int at = 0; at < columns * rows; at++) {
        const float offset = offset_of(item.x == 0 ? at % columns : at / columns, length);
        const float bow = offset * offset - mean_square, share = cells[at].value / *mean;
        is_lit = is_lit && share > UNLIT;
        const float level = logf(fmaxf(share, UNLIT));
        slope += level * offset;
        squares += offset * offset;
        bend += level * bow;
        fourths += bow * bow;
    }
    const bool is_beam = is_lit && bend < -LEAST_BEND * fourths;
    gaussian[2 * item.x] = is_beam ? slope / squares : 0.0f;
    gaussian[2 * item.x + 1] = is_beam ? bend / fourths : 0.0f;
}

/* Multiplies by the Gaussian, or with a power of -1 divides. */
ITEM_KERNEL void beam_apply_gaussian(item_id item, GLOBAL smooth_cell *cells,
                                     GLOBAL const float *gaussian, int columns, int rows,
                                     float power)
{
    const float x = offset_of(item.x, columns), y = offset_of(item.y, rows);
    cells[item.y * columns + item.x].value *=
        expf(power * (x * (gaussian[0] + x * gaussian[1]) + y * (gaussian[2] + y * gaussian[3])));
}
