#include "track/parabola.h"

#include "core/arithmetic.h"
#include "linking/statistics.h"

#include <math.h>

cn_path_point cn_parabola_at(const cn_sample *samples, int count, int index, int window)
{
    window = CN_MIN(window, count);
    const cn_sample *first = samples + CN_CLAMP(index - window / 2, 0, count - window);
    const cn_sample *own = &samples[index];
    const int terms = window < 4 ? 2 : 3;
    /* Solving for the identity gives the inverse. */
    cn_regression inverse = {.terms = terms, .values = terms};
    for (const cn_sample *sample = first; sample < first + window; sample++) {
        const double ticks = sample->ticks - own->ticks;
        cn_regression_add(&inverse, (double[]){1, ticks, ticks * ticks / 2}, (double[3]){0}, 1);
    }
    for (int k = 0; k < terms; k++)
        inverse.sums[k][k] = 1;
    cn_regression_solve(&inverse);
    cn_path_point point = {.values = {{own->at[0]}, {own->at[1]}}};
    for (const cn_sample *sample = first; sample < first + window; sample++) {
        const double ticks = sample->ticks - own->ticks;
        for (int k = 0; k < CN_DERIVATIVES; k++) {
            const double *row = inverse.sums[k];
            const double share = k < terms ? row[0] + ticks * (row[1] + ticks * row[2] / 2) : NAN;
            point.variances[k] += share * share / sample->weight;
            for (int axis = 0; axis < 2; axis++)
                point.values[axis][k] += share * (sample->at[axis] - own->at[axis]);
        }
    }
    return point;
}
