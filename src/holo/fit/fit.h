/* Finds round particles by fitting |1 - sum of discs' fields|^2 to a hologram. docs/fit.md tells
 * how, and layout.h how the work is divided. */
#ifndef CN_HOLO_FIT_FIT_H
#define CN_HOLO_FIT_FIT_H

#include "holo/fit/search.h"
#include "holo/fit/solver.h"

typedef enum cn_fit_verdict {
    CN_FIT_SETTLED,
    CN_FIT_UNFINISHED, /* particles were still turning up at the last round */
    CN_FIT_UNEXPLAINED /* most of the pattern is left, and it is not plain noise */
} cn_fit_verdict;

/* Starts as zeros, and must not move. */
typedef struct cn_fit {
    /* Results of a run. The particles include those just outside the volume. */
    cn_discs particles;
    cn_fit_verdict verdict;
    double explained; /* share of the hologram's variance */

    cn_layout layout;
    cn_device *device;
    cn_fft *fft;
    cn_residual residual;
    cn_patches patches;
    cn_solver solver;
    cn_search search;
    cn_discs model, candidates;
} cn_fit;

/* Buffers belong to the arena. Call cn_fit_destroy after a failure too. */
cornu_status cn_fit_create(cn_fit *fit, cn_arena *arena, const cn_fit_setup *setup,
                           cn_error *error);
void cn_fit_destroy(cn_fit *fit);

/* `contrast` and `raw` are as for cn_residual_load. */
cornu_status cn_fit_run(cn_fit *fit, const cn_buffer *contrast, const cn_buffer *raw,
                        cn_error *error);

/* After a run: the hologram over its beam, less the model, as floats of the frame's size. */
cornu_status cn_fit_residual(cn_fit *fit, cn_buffer *image, cn_error *error);

#endif
