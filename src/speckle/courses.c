#include "speckle/courses.h"

#include "core/arithmetic.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

enum { FEWEST_BEATS = 3, SHORTEST_BEAT = 3, LONGEST_BEAT = 2000, MOST_PAIRS = 20000 };

/* In standard errors of a mean square difference: how far a beat must make it fall again. */
#define BEAT_DIP 8

/* No heart is slower. A longer period is a stimulus that repeats, or vasomotion. */
#define LONGEST_BEAT_S 3.0

static double flow_at(cn_course course, size_t index)
{
    return course.flows[index * course.stride];
}

static cn_course_summary extremes(cn_course course, size_t first, size_t end)
{
    cn_course_summary found = {0, NAN, NAN, first, NAN, NAN};
    double count = 0;
    for (size_t i = first; i < end; i++) {
        const double flow = flow_at(course, i);
        if (isnan(flow))
            continue;
        count++;
        found.mean += flow;
        found.minimum = fmin(found.minimum, flow);
        found.peak_index = flow <= found.peak ? found.peak_index : i;
        found.peak = fmax(found.peak, flow);
    }
    found.mean = count > 0 ? found.mean / count : NAN;
    found.pulsatility = count > 1 ? (found.peak - found.minimum) / found.mean : NAN;
    return found;
}

static double mean_square_difference(cn_course course, size_t lag)
{
    /* Differences are relative, so that the beats at low flow count as well. */
    double sum = 0, count = 0;
    for (size_t i = 0; i + lag < course.count; i += 1 + course.count / MOST_PAIRS) {
        const double one = flow_at(course, i), other = flow_at(course, i + lag);
        const double difference = (one - other) / (one + other);
        sum += isfinite(difference) ? difference * difference : 0;
        count += isfinite(difference) ? 1 : 0;
    }
    return sum / count;
}

/* In maps: the first lag at which the course clearly repeats. Noise and trends make the differences
 * level off or grow with the lag, and only a beat makes them fall again. */
static double beat_length(cn_course course, double interval_s)
{
    double differences[LONGEST_BEAT + LONGEST_BEAT / 4 + 2] = {0}, greatest = 0;
    const size_t longest = (size_t)fmin(fmin(LONGEST_BEAT_S / fabs(interval_s), LONGEST_BEAT),
                                        (double)course.count / FEWEST_BEATS);
    for (size_t lag = 1; lag <= longest + longest / 4 + 1; lag++)
        differences[lag] = mean_square_difference(course, lag);
    const double dip = fmin(1 + BEAT_DIP / sqrt(fmin((double)course.count, MOST_PAIRS)), 2);
    for (size_t lag = 1; lag <= longest; lag++) {
        const double before = differences[lag - 1], now = differences[lag],
                     next = differences[lag + 1];
        bool is_beat = lag >= SHORTEST_BEAT && greatest > dip * now && now < before;
        for (size_t other = lag + 1; is_beat && other <= lag + lag / 4 + 1; other++)
            is_beat = now <= differences[other];
        if (is_beat)
            return (double)lag + (before - next) / (2 * (before - 2 * now + next));
        greatest = fmax(greatest, now);
    }
    return NAN;
}

static int ascending(const void *one, const void *other)
{
    const double a = *(const double *)one, b = *(const double *)other;
    return (a > b) - (a < b);
}

cornu_status cn_summarise_course(cn_course course, cn_course_summary *summary, cn_error *error)
{
    *summary = extremes(course, 0, course.count);
    if (course.count < (size_t)FEWEST_BEATS * SHORTEST_BEAT)
        return CORNU_OK;
    const double interval_s =
        (course.times_s[(course.count - 1) * course.stride] - course.times_s[0]) /
        (double)(course.count - 1);
    const double beat = beat_length(course, interval_s);
    if (isnan(beat))
        return CORNU_OK;
    const size_t beats = (size_t)((double)course.count / beat);
    double *indices = calloc(beats + 1, sizeof *indices);
    if (!indices)
        return cn_out_of_memory(error);
    size_t count = 0;
    for (size_t i = 0; i < beats; i++) {
        const size_t first = (size_t)((double)i * beat), end = first + (size_t)ceil(beat);
        indices[count] = extremes(course, first, CN_MIN(end, course.count)).pulsatility;
        count += !isnan(indices[count]);
    }
    qsort(indices, count, sizeof *indices, ascending);
    summary->pulsatility = count > 0 ? (indices[(count - 1) / 2] + indices[count / 2]) / 2 : NAN;
    summary->pulse_hz = 1 / (beat * interval_s);
    free(indices);
    return CORNU_OK;
}
