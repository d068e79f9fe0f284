/* Finds round particles by fitting |1 - pupil * sum of their fields|^2 to a hologram. docs/fit.md
 * tells how. model/ gives a particle's light, optics/ what the instrument does to it, solve/ moves
 * the particles that there are, and select/ decides which there are. */
#ifndef CN_HOLO_FIT_FIT_H
#define CN_HOLO_FIT_FIT_H

#include "holo/fit/select/selector.h"

typedef enum cn_fit_verdict {
    CN_FIT_SETTLED,
    CN_FIT_UNFINISHED, /* particles were still turning up at the last round */
    CN_FIT_BLOTTED,    /* a strong pattern is left in one place */
    CN_FIT_UNEXPLAINED /* most of the pattern is left, and it is not plain noise */
} cn_fit_verdict;

/* Starts as zeros, and must not move. */
typedef struct cn_fit {
    /* What a run starts from. If `is_calibrated`, it leaves the optics as they are. */
    cn_calibration calibration;
    bool is_calibrated;

    /* Results of a run. The particles include those outside the volume. */
    cn_particles particles;
    cn_fit_verdict verdict;
    double explained;   /* share of the hologram's variance */
    cn_learner learner; /* its `now` is the calibration with this frame added */

    cn_layout layout;
    cn_solver solver;
    cn_selector selector;
    cn_particles model;
    double chosen_at_variance; /* the residual's, when the materials were last found right */
    double learnt_at_variance; /* and at the last step in what the particles share */
    bool has_tried_illumination;
    bool has_open_moves; /* the last revision left some on trial, or made many */
    bool needs_revising; /* all particles, as the materials have changed */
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
