#include "holo/sizes/overview.h"

#include "core/arithmetic.h"
#include "holo/sizes/moments.h"

#include <math.h>
#include <stdlib.h>

/* Slices of the range z are joined to layers, which many numbers of them allow. */
enum { SLICES = 120, FEWEST_LAYERS = 8, MOST_LAYERS = 40 };

struct cn_size_overview {
    cn_size_tally tally;
    cn_sample_volume volume;
    double frames;
    double counts[SLICES][CN_MOST_SIZE_BINS];
};

cn_size_overview *cn_size_overview_create(cn_count_region region)
{
    cn_size_overview *overview = calloc(1, sizeof *overview);
    if (overview) {
        overview->tally.region = region;
        cn_size_bins_parse(NULL, &overview->tally.bins, &(cn_error){""});
    }
    return overview;
}

void cn_size_overview_destroy(cn_size_overview *overview)
{
    if (overview)
        free(overview->tally.cells);
    free(overview);
}

cornu_status cn_size_overview_add(cn_size_overview *overview, const cornu_table *table,
                                  cn_points points, cn_error *error)
{
    cn_size_tally *tally = &overview->tally;
    const cn_interval range = tally->region.searched;
    cn_row_flags flags;
    CN_TRY(cn_row_flags_of(table, CN_UNFLAGGED_SHAPES, &flags, error));
    overview->frames++;
    for (size_t i = 0; i < points.count; i++) {
        const cn_point *point = &points.items[i];
        bool is_counted = false;
        CN_TRY(cn_size_tally_add(tally, 0, point, &flags, &is_counted, error));
        if (!is_counted)
            continue;
        const int slice = (int)(SLICES * (point->at[2] - range.low) / (range.high - range.low));
        overview
            ->counts[CN_MIN(slice, SLICES - 1)][cn_size_bin_of(&tally->bins, point->diameter)]++;
    }
    return CORNU_OK;
}

static json_t *estimate_json(cn_estimate estimate)
{
    return isfinite(estimate.value)
               ? json_pack("[fo]", estimate.value,
                           isfinite(estimate.error) ? json_real(estimate.error) : json_null())
               : json_null();
}

static json_t *bar_json(double low, double high, double count, cn_estimate concentration)
{
    return json_pack("{sf sf sf so}", "from", low, "to", high, "count", count, "concentration",
                     estimate_json(concentration));
}

static json_t *bins_json(const cn_size_overview *overview)
{
    const cn_size_tally *tally = &overview->tally;
    json_t *bars = json_array();
    int first = 0, end = 0;
    cn_size_tally_span(tally, &first, &end);
    for (int bin = first; bin < end; bin++)
        json_array_append_new(
            bars,
            bar_json(tally->bins.edges[bin], tally->bins.edges[bin + 1], tally->whole[bin].sums[0],
                     cn_bin_concentration(&tally->whole[bin], &overview->volume.bins[bin],
                                          overview->frames)));
    return bars;
}

/* It leaves the overview's volume as the layer's. */
static json_t *layer_json(cn_size_overview *overview, int first, int end)
{
    cn_size_tally *tally = &overview->tally;
    const cn_interval range = tally->region.searched, limits = tally->region.limits[2];
    const double slice = (range.high - range.low) / SLICES;
    const cn_interval layer = {range.low + first * slice, range.low + end * slice};
    tally->region.limits[2] = layer;
    cn_sample_volume_assume(&overview->volume, tally);
    tally->region.limits[2] = limits;
    cn_size_cell cells[CN_MOST_SIZE_BINS] = {0};
    for (int bin = 0; bin < tally->bins.count; bin++) {
        cells[bin].bin = bin;
        for (int i = first; i < end; i++)
            cells[bin].sums[0] += overview->counts[i][bin];
    }
    const cn_size_summary summary =
        cn_size_summary_of(cells, (size_t)tally->bins.count, &overview->volume, overview->frames);
    return bar_json(layer.low, layer.high, summary.count, summary.concentration);
}

static json_t *layers_json(cn_size_overview *overview)
{
    int layers = (int)CN_CLAMP(sqrt((double)overview->tally.counted), FEWEST_LAYERS, MOST_LAYERS);
    while (SLICES % layers != 0)
        layers--;
    json_t *bars = json_array();
    for (int first = 0; first < SLICES; first += SLICES / layers)
        json_array_append_new(bars, layer_json(overview, first, first + SLICES / layers));
    return bars;
}

json_t *cn_size_overview_json(cn_size_overview *overview)
{
    const cn_size_tally *tally = &overview->tally;
    const double cm3 = cn_count_region_volume(&tally->region, cn_ball_extent(0));
    if (!(cm3 > 0))
        return json_null();
    json_t *layers = layers_json(overview);
    cn_sample_volume_assume(&overview->volume, tally);
    const cn_size_summary whole = cn_size_summary_of(tally->whole, (size_t)tally->bins.count,
                                                     &overview->volume, overview->frames);
    return json_pack("{sf sf sI sI sI so so so so so so so}", "cm3", cm3, "counted", whole.count,
                     "outside", (json_int_t)tally->outside, "misshapen",
                     (json_int_t)tally->misshapen, "notRound", (json_int_t)tally->counted_not_round,
                     "concentration", estimate_json(whole.concentration), "d10",
                     estimate_json(whole.d10), "d32", estimate_json(whole.d32), "mvd",
                     estimate_json(whole.mvd), "water", estimate_json(whole.water_content), "bins",
                     bins_json(overview), "layers", layers);
}
