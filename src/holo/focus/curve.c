#include "holo/focus/curve.h"

#include "core/arithmetic.h"

#include <math.h>

/* A plane holds something in focus if it rises this share of the way from the floor to the peak,
 * and this many standard deviations above the floor. */
#define PEAK_SHARE 0.07
#define SIGNIFICANCE 5.0
#define PEAK_TOP 0.6
#define PEAK_FOOT 0.3
#define LEAST_OPACITY 0.65
#define EDGE_TOP 0.9
#define MARGIN 0.03 /* of the range, at each end */

/* Shares of an outline's depth: within the first, a peak is the same object's. */
#define SAME_DEPTH 0.03
#define OUTLINE_DOUBT 0.2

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

typedef double measure(const cn_focus_sample *sample);

static double sharpness_of(const cn_focus_sample *sample)
{
    return sample->sharpness;
}

static double black_edge_of(const cn_focus_sample *sample)
{
    return sample->opacity > LEAST_OPACITY ? sample->edge : 0;
}

/* The centre of what lies above a share of the best sample. It is in the equivalent scene that a
 * peak is symmetric. */
static double centre_of_top(const cn_focus_sample *samples, int count, int best, measure *height,
                            double share, const cn_optics *optics)
{
    const double cut = share * height(&samples[best]);
    int first = best;
    while (first > 0 && height(&samples[first - 1]) > cut)
        first--;
    double weights = 0, moments = 0;
    for (int i = first; i < count && height(&samples[i]) > cut; i++) {
        const double width = cn_equivalent_depth(optics, samples[CN_MIN(i + 1, count - 1)].z) -
                             cn_equivalent_depth(optics, samples[CN_MAX(i - 1, 0)].z);
        weights += width * (height(&samples[i]) - cut);
        moments += width * (height(&samples[i]) - cut) * cn_equivalent_depth(optics, samples[i].z);
    }
    return weights > 0 ? cn_true_depth(optics, moments / weights) : samples[best].z;
}

/* A disc is sharpest where its edge throws a bright spot, some d^2 / 3 wavelength from its focus.
 * In focus it is black with a steep edge, so such a plane on the peak's slopes outranks the top. */
static double peak_depth(const cn_focus_sample *samples, int count, int best,
                         const cn_optics *optics)
{
    const double foot = PEAK_FOOT * samples[best].sharpness;
    int first = best;
    while (first > 0 && samples[first - 1].sharpness > foot)
        first--;
    int black = best;
    for (int i = first; i < count && samples[i].sharpness > foot; i++)
        black = black_edge_of(&samples[i]) > black_edge_of(&samples[black]) ? i : black;
    return black_edge_of(&samples[black]) > 0
               ? centre_of_top(samples, count, black, black_edge_of, EDGE_TOP, optics)
               : centre_of_top(samples, count, best, sharpness_of, PEAK_TOP, optics);
}

static void round_outwards(cn_focus_verdict *verdict, double source)
{
    const double span = verdict->z_max - verdict->z_min;
    if (!(span > 0))
        return;
    const double unit = pow(10, floor(log10(span / 8)));
    const double low = floor((verdict->z_min - MARGIN * span) / unit) * unit;
    verdict->z_min = verdict->z_min >= 0 ? fmax(low, 0) : low;
    const double reach = fmin(span, source - verdict->z_max);
    const double high_unit = pow(10, floor(log10(reach / 8)));
    const double high = ceil((verdict->z_max + MARGIN * reach) / high_unit) * high_unit;
    verdict->z_max = verdict->z_max <= 0 && high >= 0 ? 0 : high;
}

static int highest(const cn_focus_sample *samples, int first, int count)
{
    int best = first;
    for (int i = first; i < count; i++)
        best = samples[i].sharpness > samples[best].sharpness ? i : best;
    return best;
}

static bool stands_out(const cn_focus_sample *sample, double base)
{
    return sample->sharpness - base > 1.5 * SIGNIFICANCE * sample->noise;
}

