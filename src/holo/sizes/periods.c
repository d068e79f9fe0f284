#include "holo/sizes/periods.h"

#include "core/arithmetic.h"
#include "core/cancel.h"

#include <math.h>
#include <stdlib.h>

/* Of a period. A frame at its very start must not fall into the one before by rounding. */
static const double SLACK = 1e-6;

typedef struct timeline {
    cn_origin *origin;
    double every_s, fps;
    cn_error *error;
} timeline;

/* A damaged frame has the time of the next sound one; past the last, that is infinite. */
static cornu_status time_at(const timeline *line, size_t index, double *time_s)
{
    cn_origin *origin = line->origin;
    if (cn_cancel_poll())
        return cn_fail(line->error, CORNU_ERROR_STOPPED, "stopped");
    for (; index < origin->count; index++) {
        if (line->fps > 0) {
            *time_s = (double)(origin->first + index * origin->stride) / line->fps;
            return CORNU_OK;
        }
        const cornu_status status = origin->time_of(origin, index, time_s, line->error);
        if (status == CORNU_OK ? isfinite(*time_s) : status != CORNU_ERROR_DATA)
            return status;
    }
    *time_s = INFINITY;
    return CORNU_OK;
}

static double number_of(const timeline *line, double time_s)
{
    return floor(time_s / line->every_s + SLACK);
}

/* Moves on to the first frame of a later period. Where that is as far off as `guess` says, only it
 * and the frame before are read; else strides double until they pass it, and then halve. */
static cornu_status advance(const timeline *line, size_t guess, size_t *index, double *time_s)
{
    const double own = number_of(line, *time_s);
    size_t inside = *index, outside = line->origin->count;
    double inside_s = *time_s, outside_s = INFINITY;
    size_t stride = CN_MAX(guess, 2) - 1;
    for (int round = 0; inside + 1 < outside; round++) {
        const size_t probe = inside + stride < outside ? inside + stride : (inside + outside) / 2;
        double probe_s = 0;
        CN_TRY(time_at(line, probe, &probe_s));
        if (probe_s < inside_s)
            return cn_fail(line->error, CORNU_ERROR_DATA,
                           "every: the recording's time runs backwards before frame %zu; give fps",
                           line->origin->first + probe * line->origin->stride);
        const bool is_inside = number_of(line, probe_s) == own;
        *(is_inside ? &inside : &outside) = probe;
        *(is_inside ? &inside_s : &outside_s) = probe_s;
        stride = round == 0 ? 1 : CN_MIN(2 * stride, line->origin->count);
    }
    *index = outside;
    *time_s = outside_s;
    return CORNU_OK;
}

static cornu_status append(cn_periods *periods, cn_size_period period, cn_error *error)
{
    if (periods->count == periods->capacity) {
        const size_t capacity = 2 * periods->capacity + 16;
        cn_size_period *items = realloc(periods->items, capacity * sizeof *items);
        if (!items)
            return cn_out_of_memory(error);
        periods->items = items;
        periods->capacity = capacity;
    }
    periods->items[periods->count++] = period;
    return CORNU_OK;
}

cornu_status cn_periods_find(cn_origin *origin, double every_s, double fps, cn_periods *periods,
                             cn_error *error)
{
    if (every_s == 0)
        return append(periods, (cn_size_period){0, NAN}, error);
    const timeline line = {origin, every_s, fps, error};
    double time_s = INFINITY;
    if (fps > 0 || origin->has_times)
        CN_TRY(time_at(&line, 0, &time_s));
    if (!isfinite(time_s))
        return cn_fail(error, CORNU_ERROR_USAGE, "every: the recording has no times; give fps");
    for (size_t index = 0, length = 1; isfinite(time_s);) {
        const size_t first = index;
        CN_TRY(append(periods, (cn_size_period){first, number_of(&line, time_s) * every_s}, error));
        CN_TRY(advance(&line, length, &index, &time_s));
        length = index - first;
    }
    return CORNU_OK;
}

size_t cn_period_of(const cn_periods *periods, size_t index)
{
    size_t low = 0, high = periods->count;
    while (low + 1 < high) {
        const size_t middle = (low + high) / 2;
        *(periods->items[middle].first <= index ? &low : &high) = middle;
    }
    return low;
}

size_t cn_period_frames(const cn_periods *periods, size_t period, const cn_origin *origin)
{
    const size_t first = CN_MIN(periods->items[period].first, origin->count);
    const size_t next = period + 1 < periods->count ? periods->items[period + 1].first : SIZE_MAX;
    const size_t end = CN_MIN(next, origin->count);
    return end - first -
           (cn_origin_skipped_before(origin, end) - cn_origin_skipped_before(origin, first));
}
