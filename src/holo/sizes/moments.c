#include "holo/sizes/moments.h"

#include "core/arithmetic.h"

#include <math.h>

/* From a sum of cubed diameters, in um^3 per cm^3, to g/m^3 at 1 g/cm^3. */
static const double WATER_PER_CUBE = CN_PI / 6 * 1e-6;

static const cn_estimate unknown = {NAN, NAN};

/* The occupied and usable bins, each with the concentration that one particle stands for. */
typedef struct spectrum {
    const cn_sample_volume *volume;
    int count;
    const cn_size_cell *cells[CN_MOST_SIZE_BINS];
    double weights[CN_MOST_SIZE_BINS];
} spectrum;

cn_estimate cn_bin_concentration(const cn_size_cell *cell, const cn_bin_volume *volume,
                                 double frames)
{
    if (!volume->is_usable || !volume->is_resolved || frames == 0)
        return unknown;
    const double count = cell->sums[0], cm3 = frames * volume->cm3;
    return (cn_estimate){count / cm3, hypot(sqrt(fmax(count, 1)), count * volume->error) / cm3};
}

double cn_bin_water_content(const cn_size_cell *cell, const cn_bin_volume *volume, double frames)
{
    return volume->is_usable && volume->is_resolved && frames > 0
               ? WATER_PER_CUBE * cell->sums[3] / (frames * volume->cm3)
               : NAN;
}

static double part_of(const spectrum *sizes, int i, int power)
{
    return sizes->weights[i] * sizes->cells[i]->sums[power];
}

static double moment(const spectrum *sizes, int power)
{
    double sum = 0;
    for (int i = 0; i < sizes->count; i++)
        sum += part_of(sizes, i, power);
    return sum;
}

/* Of a figure that moves by gradient[i] with the logarithm of each bin's volume. */
static double volume_variance(const spectrum *sizes, const double *gradient)
{
    double variance = 0;
    for (int i = 0; i < sizes->count; i++)
        for (int j = 0; j < sizes->count; j++)
            variance += gradient[i] * gradient[j] *
                        sizes->volume->covariance[sizes->cells[i]->bin][sizes->cells[j]->bin];
    return fmax(variance, 0);
}

/* The share by which wrong sizes leave a moment too small. It is not corrected for, but taken as an
 * error. */
static double shortfall(const spectrum *sizes, int power)
{
    double sum = 0;
    for (int i = 0; i < sizes->count; i++)
        sum +=
            part_of(sizes, i, power) * sizes->volume->bins[sizes->cells[i]->bin].shortfalls[power];
    return sum / moment(sizes, power);
}

/* The same for the moment of this power over the one below. */
static double diameter_shortfall(const spectrum *sizes, int power)
{
    return (1 + shortfall(sizes, power)) / (1 + shortfall(sizes, power - 1)) - 1;
}

/* The standard error that all the diameters behind a moment share, as a share of them. */
static double likeness(const spectrum *sizes, int power)
{
    double sum = 0;
    for (int i = 0; i < sizes->count; i++)
        sum += part_of(sizes, i, power) * sizes->volume->bins[sizes->cells[i]->bin].likeness;
    return sum / moment(sizes, power);
}

static cn_estimate total(const spectrum *sizes, int power, double factor)
{
    double gradient[CN_MOST_SIZE_BINS], variance = 0;
    for (int i = 0; i < sizes->count; i++) {
        gradient[i] = part_of(sizes, i, power);
        variance += sizes->weights[i] * part_of(sizes, i, 2 * power);
    }
    const double value = moment(sizes, power);
    const double bias = hypot(shortfall(sizes, power), power * likeness(sizes, power));
    const double error = hypot(sqrt(variance + volume_variance(sizes, gradient)), value * bias);
    return (cn_estimate){factor * value, factor * error};
}

