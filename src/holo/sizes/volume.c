#include "holo/sizes/volume.h"

#include <math.h>

/* More would begin to follow the noise in the counts. */
enum { UNFOLDING_ROUNDS = 10 };

/* As a share of the diameter. Rows that are closer than this lie so by chance. */
static const double NARROWEST_PEAK = 0.01;

/* Below this stability or purity, a bin's count says more of other sizes than of its own. */
static const double LEAST_OWN_SHARE = 0.5;

/* What became of the particles that were added to one bin. */
typedef struct outcome {
    double added, found;
    double half_added[2], half_found[2]; /* below and above its middle */
    double stayed, stayed_sum;           /* found in this bin, and their summed diameters */
    double enlarged;                     /* found above it */
    double unfolded; /* how many of the user's rows are of particles that truly belong here */
    double migration_variance; /* its part of the covariance */
} outcome;

void cn_sample_volume_assume(cn_sample_volume *volume, const cn_size_tally *tally)
{
    for (int bin = 0; bin < tally->bins.count; bin++) {
        const cn_extent ball = cn_ball_extent(cn_size_bin_middle(&tally->bins, bin));
        const double rows = tally->whole[bin].sums[0], *weights = tally->weights[bin];
        const double share = weights[0] > 0 ? rows / weights[0] : 1;
        const double cm3 = share * cn_count_region_volume(&tally->region, ball);
        /* What unequal weights add to the counting error. */
        const double variance =
            weights[0] > 0 ? fmax(weights[1] * share * share - rows, 0) / (rows * rows) : 0;
        volume->covariance[bin][bin] = variance;
        volume->bins[bin] = (cn_bin_volume){.cm3 = cm3,
                                            .efficiency = NAN,
                                            .error = sqrt(variance),
                                            .is_usable = cm3 > 0,
                                            .is_resolved = true};
    }
}

cn_interval cn_sample_volume_range(const cn_sample_volume *volume, const cn_size_tally *tally)
{
    int first = 0, end = 0;
    cn_size_tally_span(tally, &first, &end);
    while (first < end && !volume->bins[first].is_usable)
        first++;
    while (first < end && !volume->bins[end - 1].is_usable)
        end--;
    return first < end ? (cn_interval){tally->bins.edges[first], tally->bins.edges[end]}
                       : (cn_interval){NAN, NAN};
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
        own->enlarged += particle->measured >= tally->bins.edges[particle->bin + 1];
        own->stayed += bin == particle->bin;
        own->stayed_sum += bin == particle->bin ? particle->measured : 0;
    }
}

/* Richardson and Lucy's method from a flat start, with the simulated particles as the response. It
 * serves for the errors and the choice of bins only: the counts stay those of the table. */
static void unfold(const cn_size_tally *tally, const cn_injected *particles, size_t count,
                   outcome *outcomes)
{
    for (int bin = 0; bin < tally->bins.count; bin++)
        outcomes[bin].unfolded = 1;
    for (int round = 0; round < UNFOLDING_ROUNDS; round++) {
        double expected[CN_MOST_SIZE_BINS] = {0};
        double gains[CN_MOST_SIZE_BINS] = {0}, binned[CN_MOST_SIZE_BINS] = {0};
        for (const cn_injected *particle = particles; particle < particles + count; particle++) {
            const int bin = cn_size_bin_of(&tally->bins, particle->measured);
            if (bin >= 0)
                expected[bin] += outcomes[particle->bin].unfolded / outcomes[particle->bin].found;
        }
        for (const cn_injected *particle = particles; particle < particles + count; particle++) {
            const int bin = cn_size_bin_of(&tally->bins, particle->measured);
            binned[particle->bin] += bin >= 0;
            if (bin >= 0 && expected[bin] > 0)
                gains[particle->bin] += tally->whole[bin].sums[0] / expected[bin];
        }
        for (int bin = 0; bin < tally->bins.count; bin++)
            outcomes[bin].unfolded *= binned[bin] > 0 ? gains[bin] / binned[bin] : 0;
    }
}

/* With each simulated particle as common as its size is. Its row adds to the sums of the bin that
 * it falls into, with that bin's efficiency. It should add its true size with its own efficiency,
 * and only if its own bin is usable. */
static void find_shortfalls(cn_sample_volume *volume, const cn_size_bins *bins,
                            const cn_injected *particles, size_t count, const outcome *outcomes)
{
    for (int power = 0; power < CN_BIASED_POWERS; power++) {
        double right[CN_MOST_SIZE_BINS] = {0}, taken[CN_MOST_SIZE_BINS] = {0};
        for (const cn_injected *particle = particles; particle < particles + count; particle++) {
            if (isnan(particle->measured))
                continue;
            const outcome *own = &outcomes[particle->bin];
            const double weight = own->unfolded / own->found;
            const int bin = cn_size_bin_of(bins, particle->measured);
            const bool is_summed = bin >= 0 && volume->bins[bin].is_usable;
            if (volume->bins[particle->bin].is_usable)
                right[is_summed ? bin : particle->bin] += weight * pow(particle->diameter, power) /
                                                          volume->bins[particle->bin].efficiency;
            if (is_summed)
                taken[bin] +=
                    weight * pow(particle->measured, power) / volume->bins[bin].efficiency;
        }
        for (int bin = 0; bin < bins->count; bin++)
            volume->bins[bin].shortfalls[power] = taken[bin] > 0 ? right[bin] / taken[bin] - 1 : 0;
    }
}

