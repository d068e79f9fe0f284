/* What a table tells of its particles and frames besides their counts, in a byte a frame: what the
 * simulated particles should be made of, where they lie, and some rows by which to know the
 * recording again. */
#ifndef CN_HOLO_SIZES_SPECIMEN_H
#define CN_HOLO_SIZES_SPECIMEN_H

#include "core/points.h"
#include "holo/sizes/evenness.h"
#include "holo/sizes/material.h"

enum { CN_WITNESS_FRAMES = 4, CN_WITNESS_ROWS = 64 };

/* One of the first frames that have rows. */
typedef struct cn_witness {
    size_t index; /* in the origin */
    size_t rows;
    cn_point first_rows[CN_WITNESS_ROWS];
} cn_witness;

/* Starts as zeros. Release `counts` with free. */
typedef struct cn_specimen {
    cn_material_sample material; /* of the rows that are counted */
    cn_place_counts places;      /* likewise */
    cn_witness witnesses[CN_WITNESS_FRAMES];
    int witness_count;
    size_t rows;
    size_t end_index; /* past the last frame that has rows */
    /* For a measured volume, else NULL: the rows that are counted in each frame, up to 255. */
    uint8_t *counts;
} cn_specimen;

/* For every row. `index` is its frame's in the origin. */
void cn_specimen_note_row(cn_specimen *specimen, size_t index, const cn_point *row);

#endif
