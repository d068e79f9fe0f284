#include "track/velocity.h"

#include "core/arithmetic.h"
#include "track/statistics.h"

#include <math.h>

void cn_track_velocity(const cn_sample *samples, int count, int index, int window,
                       double velocity[3])
{
    window = CN_MIN(window, count);
    const int first = CN_CLAMP(index - window / 2, 0, count - window);
    const cn_sample *own = &samples[index];
    cn_regression fit = {.terms = 3, .values = 3};
    for (int i = first; i < first + window; i++) {
        const double time = samples[i].time - own->time;
        const double terms[] = {1, time, window < 4 ? 0 : time * time};
        const double *at = samples[i].at;
        const double moved[] = {at[0] - own->at[0], at[1] - own->at[1], at[2] - own->at[2]};
        cn_regression_add(&fit, terms, moved, 1);
    }
    cn_regression_solve(&fit);
    for (int axis = 0; axis < 3; axis++)
        velocity[axis] = window < 2 ? NAN : fit.sums[axis][1];
}