static double bar_above(double base, const cn_focus_sample *peak)
{
    return base + fmax(PEAK_SHARE * (peak->sharpness - base), SIGNIFICANCE * peak->noise);
}

/* Fringes are not Gaussian, so the curve starts high at z = 0. Gives the end of its fall. */
static int end_of_fringes(const cn_focus_sample *samples, int count)
{
    int end = 0;
    while (samples[0].z == 0 && end + 1 < count &&
           samples[end + 1].sharpness <= samples[end].sharpness)
        end++;
    return end;
}

static cn_focus_verdict judge_peaks(const cn_focus_sample *samples, int count, bool open_ended,
                                    const cn_optics *optics)
{
    /* Particles may fill all of a range that the user chose, and leave no floor to be seen. */
    const double base = open_ended ? floor_of(samples, count) : 0;
    int start = end_of_fringes(samples, count), best = highest(samples, start, count);
    if (!stands_out(&samples[best], base)) {
        start = 0;
        best = highest(samples, 0, count);
    }
    const cn_focus_sample *peak = &samples[best];
    cn_focus_verdict verdict = {.z = NAN, .sharpness = peak->sharpness, .z_min = NAN, .z_max = NAN};
    if (!stands_out(peak, base))
        return verdict;

    /* Before the objects, their fringes raise the floor. A high start may be objects, though. */
    const double near_base = fmax(samples[start].sharpness, base);
    int first = 0, last = count - 1;
    if (near_base < peak->sharpness / 2)
        for (first = start; first < best && samples[first].sharpness < bar_above(near_base, peak);)
            first++;
    while (samples[last].sharpness < bar_above(base, peak))
        last--;
    verdict.found = true;
    verdict.z = peak_depth(samples + start, count - start, best - start, optics);
    verdict.z_min = samples[CN_MAX(first - 1, 0)].z;
    verdict.z_max = samples[CN_MIN(last + 1, count - 1)].z;
    verdict.at_end =
        (first == 0 && samples[0].z != 0) || (last == count - 1 && samples[last].z != 0);
    return verdict;
}

/* A large object outranks the peak, unless both are one thing: the peak is the finer measure. */
static void add_outline(const cn_focus_sample *samples, int count, double outline,
                        const cn_optics *optics, cn_focus_verdict *verdict)
{
    const double first = cn_equivalent_depth(optics, samples[0].z);
    const double last = cn_equivalent_depth(optics, samples[count - 1].z);
    const double z = outline > last || (verdict->z < 0 && -outline >= first) ? -outline : outline;
    if (!(z >= first && z <= last))
        return;
    const bool agrees = fabs(cn_equivalent_depth(optics, verdict->z) - z) < SAME_DEPTH * outline;
    if (agrees)
        return;
    const double low = z - OUTLINE_DOUBT * outline, high = z + OUTLINE_DOUBT * outline;
    verdict->found = true;
    verdict->z = cn_true_depth(optics, z);
    verdict->z_min = fmin(verdict->z_min, cn_true_depth(optics, fmax(low, first)));
    verdict->z_max = fmax(verdict->z_max, cn_true_depth(optics, fmin(high, last)));
    verdict->at_end |= low < first || high > last;
}

cn_focus_verdict cn_judge_focus(const cn_focus_sample *samples, int count, double outline,
                                bool open_ended, const cn_optics *optics)
{
    cn_focus_verdict verdict = judge_peaks(samples, count, open_ended, optics);
    add_outline(samples, count, outline, optics, &verdict);

    /* A disc's own depth may lie before the planes in which it is sharp. */
    if (verdict.found && verdict.z < verdict.z_min)
        verdict.z_min = fmax(verdict.z - OUTLINE_DOUBT * fabs(verdict.z), samples[0].z);
    if (verdict.found && verdict.z > verdict.z_max)
        verdict.z_max = fmin(verdict.z + OUTLINE_DOUBT * fabs(verdict.z), samples[count - 1].z);
    round_outwards(&verdict, optics->source_distance > 0 ? optics->source_distance : INFINITY);
    return verdict;
}
