#include "report/colour.h"

#include "core/arithmetic.h"

#include <math.h>

enum { STOPS = 5, BINS = 4096 };
#define CLIPPED_SHARE 2e-4

cn_colour cn_depth_colour(double share)
{
    static const double stops[STOPS][3] = {
        {70, 90, 255}, {0, 200, 255}, {40, 220, 90}, {255, 215, 0}, {255, 50, 40}};
    const double place = fmin(fmax(share, 0), 1) * (STOPS - 1);
    const int below = CN_MIN((int)place, STOPS - 2);
    uint8_t mixed[3];
    for (int i = 0; i < 3; i++)
        mixed[i] = (uint8_t)lrint(stops[below][i] +
                                  (place - below) * (stops[below + 1][i] - stops[below][i]));
    return (cn_colour){mixed[0], mixed[1], mixed[2]};
}

cn_levels cn_levels_of(const float *values, size_t count)
{
    return cn_levels_clipping(values, count, CLIPPED_SHARE);
}

cn_levels cn_levels_clipping(const float *values, size_t count, double share)
{
    double least = INFINITY, greatest = -INFINITY;
    for (size_t i = 0; i < count; i++)
        if (isfinite(values[i])) {
            least = CN_MIN(least, values[i]);
            greatest = CN_MAX(greatest, values[i]);
        }
    if (!(greatest > least))
        return (cn_levels){0, isfinite(least) && least != 0 ? (float)(2 * least) : 1};

    size_t counts[BINS + 1] = {0};
    const double bin = (greatest - least) / BINS;
    for (size_t i = 0; i < count; i++)
        if (isfinite(values[i]))
            counts[(int)((values[i] - least) / bin)]++;
    const size_t clipped = (size_t)(share * (double)count);
    int low = 0, high = BINS;
    for (size_t sum = counts[low]; sum <= clipped && low < BINS; sum += counts[low])
        low++;
    for (size_t sum = counts[high]; sum <= clipped && high > low; sum += counts[high])
        high--;
    if (high == low)
        return (cn_levels){(float)least, (float)greatest};
    return (cn_levels){(float)(least + low * bin), (float)(least + (high + 1) * bin)};
}

uint8_t cn_grey(cn_levels levels, float value)
{
    const float grey = 255 * (value - levels.black) / (levels.white - levels.black) + 0.5f;
    return grey >= 255 ? 255 : grey >= 0 ? (uint8_t)grey : 0;
}