/* The rows that one bin loses to another are known from a few simulated ones. That error is
 * opposite in the two, and so cancels in a sum that holds both. */
static void add_migration(cn_sample_volume *volume, const cn_size_tally *tally, int from,
                          outcome *outcomes, const cn_injected *particles, size_t count)
{
    outcome *own = &outcomes[from];
    const int outside = tally->bins.count;
    double moved[CN_MOST_SIZE_BINS + 1] = {0};
    for (const cn_injected *particle = particles; particle < particles + count; particle++) {
        if (particle->bin != from || isnan(particle->measured))
            continue;
        const int to = cn_size_bin_of(&tally->bins, particle->measured);
        moved[to < 0 ? outside : to]++;
    }
    const double weight = own->unfolded / own->found, rows = tally->whole[from].sums[0];
    for (int to = 0; to <= outside; to++) {
        if (to == from || moved[to] == 0)
            continue;
        const double error = weight * sqrt(moved[to]);
        const double loss = rows > 0 ? error / rows : 0;
        volume->covariance[from][from] += loss * loss;
        own->migration_variance += loss * loss;
        if (to == outside || tally->whole[to].sums[0] == 0)
            continue;
        const double gain = error / tally->whole[to].sums[0];
        volume->covariance[to][to] += gain * gain;
        outcomes[to].migration_variance += gain * gain;
        volume->covariance[from][to] -= loss * gain;
        volume->covariance[to][from] -= loss * gain;
    }
}

/* A bin that loses most of its particles, and finds the others mainly when noise or blur enlarges
 * them, has an efficiency that is not that of its rows. Such faint bins below it go with it. */
static bool is_detectable(const outcome *outcomes, int bin, int count)
{
    const outcome *own = &outcomes[bin];
    if (own->found == 0 || own->found < CN_LEAST_EFFICIENCY * own->added)
        return false;
    for (; own < outcomes + count && 2 * own->found < own->added; own++)
        if (2 * own->enlarged > own->found)
            return false;
    return true;
}

/* Its stability and its purity: the shares of its found particles that stay in it, and of its rows
 * that are its own. One stray row does not condemn it. */
static bool is_resolved(const outcome *own, double rows)
{
    const double stability = own->stayed / own->found;
    return stability >= LEAST_OWN_SHARE && stability * own->unfolded + 1 >= LEAST_OWN_SHARE * rows;
}

/* Of the efficiency's logarithm across the bin, per um. */
static double efficiency_slope(const cn_size_bins *bins, int bin, const outcome *own)
{
    if (own->found == 0 || own->half_added[0] == 0 || own->half_added[1] == 0)
        return 0;
    const double rise =
        own->half_found[1] / own->half_added[1] - own->half_found[0] / own->half_added[0];
    return rise / (cn_size_bin_width(bins, bin) / 2) / (own->found / own->added);
}

/* Rows cross the bin's edges by a net number, which is taken as an error. Its estimate has noise
 * from the simulated particles, which the covariance holds already, and from the counts, the more
 * as fewer stay. This is the variance that it adds: what passes that noise, or else the noise. */
static double crossing_variance(const outcome *own, double rows)
{
    const double gain = 1 / fmax(own->stayed / own->found, LEAST_OWN_SHARE) - 1;
    const double net = (own->unfolded - rows) / rows;
    return fmax(net * net - own->migration_variance, 1.5 * gain * gain / rows);
}

/* The efficiency changes across the bin, while the user's particles may crowd at one end. */
static double crowding_error(const cn_size_tally *tally, int bin, const outcome *own)
{
    const double *sums = tally->whole[bin].sums;
    const double offset = own->stayed > 0 ? sums[1] / sums[0] - own->stayed_sum / own->stayed : 0;
    return efficiency_slope(&tally->bins, bin, own) * offset;
}

/* It matters near the limit of detection, and moves all the bins there alike. */
static void add_likeness(cn_sample_volume *volume, const cn_size_bins *bins,
                         const outcome *outcomes)
{
    double shifts[CN_MOST_SIZE_BINS];
    for (int bin = 0; bin < bins->count; bin++)
        shifts[bin] = efficiency_slope(bins, bin, &outcomes[bin]) * volume->bins[bin].likeness *
                      cn_size_bin_middle(bins, bin);
    for (int i = 0; i < bins->count; i++)
        for (int j = 0; j < bins->count; j++)
            volume->covariance[i][j] += shifts[i] * shifts[j];
}

