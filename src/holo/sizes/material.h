/* What the particles of a table are made of, in fixed memory, so that simulated ones can match. */
#ifndef CN_HOLO_SIZES_MATERIAL_H
#define CN_HOLO_SIZES_MATERIAL_H

#include "core/table.h"

enum { CN_RESERVOIR_SIZE = 255 };

/* A random sample of a stream of values. */
typedef struct cn_reservoir {
    size_t seen;
    float values[CN_RESERVOIR_SIZE];
} cn_reservoir;

/* Starts as zeros. */
typedef struct cn_material_sample {
    size_t rows;
    cn_reservoir indices, strengths;
} cn_material_sample;

/* Reads refractive_index and strength, where the table has them. */
void cn_material_sample_add(cn_material_sample *sample, const cornu_table *table, size_t row);

/* The median of the spheres; NaN where the particles are discs. */
double cn_material_sample_index(const cn_material_sample *sample);

/* The median of the discs; 1 if there is none. */
double cn_material_sample_strength(const cn_material_sample *sample);

#endif
