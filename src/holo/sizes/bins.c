#include "holo/sizes/bins.h"

#include "core/field.h"
#include "core/text.h"

#include <math.h>
#include <string.h>

/* The preferred numbers R10, from 10 nm to 100 mm. */
static void make_automatic(cn_size_bins *bins)
{
    static const int hundredths[] = {100, 125, 160, 200, 250, 315, 400, 500, 630, 800};
    enum { DECADES = 7, PER_DECADE = CN_COUNT(hundredths) };
    bins->is_automatic = true;
    bins->count = DECADES * PER_DECADE;
    for (int edge = 0; edge <= bins->count; edge++) {
        const int decade = edge / PER_DECADE;
        bins->edges[edge] = hundredths[edge % PER_DECADE] * pow(10, decade) / 1e4;
    }
}

static cornu_status too_many(cn_error *error)
{
    return cn_fail(error, CORNU_ERROR_USAGE, "bins: there may be at most %d", CN_MOST_SIZE_BINS);
}

static cornu_status parse_range(const char *text, cn_size_bins *bins, cn_error *error)
{
    static const cornu_field field = {
        .name = "bins", .type = CN_LENGTH_RANGE, .minimum = "0", .maximum = "1m"};
    cn_value range;
    CN_TRY(cn_value_parse(&field, text, &range, error));
    const double count = range.step > 0 ? (range.last - range.number) / range.step : 0;
    if (count < 0.5 || fabs(count - rint(count)) > 1e-6)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "bins: give A:B:STEP with a step that divides the range, such as "
                       "5um:50um:5um, not %s",
                       text);
    if (rint(count) > CN_MOST_SIZE_BINS)
        return too_many(error);
    bins->count = (int)rint(count);
    for (int edge = 0; edge <= bins->count; edge++) {
        /* So that three steps of 0.1 print as 0.3. */
        char digits[32];
        cn_format(digits, sizeof digits, "%.12g", range.number + edge * range.step);
        bins->edges[edge] = cn_parse_number(digits, &(const char *){NULL});
    }
    return CORNU_OK;
}

static cornu_status parse_list(const char *text, cn_size_bins *bins, cn_error *error)
{
    static const cornu_field field = {
        .name = "bins", .type = CN_LENGTH, .minimum = "0", .maximum = "1m"};
    for (const char *next = text;; bins->count++) {
        const size_t length = strcspn(next, ",");
        char word[64];
        cn_value edge;
        if (bins->count > CN_MOST_SIZE_BINS)
            return too_many(error);
        CN_TRY(cn_value_parse(&field, cn_format(word, sizeof word, "%.*s", (int)length, next),
                              &edge, error));
        bins->edges[bins->count] = edge.number;
        if (bins->count > 0 && edge.number <= bins->edges[bins->count - 1])
            return cn_fail(error, CORNU_ERROR_USAGE, "bins: the edges must rise, and %s does not",
                           word);
        if (!next[length])
            break;
        next += length + 1;
    }
    if (bins->count > 0)
        return CORNU_OK;
    return cn_fail(error, CORNU_ERROR_USAGE,
                   "bins: give at least two edges, such as 2um,5um,10um, or A:B:STEP");
}

cornu_status cn_size_bins_parse(const char *text, cn_size_bins *bins, cn_error *error)
{
    *bins = (cn_size_bins){0};
    if (text)
        return strchr(text, ':') ? parse_range(text, bins, error) : parse_list(text, bins, error);
    make_automatic(bins);
    return CORNU_OK;
}

int cn_size_bin_of(const cn_size_bins *bins, double diameter)
{
    if (!(diameter >= bins->edges[0] && diameter < bins->edges[bins->count]))
        return -1;
    int bin = 0;
    while (diameter >= bins->edges[bin + 1])
        bin++;
    return bin;
}
