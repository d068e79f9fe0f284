#include "linking/tip.h"

#include "core/arithmetic.h"

#include <math.h>

enum { MOST_LAG = 24, MOST_TRIALS = 12, MOST_DETECTIONS = 2 * MOST_LAG + MOST_TRIALS };

cn_extrapolation cn_extrapolate(const cn_detection_set *detections, const int32_t *inward,
                                int32_t tip, double ticks)
{
    const double *at[MOST_DETECTIONS];
    double times[MOST_DETECTIONS];
    int lag = (int)CN_CLAMP(ticks + 0.5, 1, MOST_LAG), count = 0;
    for (int32_t i = tip; i >= 0 && count < 2 * lag + MOST_TRIALS; i = inward[i], count++) {
        at[count] = detections->items[i].at;
        times[count] = cn_ticks_of(detections, i);
    }
    if (count < 3)
        return (cn_extrapolation){0};
    lag = CN_MIN(lag, count / 3);
    cn_extrapolation result = {.trials = CN_MIN(count - 2 * lag, MOST_TRIALS)};
    double resting[CN_DIRECTIONS] = {0}, coasting[CN_DIRECTIONS] = {0}, span = 0;
    for (int end = 0; end < result.trials; end++) {
        const int middle = end + lag, begin = middle + lag;
        const double ratio = (times[end] - times[middle]) / (times[middle] - times[begin]);
        span += fabs(times[end] - times[middle]) / result.trials;
        for (int axis = 0; axis < 3; axis++) {
            const double moved = at[end][axis] - at[middle][axis];
            const double missed = moved - ratio * (at[middle][axis] - at[begin][axis]);
            const double weight = (axis < 2 ? 0.5 : 1) / result.trials;
            resting[cn_direction_of(axis)] += weight * moved * moved;
            coasting[cn_direction_of(axis)] += weight * missed * missed;
        }
    }
    const double further = CN_MAX(ticks / span, 1);
    for (int axis = 0; axis < 3; axis++) {
        const int direction = cn_direction_of(axis);
        const bool coasts = coasting[direction] < resting[direction];
        result.velocity[axis] =
            coasts ? (at[0][axis] - at[lag][axis]) / (times[0] - times[lag]) : 0;
        /* A position may diffuse, or else a velocity. Few trials may have been lucky. */
        const double variance = coasts ? coasting[direction] * further * further * further
                                       : resting[direction] * further;
        result.scatter[direction] = sqrt(variance * (1 + 3.0 / result.trials));
    }
    return result;
}
