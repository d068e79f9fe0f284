/* Frames so crowded that no particle stands out of the others' fringes.
 *
 * Peaks far under the usual threshold are let in, on the prior that they are as large and as dark
 * as the rest. Most of the false ones die as the true ones are subtracted, and each round lowers
 * the noise for the next. This is stagewise matching pursuit with pruning. */
#ifndef CN_HOLO_FIT_FOLLOW_THRONG_H
#define CN_HOLO_FIT_FOLLOW_THRONG_H

#include "holo/fit/state.h"

/* Whether the model that is set leaves fringes that a throng could make. */
bool cn_fit_leaves_throng(const cn_fit *fit);

/* What is known of the frame, or of one like it; 0 for what is not. */
typedef struct cn_throng_hints {
    float radius;
    double variance; /* that is left once it is solved */
} cn_throng_hints;

/* From a model that is set, which may be empty.
 * `is_solved` says whether the particles now stand out; if not, many of them are false. */
cornu_status cn_fit_throng(cn_fit *fit, cn_throng_hints hints, bool *is_solved, cn_error *error);

/* For a solved one, in place of cn_fit_finish. It looks for no masks, which chance would make. */
cornu_status cn_fit_finish_throng(cn_fit *fit, cn_throng_hints hints, cn_error *error);

/* 0 if they are too few to tell. */
float cn_median_radius(const cn_particles *particles);

#endif
