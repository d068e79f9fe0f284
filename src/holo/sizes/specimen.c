#include "holo/sizes/specimen.h"

#include "core/arithmetic.h"
#include "core/random.h"

#include <math.h>
#include <stdlib.h>

/* Small spheres have no index in the table, so a minority that has one speaks for all. */
static const double LEAST_SPHERE_SHARE = 0.25;

void cn_specimen_note_row(cn_specimen *specimen, size_t index, const cn_point *row)
{
    int which = 0;
    while (which < specimen->witness_count && specimen->witnesses[which].index != index)
        which++;
    if (which == CN_WITNESS_FRAMES)
        return;
    cn_witness *witness = &specimen->witnesses[which];
    specimen->witness_count = CN_MAX(specimen->witness_count, which + 1);
    witness->index = index;
    if (witness->rows < CN_WITNESS_ROWS)
        witness->first_rows[witness->rows] = *row;
    witness->rows++;
}

static void keep(cn_reservoir *reservoir, double value)
{
    if (!(value > 0 && isfinite(value)))
        return;
    const size_t number = reservoir->seen++;
    const uint64_t slot =
        number < CN_RESERVOIR_SIZE ? number : cn_random_bits(0, number) % reservoir->seen;
    if (slot < CN_RESERVOIR_SIZE)
        reservoir->values[slot] = value;
}

void cn_specimen_note_material(cn_specimen *specimen, double refractive_index, double strength)
{
    specimen->counted++;
    keep(&specimen->indices, refractive_index);
    keep(&specimen->strengths, isnan(refractive_index) ? strength : NAN);
}

static int rising(const void *first, const void *second)
{
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static double median_of(cn_reservoir reservoir)
{
    const size_t count = CN_MIN(reservoir.seen, CN_RESERVOIR_SIZE);
    qsort(reservoir.values, count, sizeof(double), rising);
    return reservoir.values[count / 2];
}

double cn_specimen_index(const cn_specimen *specimen)
{
    return (double)specimen->indices.seen > LEAST_SPHERE_SHARE * (double)specimen->counted
               ? median_of(specimen->indices)
               : NAN;
}

double cn_specimen_strength(const cn_specimen *specimen)
{
    return specimen->strengths.seen > 0 ? median_of(specimen->strengths) : 1;
}
