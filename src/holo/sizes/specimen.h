/* What a table tells of its particles and frames besides their counts, in fixed memory: what the
 * simulated particles should be made of, and some rows by which to know the recording again. */
#ifndef CN_HOLO_SIZES_SPECIMEN_H
#define CN_HOLO_SIZES_SPECIMEN_H

#include "core/points.h"

enum { CN_RESERVOIR_SIZE = 255, CN_WITNESS_FRAMES = 4, CN_WITNESS_ROWS = 64 };

/* A random sample of a stream of values. */
typedef struct cn_reservoir {
    size_t seen;
    double values[CN_RESERVOIR_SIZE];
} cn_reservoir;

/* One of the first frames that have rows. */
typedef struct cn_witness {
    size_t index; /* in the origin */
    size_t rows;
    cn_point first_rows[CN_WITNESS_ROWS];
} cn_witness;

/* Starts as zeros. */
typedef struct cn_specimen {
    size_t counted;
    cn_reservoir indices, strengths;
    cn_witness witnesses[CN_WITNESS_FRAMES];
    int witness_count;
} cn_specimen;

/* For every row. `index` is its frame's in the origin. */
void cn_specimen_note_row(cn_specimen *specimen, size_t index, const cn_point *row);

/* For a row that is counted. Either value may be NaN. */
void cn_specimen_note_material(cn_specimen *specimen, double refractive_index, double strength);

/* The median of the spheres; NaN where the particles are discs. */
double cn_specimen_index(const cn_specimen *specimen);

/* The median of the discs; 1 if there is none. */
double cn_specimen_strength(const cn_specimen *specimen);

#endif
