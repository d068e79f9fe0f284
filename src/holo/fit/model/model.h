/* The light of one scatterer: its angular spectrum, and the derivatives by its size and index. */
#ifndef CN_HOLO_FIT_MODEL_MODEL_H
#define CN_HOLO_FIT_MODEL_MODEL_H

#include "holo/fit/resident_list.h"

typedef struct cn_model {
    cn_buffer *bessel; /* see bessel_pair; it reaches as far as the largest disc needs */

    cn_arena *arena;
    const cn_layout *layout;
    const cn_buffer *samples;
    cn_buffer *terms;
} cn_model;

/* `samples` is cn_radial_samples on the device. */
cornu_status cn_model_create(cn_model *model, cn_arena *arena, const cn_layout *layout,
                             const cn_buffer *samples, cn_error *error);

/* Brings the shapes of these particles up to date. */
void cn_model_shape(cn_model *model, const cn_resident_list *list, int first, int count);

/* The spectra of `count` spheres at `sine_count` angles: see fit_fill_table. The latter is a
 * multiple of CN_MAX_LANES, and `largest` is the greatest size parameter. */
void cn_model_tabulate(cn_model *model, const cn_buffer *spheres, int count, float largest,
                       const cn_buffer *sines, int sine_count, cn_buffer *table);

#endif
