#include "holo/sizes/remarks.h"

#include "core/text.h"

#include <math.h>

/* Of the rows in the volume. The fit flags fewer round particles than this by mistake. */
static const double MOST_MISSHAPEN_SHARE = 0.1;

/* A quarter of an automatic bin. */
static const double MOST_SIZE_BIAS = 0.06;

/* Below this, the errors may not cover what the bins take from each other. */
static const double LEAST_STAYED_SHARE = 0.7;

/* Fewer simulated particles say little of wrong sizes. */
enum { FEWEST_FOUND = 40 };

static void remark_on_rows(cn_step *step, const cn_size_tally *tally)
{
    const bool has_many = (double)tally->misshapen >
                          MOST_MISSHAPEN_SHARE * (double)(tally->counted + tally->misshapen);
    cn_step_warn(step,
                 "%s%zu of %zu rows are counted; %zu are at an edge or outside the volume, %zu are "
                 "in no bin, and %zu are not round%s",
                 has_many ? "" : "note: ", tally->counted, tally->rows, tally->outside,
                 tally->unbinned, tally->misshapen,
                 has_many ? " (shapes=all counts those, with sizes that may be far off)" : "");
}

static void remark_on_bins(cn_step *step, const cn_size_tally *tally,
                           const cn_sample_volume *volume)
{
    double unusable = 0, usable = 0, stayed = 0;
    int first = -1, last = -1;
    for (int bin = 0; bin < tally->bins.count; bin++) {
        const double count = tally->whole[bin].sums[0];
        if (volume->bins[bin].is_usable) {
            usable += count;
            stayed += count * volume->bins[bin].stayed_share;
        } else if (count > 0) {
            unusable += count;
            first = first < 0 ? bin : first;
            last = bin;
        }
    }
    if (first >= 0)
        cn_step_warn(step,
                     "%.0f particles between %s and %s are in bins where under %.0f%% of the "
                     "simulated ones were found, or none was tried; those bins have no "
                     "concentration, and the totals leave them out",
                     unusable, cn_length_label(tally->bins.edges[first]).text,
                     cn_length_label(tally->bins.edges[last + 1]).text, 100 * CN_LEAST_EFFICIENCY);
    if (volume->found >= FEWEST_FOUND && stayed < LEAST_STAYED_SHARE * usable)
        cn_step_warn(step,
                     "%.0f%% of the simulated particles come out in another bin than their own, so "
                     "the distribution is blurred; choose wider bins or a finer method",
                     100 * (1 - stayed / usable));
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
    if (whole.count > 0)
        cn_step_warn(step,
                     "note: in %zu frame%s, %.4g +- %.2g per cm3; D10 %.4gum, D32 %.4gum, median "
                     "volume diameter %.4gum; water content %.4g +- %.2g g/m3",
                     frames, frames == 1 ? "" : "s", whole.concentration.value,
                     whole.concentration.error, whole.d10.value, whole.d32.value, whole.mvd.value,
                     whole.water_content.value, whole.water_content.error);
}
