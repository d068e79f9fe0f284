#include "holo/sizes/evenness.h"

#include "core/arithmetic.h"
#include "core/text.h"

#include <math.h>

/* In standard deviations, of which 66 are tried. */
static const double LEAST_SIGNIFICANCE = 4.5;

/* A stretch with more of its due may differ by the simulation's faults, and one that is due less of
 * the rows does little to the concentration. */
static const double MOST_OF_DUE = 0.5, LEAST_DUE = 0.1;

/* The layers first <= layer < end, with shares of all the rows. */
typedef struct stretch {
    int axis, first, end;
    double held, due, significance;
} stretch;

void cn_place_counts_add(cn_place_counts *places, const cn_size_tally *tally, const double at[3],
                         double diameter)
{
    const int bin = cn_size_bin_of(&tally->bins, diameter);
    for (int axis = 0; axis < 3 && bin >= 0; axis++) {
        const cn_interval bounds = cn_count_region_bounds(&tally->region, axis);
        const double layer =
            CN_EVENNESS_LAYERS * (at[axis] - bounds.low) / (bounds.high - bounds.low);
        places->counts[bin][axis][(int)CN_CLAMP(layer, 0, CN_EVENNESS_LAYERS - 1)]++;
    }
}

static double sum_of(const double *layers, int first, int end)
{
    double sum = 0;
    for (int layer = first; layer < end; layer++)
        sum += layers[layer];
    return sum;
}

/* Each bin's rows are due as its own simulated particles lie, since small ones are seen in less. */
static stretch weigh(const cn_place_counts *rows, const cn_place_counts *simulated, stretch own)
{
    double total = 0, variance = 0;
    for (int bin = 0; bin < CN_MOST_SIZE_BINS; bin++) {
        const double *real = rows->counts[bin][own.axis], *made = simulated->counts[bin][own.axis];
        const double count = sum_of(real, 0, CN_EVENNESS_LAYERS);
        const double found = sum_of(made, 0, CN_EVENNESS_LAYERS);
        if (found == 0)
            continue;
        const double inside = sum_of(made, own.first, own.end), share = (inside + 1) / (found + 2);
        total += count;
        own.held += sum_of(real, own.first, own.end);
        own.due += count * inside / found;
        variance += share * (1 - share) * count * (1 + count / found);
    }
    if (total == 0)
        return own;
    own.significance = (own.due - own.held) / sqrt(variance);
    own.held /= total;
    own.due /= total;
    return own;
}

void cn_remark_on_evenness(cn_step *step, const cn_size_tally *tally, const cn_place_counts *rows,
                           const cn_place_counts *simulated)
{
    stretch worst = {.significance = LEAST_SIGNIFICANCE};
    for (int axis = 0; axis < 3; axis++)
        for (int cut = 1; cut < CN_EVENNESS_LAYERS; cut++)
            for (int is_far = 0; is_far < 2; is_far++) {
                const stretch own =
                    weigh(rows, simulated,
                          (stretch){axis, is_far ? cut : 0, is_far ? CN_EVENNESS_LAYERS : cut});
                if (own.significance > worst.significance && own.due >= LEAST_DUE &&
                    own.held <= MOST_OF_DUE * own.due)
                    worst = own;
            }
    if (worst.end == 0)
        return;
    const cn_interval bounds = cn_count_region_bounds(&tally->region, worst.axis);
    const double layer = (bounds.high - bounds.low) / CN_EVENNESS_LAYERS;
    const char name = "xyz"[worst.axis];
    cn_step_warn(step,
                 "%c from %s to %s holds %.0f%% of the rows, where an even sample would have "
                 "%.0f%%; the concentration is a mean over all the volume, so narrow %c to where "
                 "the sample is",
                 name, cn_length_label(bounds.low + worst.first * layer).text,
                 cn_length_label(bounds.low + worst.end * layer).text, 100 * worst.held,
                 100 * worst.due, name);
}
