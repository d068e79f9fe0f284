#include "holo/sizes/remarks.h"

#include "core/arithmetic.h"
#include "core/text.h"
#include "operation/origin.h"

#include <math.h>

/* Of the rows in the volume. The fit flags fewer round particles than this by mistake. */
static const double MOST_MISSHAPEN_SHARE = 0.1;

/* A quarter of an automatic bin. */
static const double MOST_SIZE_BIAS = 0.06;

/* Of the counted rows. Some always spill over the ends of a distribution. */
static const double MOST_UNRESOLVED_SHARE = 0.1;

/* Where so many are to be expected, none is no chance. */
static const double MOST_MISSING_ROWS = 12;

/* Fewer simulated particles say little of wrong sizes. */
enum { FEWEST_FOUND = 40 };

/* Without the run's count of rows, empty frames at the end are the only sign of a cut. */
void cn_remark_on_lost_rows(cn_step *step, const cn_specimen *specimen)
{
    const cn_origin *origin = step->origin;
    const size_t rows = specimen->rows, end = CN_MIN(specimen->end_index, origin->count);
    const size_t covered = end - cn_origin_skipped_before(origin, end);
    const size_t empty = origin->count - origin->skipped_count - covered;
    if (origin->rows == SIZE_MAX) {
        if ((double)rows * (double)empty > MOST_MISSING_ROWS * (double)covered)
            cn_step_warn(
                step,
                "the table has no rows for the last %zu of the run's %zu frames; if it was "
                "cut short, the concentrations are too low",
                origin->count - end, origin->count);
    } else if (rows < origin->rows) {
        cn_step_warn(
            step,
            "the table has %zu rows, but the run wrote %zu; the sample volume does not make "
            "up for rows that were removed or cut off, so the concentrations are of the "
            "remaining ones only",
            rows, origin->rows);
    } else if (rows > origin->rows) {
        cn_step_warn(
            step,
            "the table has %zu rows, but the run wrote only %zu; the sample volume is that "
            "run's alone, so added rows make the concentrations too high",
            rows, origin->rows);
    }
}

static void remark_on_rows(cn_step *step, const cn_size_tally *tally)
{
    const bool has_many = (double)tally->misshapen >
                          MOST_MISSHAPEN_SHARE * (double)(tally->counted + tally->misshapen);
    char shapes[64] = "";
    if (tally->counted_not_round > 0)
        cn_format(shapes, sizeof shapes, ", %zu of them not round", tally->counted_not_round);
    cn_step_warn(step,
                 "%s%zu of %zu rows are counted%s; left out are %zu at an edge or outside the "
                 "volume, %zu in no bin, and %zu for their shape%s",
                 has_many ? "" : "note: ", tally->counted, tally->rows, shapes, tally->outside,
                 tally->unbinned, tally->misshapen,
                 has_many ? " (shapes=all counts those, with sizes that may be far off)" : "");
    if (tally->counted == 0 && tally->bins.is_automatic)
        cn_step_warn(step, "with no particle there are no bins, and so no rows; give bins to have "
                           "concentrations of 0 with their errors");
}

/* Some of the occupied bins. */
typedef struct bin_group {
    double count, low, high;
} bin_group;

static void remark_on_bins(cn_step *step, const cn_size_tally *tally,
                           const cn_sample_volume *volume)
{
    bin_group unusable = {0}, unresolved = {0};
    for (int bin = 0; bin < tally->bins.count; bin++) {
        const cn_bin_volume *own = &volume->bins[bin];
        if (tally->whole[bin].sums[0] == 0 || (own->is_usable && own->is_resolved))
            continue;
        bin_group *group = own->is_usable ? &unresolved : &unusable;
        group->low = group->count > 0 ? group->low : tally->bins.edges[bin];
        group->high = tally->bins.edges[bin + 1];
        group->count += tally->whole[bin].sums[0];
    }
    if (unusable.count > 0)
        cn_step_warn(step,
                     "%.0f particles between %s and %s are in bins whose simulated particles were "
                     "rarely found (under %.0f%%), or mainly as larger ones; those bins have no "
                     "concentration, and the totals leave them out",
                     unusable.count, cn_length_label(unusable.low).text,
                     cn_length_label(unusable.high).text, 100 * CN_LEAST_EFFICIENCY);
    if (unresolved.count > 0)
        cn_step_warn(step,
                     "%s%.0f particles between %s and %s are in bins that exchange most of their "
                     "rows with others; those bins have no concentration, but are in the totals. "
                     "Choose wider bins or a finer method",
                     unresolved.count > MOST_UNRESOLVED_SHARE * (double)tally->counted ? ""
                                                                                       : "note: ",
                     unresolved.count, cn_length_label(unresolved.low).text,
                     cn_length_label(unresolved.high).text);
}

static double rounded(double value, double decimals)
{
    return rint(value * pow(10, decimals)) / pow(10, decimals);
}

/* To the second digit of its error, with no exponent for any usual value. */
static cn_label estimate_label(cn_estimate estimate)
{
    cn_label label;
    const double decimals = 1 - floor(log10(estimate.error));
    if (!(fabs(decimals) <= 8))
        cn_format(label.text, sizeof label.text, "%.4g", estimate.value);
    else
        cn_format(label.text, sizeof label.text, "%.*f +- %.*f", (int)fmax(decimals, 0),
                  rounded(estimate.value, decimals), (int)fmax(decimals, 0),
                  rounded(estimate.error, decimals));
    return label;
}

void cn_remark_on_sizes(cn_step *step, const cn_size_tally *tally, const cn_sample_volume *volume,
                        size_t frames)
{
    if (tally->region.searched.low < 0 && tally->region.searched.high > 0)
        cn_step_warn(step, "the range of z that was searched holds both signs, which a hologram "
                           "cannot tell apart; the concentration may be off by a factor of 2");
    remark_on_rows(step, tally);
    remark_on_bins(step, tally, volume);
    const cn_size_summary whole =
        cn_size_summary_of(tally->whole, (size_t)tally->bins.count, volume, (double)frames);
    if (volume->found >= FEWEST_FOUND && fabs(whole.size_bias) > MOST_SIZE_BIAS)
        cn_step_warn(step,
                     "by the simulated particles, D32 is %.0f%% too %s; sizes are not corrected "
                     "for that, and the errors include it",
                     100 * fabs(whole.size_bias), whole.size_bias > 0 ? "large" : "small");
    if (whole.likeness > MOST_SIZE_BIAS)
        cn_step_warn(step,
                     "optics that are learnt from different frames disagree by %.0f%% in diameter, "
                     "as when blur hides the particles' size; the errors include that",
                     100 * whole.likeness);
    const cn_interval covered = cn_sample_volume_range(volume, tally);
    if (whole.count > 0)
        cn_step_warn(step,
                     "note: in %zu frame%s, from %s to %s: %s per cm3; D10 %s um, D32 %s um, "
                     "median volume diameter %s um; water content %s g/m3",
                     frames, frames == 1 ? "" : "s", cn_length_label(covered.low).text,
                     cn_length_label(covered.high).text, estimate_label(whole.concentration).text,
                     estimate_label(whole.d10).text, estimate_label(whole.d32).text,
                     estimate_label(whole.mvd).text, estimate_label(whole.water_content).text);
}
