#include "holo/sizes/material.h"

#include "core/arithmetic.h"
#include "core/points.h"
#include "core/random.h"

#include <math.h>
#include <stdlib.h>

/* Small spheres have no index in the table, so a minority that has one speaks for all. */
static const double LEAST_SPHERE_SHARE = 0.25;

static void keep(cn_reservoir *reservoir, double value)
{
    if (!(value > 0 && isfinite(value)))
        return;
    const size_t number = reservoir->seen++;
    const uint64_t slot =
        number < CN_RESERVOIR_SIZE ? number : cn_random_bits(0, number) % reservoir->seen;
    if (slot < CN_RESERVOIR_SIZE)
        reservoir->values[slot] = (float)value;
}

static double cell_of(const cornu_table *table, const char *name, size_t row)
{
    const cn_column *column = cn_column_named(table, name);
    return column ? cn_column_number(column, row) : NAN;
}

void cn_material_sample_add(cn_material_sample *sample, const cornu_table *table, size_t row)
{
    const double index = cell_of(table, "refractive_index", row);
    sample->rows++;
    keep(&sample->indices, index);
    keep(&sample->strengths, isnan(index) ? cell_of(table, "strength", row) : NAN);
}

static int rising(const void *first, const void *second)
{
    const float a = *(const float *)first, b = *(const float *)second;
    return (a > b) - (a < b);
}

static double median_of(cn_reservoir reservoir)
{
    const size_t count = CN_MIN(reservoir.seen, CN_RESERVOIR_SIZE);
    qsort(reservoir.values, count, sizeof(float), rising);
    return reservoir.values[count / 2];
}

double cn_material_sample_index(const cn_material_sample *sample)
{
    return (double)sample->indices.seen > LEAST_SPHERE_SHARE * (double)sample->rows
               ? median_of(sample->indices)
               : NAN;
}

double cn_material_sample_strength(const cn_material_sample *sample)
{
    return sample->strengths.seen > 0 ? median_of(sample->strengths) : 1;
}
