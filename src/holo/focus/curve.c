#include "holo/focus/curve.h"

#include "core/arithmetic.h"

#include <math.h>

/* A plane holds something in focus if it rises this share of the way from the floor to the peak,
 * and this many standard deviations above the floor. */
#define PEAK_SHARE 0.07
#define SIGNIFICANCE 5.0
#define MARGIN 0.03 /* of the range, at each end */

/* Uneven light lifts the whole curve. */
static double floor_of(const cn_focus_sample *samples, int count)
{
    double least = INFINITY;
    const int run = CN_MAX(count / 10, 1);
    for (int first = 0; first + run <= count; first++) {
        double sum = 0;
        for (int i = first; i < first + run; i++)
            sum += samples[i].sharpness;
        least = fmin(least, sum / run);
    }
    return fmax(least, 0);
}

/* The top of the parabola through the peak and its neighbours. */
static double peak_depth(const cn_focus_sample *peak)
{
    const double before = peak->z - peak[-1].z, after = peak[1].z - peak->z;
    const double rise = (peak->sharpness - peak[-1].sharpness) / before;
    const double fall = (peak->sharpness - peak[1].sharpness) / after;
    return rise + fall > 0 ? peak->z - before / 2 + (before + after) / 2 * rise / (rise + fall)
                           : peak->z;
}

static void round_outwards(cn_focus_verdict *verdict)
{
    const double span = verdict->z_max - verdict->z_min;
    if (!(span > 0))
        return;
    const double unit = pow(10, floor(log10(span / 8)));
    const double low = floor((verdict->z_min - MARGIN * span) / unit) * unit;
    verdict->z_min = verdict->z_min >= 0 ? fmax(low, 0) : low;
    verdict->z_max = ceil((verdict->z_max + MARGIN * span) / unit) * unit;
}

cn_focus_verdict cn_judge_focus(const cn_focus_sample *samples, int count, bool open_ended)
{
    int best = 0;
    for (int i = 1; i < count; i++)
        if (samples[i].sharpness > samples[best].sharpness)
            best = i;
    const cn_focus_sample *peak = &samples[best];
    /* Particles may fill all of a range that the user chose, and leave no floor to be seen. */
    const double base = open_ended ? floor_of(samples, count) : 0;
    cn_focus_verdict verdict = {.z = NAN, .sharpness = peak->sharpness, .z_min = NAN, .z_max = NAN};
    if (!(peak->sharpness - base > 1.5 * SIGNIFICANCE * peak->noise))
        return verdict;

    const double bar =
        base + fmax(PEAK_SHARE * (peak->sharpness - base), SIGNIFICANCE * peak->noise);
    int first = 0, last = count - 1;
    while (samples[first].sharpness < bar)
        first++;
    while (samples[last].sharpness < bar)
        last--;
    verdict.found = true;
    verdict.z = best > 0 && best < count - 1 ? peak_depth(peak) : peak->z;
    verdict.z_min = samples[CN_MAX(first - 1, 0)].z;
    verdict.z_max = samples[CN_MIN(last + 1, count - 1)].z;
    verdict.at_far_end = last == count - 1;
    round_outwards(&verdict);
    return verdict;
}
