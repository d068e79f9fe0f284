/* Looks through the volume for places where the residual comes into focus. */
#ifndef CN_HOLO_FIT_SEARCH_H
#define CN_HOLO_FIT_SEARCH_H

#include "holo/fit/particles.h"
#include "holo/sweep.h"

/* The matched filter along one axis, from the working image to a level's grid. */
typedef struct cn_resampler {
    cn_buffer *starts, *weights;
    int taps;
} cn_resampler;

typedef struct cn_search {
    cn_device *device;
    const cn_layout *layout;
    cn_sweep *sweeps[CN_MAX_LEVELS];
    cn_resampler across[CN_MAX_LEVELS], down[CN_MAX_LEVELS];
    cn_buffer *columns, *image, *brightest, *levels, *noise, *peaks, *count;
    size_t image_bytes; /* of `brightest` */
    int capacity;
    cn_peak *host_peaks;
} cn_search;

/* It sizes its batches from the memory that is left, so create it last. */
cornu_status cn_search_create(cn_search *search, cn_arena *arena, const cn_layout *layout,
                              cn_error *error);
void cn_search_destroy(cn_search *search);

/* Replaces the list by the peaks of the whitened residual, on the levels from `finest` on, in an
 * order that repeats. */
cornu_status cn_search_run(cn_search *search, const cn_buffer *whitened, int finest,
                           cn_particles *candidates, cn_error *error);

/* The same on one level, with a threshold in deviations that takes the place of the usual 4.7. */
cornu_status cn_search_level(cn_search *search, const cn_buffer *whitened, int level,
                             double threshold, cn_particles *candidates, cn_error *error);

#endif
