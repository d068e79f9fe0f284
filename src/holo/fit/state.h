/* All that a fit holds. */
#ifndef CN_HOLO_FIT_STATE_H
#define CN_HOLO_FIT_STATE_H

#include "holo/fit/mask/masks.h"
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
    cn_masks masks; /* a listed particle of the model CN_MASK has its number here as `site` */
    cn_fit_verdict verdict;
    double explained;   /* share of the hologram's variance */
    cn_learner learner; /* its `now` is the calibration with this frame added */

    cn_layout layout;
    cn_solver solver;
    cn_selector selector;
    cn_particles model;
    double chosen_at_variance; /* the residual's, when the materials were last found right */
    double learnt_at_variance; /* and at the last step in what the particles share */
    double
        searched_at_variance; /* and at the last search of the finest level, if that found little */
    bool is_throng;           /* so dense that particles touch by chance: see follow/throng.h */
    bool has_tried_illumination;
    bool has_open_moves; /* the last revision left some on trial, or made many */
    bool needs_revising; /* all particles, as the materials have changed */
} cn_fit;

#endif
