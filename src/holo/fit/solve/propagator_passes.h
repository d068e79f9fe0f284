/* The CPU's twins of the kernels in propagator_lines.cl. They take the first slot. A strip is one
 * vector of columns, and a group one vector of a window's rows. */
#ifndef CN_HOLO_FIT_PROPAGATOR_PASSES_H
#define CN_HOLO_FIT_PROPAGATOR_PASSES_H

#include "holo/fit/solve/propagator.h"

typedef struct cn_propagator_job {
    const cn_propagator *propagator;
    cn_window window;
    const cn_buffer *spectrum;
    bool replace;
    size_t tile_bytes;
} cn_propagator_job;

typedef struct cn_propagator_passes {
    cn_task rows_forward, rows_back;       /* for each group */
    cn_task columns_forward, columns_back; /* for each strip */
} cn_propagator_passes;

CN_SIMD_DECLARE(const cn_propagator_passes, cn_propagator_passes);

#endif
