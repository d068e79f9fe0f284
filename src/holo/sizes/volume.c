#include "holo/sizes/volume.h"

#include <math.h>

/* More would begin to follow the noise in the counts. */
enum { UNFOLDING_ROUNDS = 2 };

/* Of a bin in one round, for one that keeps next to none of its own particles. */
static const double GREATEST_GAIN = 3;

/* What became of the particles that were added to one bin. */
typedef struct outcome {
    double added, found;
    double half_added[2], half_found[2]; /* below and above its middle */
    double stayed, stayed_sum;           /* found in this bin, and their summed diameters */
    double unfolded; /* how many of the user's rows are of particles that truly belong here */
} outcome;

void cn_sample_volume_assume(cn_sample_volume *volume, const cn_size_tally *tally)
{
    for (int bin = 0; bin < tally->bins.count; bin++) {
        const double cm3 =
            cn_count_region_volume(&tally->region, cn_size_bin_middle(&tally->bins, bin));
        volume->bins[bin] =
            (cn_bin_volume){.cm3 = cm3, .efficiency = NAN, .stayed_share = 1, .is_usable = cm3 > 0};
    }
}

/* Binomial, with two found and two lost put in beforehand, as in Agresti and Coull's interval. */
double cn_efficiency_variance(double found, double added)
{
    const double share = (found + 2) / (added + 4);
    return (1 - share) / (share * (added + 4));
}

static void sum_up(const cn_size_tally *tally, const cn_injected *particles, size_t count,
                   outcome *outcomes)
{
    for (const cn_injected *particle = particles; particle < particles + count; particle++) {
        outcome *own = &outcomes[particle->bin];
        const int half = particle->diameter >= cn_size_bin_middle(&tally->bins, particle->bin);
        own->added++;
        own->half_added[half]++;
        if (isnan(particle->measured))
            continue;
        own->found++;
        own->half_found[half]++;
        const int bin = cn_size_bin_of(&tally->bins, particle->measured);
        own->stayed += bin == particle->bin;
        own->stayed_sum += bin == particle->bin ? particle->measured : 0;
    }
}

/* Gold's ratio method, with the simulated particles as the response. It serves for the errors only:
 * the counts stay those of the table. */
static void unfold(const cn_size_tally *tally, const cn_injected *particles, size_t count,
                   outcome *outcomes)
{
    for (int bin = 0; bin < tally->bins.count; bin++)
        outcomes[bin].unfolded = tally->whole[bin].sums[0];
    for (int round = 0; round < UNFOLDING_ROUNDS; round++) {
        double expected[CN_MOST_SIZE_BINS] = {0};
        for (const cn_injected *particle = particles; particle < particles + count; particle++) {
            const int bin = cn_size_bin_of(&tally->bins, particle->measured);
            if (bin >= 0)
                expected[bin] += outcomes[particle->bin].unfolded / outcomes[particle->bin].found;
        }
        for (int bin = 0; bin < tally->bins.count; bin++) {
            const double rows = tally->whole[bin].sums[0];
            outcomes[bin].unfolded *=
                rows < GREATEST_GAIN * expected[bin] ? rows / expected[bin] : GREATEST_GAIN;
        }
    }
}

/* By the bin that a row falls into, with each simulated particle as common as its size is. A row
 * gets the efficiency of that bin, where it should have had its own. */
static void find_shortfalls(cn_sample_volume *volume, const cn_size_bins *bins,
                            const cn_injected *particles, size_t count, const outcome *outcomes)
{
    for (int power = 0; power < CN_BIASED_POWERS; power++) {
        double right[CN_MOST_SIZE_BINS] = {0}, taken[CN_MOST_SIZE_BINS] = {0};
        for (const cn_injected *particle = particles; particle < particles + count; particle++) {
            const int bin = cn_size_bin_of(bins, particle->measured);
            if (bin < 0 || outcomes[bin].found == 0)
                continue;
            const outcome *own = &outcomes[particle->bin];
            const double weight = own->unfolded / own->found;
            right[bin] += weight * pow(particle->diameter, power) * own->added / own->found;
            taken[bin] +=
                weight * pow(particle->measured, power) * outcomes[bin].added / outcomes[bin].found;
        }
        for (int bin = 0; bin < bins->count; bin++)
            volume->bins[bin].shortfalls[power] = taken[bin] > 0 ? right[bin] / taken[bin] - 1 : 0;
    }
}

/* Two things that the bin's one efficiency leaves out. Rows cross its edges, as sizes have errors.
 * And the efficiency changes across it, while the user's particles may crowd at one end. */
static double binning_error(const cn_size_tally *tally, int bin, const outcome *own)
{
    const double *sums = tally->whole[bin].sums;
    if (sums[0] == 0)
        return 0;
    const double crossing = (own->unfolded - sums[0]) / sums[0];
    if (own->stayed == 0 || own->half_added[0] == 0 || own->half_added[1] == 0)
        return fabs(crossing);
    const double rise =
        own->half_found[1] / own->half_added[1] - own->half_found[0] / own->half_added[0];
    const double slope = rise / (cn_size_bin_width(&tally->bins, bin) / 2);
    const double offset = sums[1] / sums[0] - own->stayed_sum / own->stayed;
    return hypot(crossing, slope * offset / (own->found / own->added));
}

/* From the scatter between trials, each of which had a frame of its own. */
static void add_covariance(cn_sample_volume *volume, const outcome *outcomes, int bins,
                           const cn_injected *particles, size_t count)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        double excess[CN_MOST_SIZE_BINS] = {0};
        for (; end < count && particles[end].trial == particles[first].trial; end++) {
            const outcome *own = &outcomes[particles[end].bin];
            if (own->found > 0)
                excess[particles[end].bin] +=
                    (!isnan(particles[end].measured) - own->found / own->added) / own->found;
        }
        for (int i = 0; i < bins; i++)
            for (int j = 0; j < bins && excess[i] != 0; j++)
                volume->covariance[i][j] += excess[i] * excess[j];
    }
}

void cn_sample_volume_measure(cn_sample_volume *volume, const cn_size_tally *tally,
                              const cn_injected *particles, size_t count)
{
    outcome outcomes[CN_MOST_SIZE_BINS] = {0};
    sum_up(tally, particles, count, outcomes);
    unfold(tally, particles, count, outcomes);
    find_shortfalls(volume, &tally->bins, particles, count, outcomes);
    add_covariance(volume, outcomes, tally->bins.count, particles, count);
    for (int bin = 0; bin < tally->bins.count; bin++) {
        const outcome *own = &outcomes[bin];
        cn_bin_volume *made = &volume->bins[bin];
        volume->found += (size_t)own->found;
        made->efficiency = own->added > 0 ? own->found / own->added : NAN;
        made->is_usable &= made->efficiency >= CN_LEAST_EFFICIENCY;
        if (own->found == 0) {
            made->cm3 = own->added > 0 || made->cm3 == 0 ? 0 : NAN;
            made->error = NAN;
            continue;
        }
        double *variance = &volume->covariance[bin][bin];
        *variance = fmax(*variance, cn_efficiency_variance(own->found, own->added));
        made->cm3 *= made->efficiency;
        made->error = sqrt(*variance);
        made->binning_error = binning_error(tally, bin, own);
        made->stayed_share = own->stayed / own->found;
    }
}
