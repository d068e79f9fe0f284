/* Fits one kept frame, starting from particles that are expected in it. */
#ifndef CN_HOLO_FIT_FOLLOW_REFIT_H
#define CN_HOLO_FIT_FOLLOW_REFIT_H

#include "holo/fit/follow/frame.h"
#include "holo/fit/warnings.h"

/* Starts as zeros, and must not move. */
typedef struct cn_refitter {
    cn_fitter fitter;
    cn_buffer *image; /* a frame's contrast on its way in, or its residual on its way out */
    cn_fit_warned warned;

    /* Frames that have taught the optics, where the recording as a whole could not. */
    int teachers;
    /* The variance of frames that looked like a throng and could not be solved as one, or 0. */
    double hopeless_variance;
} cn_refitter;

/* Call cn_fit_destroy at the end, also after a failure. */
cornu_status cn_refitter_create(cn_refitter *self, cn_step *step, const cn_geometry *geometry);

/* Copies the images of the frame in view, which are as for a cn_detect_method. */
cornu_status cn_refitter_keep(cn_refitter *self, cn_step *step, const cn_buffer *contrast,
                              const cn_buffer *recorded, cn_followed_frame *frame);

/* Sets the frame's results. `start` belongs to the materials of `neighbour`, which may be the frame
 * itself; without a neighbour, the fit is a fresh one. */
cornu_status cn_refit(cn_refitter *self, cn_step *step, cn_followed_frame *frame,
                      const cn_followed_frame *neighbour, const cn_particles *start);

/* For a frame that stays thronged: a fresh fit. `ends_tries` holds for all frames like it. */
cornu_status cn_refit_hopeless(cn_refitter *self, cn_step *step, cn_followed_frame *frame,
                               bool ends_tries);

cornu_status cn_followed_rows_create(cornu_table **rows, cn_error *error);

#endif