/* The moment of this power over the one below. One particle tells nothing of the scatter. */
static cn_estimate mean_diameter(const spectrum *sizes, int power, double count)
{
    const double below = moment(sizes, power - 1), mean = moment(sizes, power) / below;
    double gradient[CN_MOST_SIZE_BINS], variance = 0;
    for (int i = 0; i < sizes->count; i++) {
        gradient[i] = part_of(sizes, i, power) - mean * part_of(sizes, i, power - 1);
        variance += sizes->weights[i] *
                    (part_of(sizes, i, 2 * power) - 2 * mean * part_of(sizes, i, 2 * power - 1) +
                     mean * mean * part_of(sizes, i, 2 * power - 2));
    }
    if (count < 2)
        return (cn_estimate){mean, NAN};
    variance = fmax(variance, 0) * count / (count - 1) + volume_variance(sizes, gradient);
    const double bias = hypot(diameter_shortfall(sizes, power), likeness(sizes, power));
    return (cn_estimate){mean, hypot(sqrt(variance) / below, mean * bias)};
}

/* The diameter below which this share of the volume lies. Within a bin, the volume is taken to lie
 * evenly about its own mean and with its own variance, so that a narrow peak keeps its place. */
static double volume_quantile(const spectrum *sizes, double share)
{
    double rest = CN_CLAMP(share, 0, 1) * moment(sizes, 3);
    int i = 0;
    for (; i + 1 < sizes->count && rest > part_of(sizes, i, 3); i++)
        rest -= part_of(sizes, i, 3);
    const double *sums = sizes->cells[i]->sums, mean = sums[4] / sums[3];
    const double half_width = sqrt(3 * fmax(sums[5] / sums[3] - mean * mean, 0));
    return mean + half_width * (2 * rest / part_of(sizes, i, 3) - 1);
}

/* The error is that of the share of the volume below the median, turned into a diameter. Wrong
 * sizes move it as they do the volume's mean diameter, or the rows of its own bin if that is more.
 */
static cn_estimate median_volume_diameter(const spectrum *sizes, double count)
{
    const double whole = moment(sizes, 3), median = volume_quantile(sizes, 0.5);
    double gradient[CN_MOST_SIZE_BINS], variance = 0, before = 0;
    double bias = fabs(diameter_shortfall(sizes, 4));
    for (int i = 0; i < sizes->count; i++) {
        const double part = part_of(sizes, i, 3);
        gradient[i] = CN_CLAMP(whole / 2 - before, 0, part) - part / 2;
        variance += sizes->weights[i] * part_of(sizes, i, 6) / 4;
        const double *shortfalls = sizes->volume->bins[sizes->cells[i]->bin].shortfalls;
        if (before <= whole / 2 && whole / 2 < before + part)
            bias = fmax(bias, fabs((1 + shortfalls[4]) / (1 + shortfalls[3]) - 1));
        before += part;
    }
    bias = hypot(bias, likeness(sizes, 3));
    const double spread = sqrt(variance + volume_variance(sizes, gradient)) / whole;
    const double error =
        (volume_quantile(sizes, 0.5 + spread) - volume_quantile(sizes, 0.5 - spread)) / 2;
    return (cn_estimate){median, count < 2 ? NAN : hypot(error, median * bias)};
}

cn_size_summary cn_size_summary_of(const cn_size_cell *cells, size_t count,
                                   const cn_sample_volume *volume, double frames)
{
    cn_size_summary summary = {0, unknown, unknown, unknown, unknown, unknown};
    spectrum sizes = {volume};
    bool has_particles = false;
    for (const cn_size_cell *cell = cells; frames > 0 && cell < cells + count; cell++) {
        has_particles |= cell->sums[0] > 0;
        if (cell->sums[0] == 0 || !volume->bins[cell->bin].is_usable)
            continue;
        summary.count += cell->sums[0];
        sizes.cells[sizes.count] = cell;
        sizes.weights[sizes.count++] = 1 / (frames * volume->bins[cell->bin].cm3);
    }
    if (frames > 0 && !has_particles)
        summary.concentration = summary.water_content = (cn_estimate){0, NAN};
    if (sizes.count == 0)
        return summary;
    summary.concentration = total(&sizes, 0, 1);
    summary.water_content = total(&sizes, 3, WATER_PER_CUBE);
    summary.d10 = mean_diameter(&sizes, 1, summary.count);
    summary.d32 = mean_diameter(&sizes, 3, summary.count);
    summary.size_bias = -diameter_shortfall(&sizes, 3);
    summary.likeness = likeness(&sizes, 1);
    summary.mvd = median_volume_diameter(&sizes, summary.count);
    return summary;
}
