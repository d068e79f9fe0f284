#include "report/histogram.h"

#include "core/arithmetic.h"

#include <math.h>
#include <string.h>

static size_t slot_of(int64_t bin)
{
    return (uint64_t)bin % CN_HISTOGRAM_BINS;
}

static int64_t tenth_of(int64_t bin)
{
    return (bin - (bin < 0 ? 9 : 0)) / 10;
}

static void widen(cn_histogram *histogram)
{
    int64_t joined[CN_HISTOGRAM_BINS] = {0};
    for (int64_t bin = histogram->first; bin <= histogram->last; bin++)
        joined[slot_of(tenth_of(bin))] += histogram->counts[slot_of(bin)];
    memcpy(histogram->counts, joined, sizeof joined);
    histogram->first = tenth_of(histogram->first);
    histogram->last = tenth_of(histogram->last);
    histogram->width *= 10;
}

void cn_histogram_add(cn_histogram *histogram, double value)
{
    if (!(fabs(value) < 1e30))
        return;
    for (;; widen(histogram)) {
        /* A round value must not fall into the bin below it by an error of rounding. */
        const double place = floor(value / histogram->width + 1e-6);
        if (fabs(place) > 1e9)
            continue;
        const int64_t bin = (int64_t)place;
        const int64_t first = histogram->total ? CN_MIN(histogram->first, bin) : bin;
        const int64_t last = histogram->total ? CN_MAX(histogram->last, bin) : bin;
        if (last - first < CN_HISTOGRAM_BINS) {
            histogram->first = first;
            histogram->last = last;
            histogram->counts[slot_of(bin)]++;
            break;
        }
    }
    histogram->total++;
    histogram->sums[0] += value;
    histogram->sums[1] += value * value;
    histogram->sums[2] += value * value * value;
}

json_t *cn_histogram_json(const cn_histogram *histogram)
{
    if (histogram->total == 0)
        return json_null();
    json_t *counts = json_array();
    for (int64_t bin = histogram->first; bin <= histogram->last; bin++)
        json_array_append_new(counts, json_integer(histogram->counts[slot_of(bin)]));
    return json_pack("{sf sI so sI s[fff]}", "width", histogram->width, "first",
                     (json_int_t)histogram->first, "counts", counts, "total",
                     (json_int_t)histogram->total, "sums", histogram->sums[0], histogram->sums[1],
                     histogram->sums[2]);
}