/* Where the totals begin above sizes that cannot be measured, the likeness blurs that limit. */
static void add_limit(cn_sample_volume *volume, const cn_size_tally *tally, const outcome *outcomes)
{
    for (int bin = 1; bin < tally->bins.count; bin++) {
        const double rows = tally->whole[bin].sums[0];
        if (!volume->bins[bin].is_usable || volume->bins[bin - 1].is_usable ||
            outcomes[bin - 1].added == 0 || rows == 0)
            continue;
        const double moved = volume->bins[bin].likeness * tally->bins.edges[bin] /
                             cn_size_bin_width(&tally->bins, bin) * outcomes[bin].unfolded;
        volume->covariance[bin][bin] += pow(moved / rows, 2);
    }
}

/* Rows for each unit of ln(diameter) at a bin's lower edge. On each side they are taken to lie
 * evenly about their own mean, so a narrow peak counts only if the edge cuts it. */
static double density_at(const cn_size_tally *tally, int edge)
{
    if (edge == 0 || edge == tally->bins.count)
        return 0;
    const double diameter = tally->bins.edges[edge];
    double product = 1;
    for (int bin = edge - 1; bin <= edge; bin++) {
        const double *sums = tally->whole[bin].sums;
        const double width = sums[0] > 0 ? 2 * fabs(sums[1] / sums[0] / diameter - 1) : 1;
        product *= sums[0] / fmax(width, NARROWEST_PEAK);
    }
    return sqrt(product);
}

/* If all sizes are off by the likeness, rows enter the bin at one edge and leave at the other. */
static double shift_error(const cn_sample_volume *volume, const cn_size_tally *tally, int bin)
{
    const double rows = tally->whole[bin].sums[0];
    const double net = density_at(tally, bin) - density_at(tally, bin + 1);
    return fmin(volume->bins[bin].likeness * fabs(net) / rows, 1);
}

/* With what cancels in a sum over the bins, and so is not in the covariance. */
static double bin_error(const cn_sample_volume *volume, const cn_size_tally *tally, int bin,
                        const outcome *own)
{
    const double rows = tally->whole[bin].sums[0], variance = volume->covariance[bin][bin];
    if (rows == 0)
        return sqrt(variance);
    return hypot(sqrt(variance + crossing_variance(own, rows)),
                 hypot(crowding_error(tally, bin, own), shift_error(volume, tally, bin)));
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

static void correct(cn_sample_volume *volume, int bins, cn_efficiency_correction correction)
{
    for (int i = 0; i < bins; i++) {
        cn_bin_volume *bin = &volume->bins[i];
        const double factor =
            bin->efficiency > 0 ? fmin(correction.factor, 1 / bin->efficiency) : 1;
        bin->efficiency *= factor;
        bin->cm3 *= factor;
        for (int j = 0; j < bins; j++)
            volume->covariance[i][j] += correction.error * correction.error;
    }
}

void cn_sample_volume_measure(cn_sample_volume *volume, const cn_size_tally *tally,
                              const cn_injected *particles, size_t count,
                              cn_efficiency_correction correction)
{
    outcome outcomes[CN_MOST_SIZE_BINS] = {0};
    sum_up(tally, particles, count, outcomes);
    unfold(tally, particles, count, outcomes);
    add_covariance(volume, outcomes, tally->bins.count, particles, count);
    for (int bin = 0; bin < tally->bins.count; bin++) {
        const outcome *own = &outcomes[bin];
        cn_bin_volume *made = &volume->bins[bin];
        volume->found += (size_t)own->found;
        made->efficiency = own->added > 0 ? own->found / own->added : NAN;
        made->is_usable &= is_detectable(outcomes, bin, tally->bins.count);
        if (own->found == 0) {
            made->cm3 = own->added > 0 || made->cm3 == 0 ? 0 : NAN;
            made->error = NAN;
            continue;
        }
        double *variance = &volume->covariance[bin][bin];
        *variance = fmax(*variance, made->error * made->error +
                                        cn_efficiency_variance(own->found, own->added));
        made->cm3 *= made->efficiency;
        made->is_resolved = is_resolved(own, tally->whole[bin].sums[0]);
    }
    find_shortfalls(volume, &tally->bins, particles, count, outcomes);
    correct(volume, tally->bins.count, correction);
    add_likeness(volume, &tally->bins, outcomes);
    add_limit(volume, tally, outcomes);
    for (int bin = 0; bin < tally->bins.count; bin++)
        if (outcomes[bin].found > 0)
            add_migration(volume, tally, bin, outcomes, particles, count);
    for (int bin = 0; bin < tally->bins.count; bin++)
        if (outcomes[bin].found > 0)
            volume->bins[bin].error = bin_error(volume, tally, bin, &outcomes[bin]);
}
