/* Finds particles by fitting |1 - pupil * sum of their fields|^2 to a hologram. docs/fit.md
 * tells how. model/ gives a particle's light, optics/ what the instrument does to it, solve/ moves
 * the particles that there are, and select/ decides which there are. */
#ifndef CN_HOLO_FIT_FIT_H
#define CN_HOLO_FIT_FIT_H

#include "holo/fit/state.h"

/* Buffers belong to the arena. Call cn_fit_destroy after a failure too. */
cornu_status cn_fit_create(cn_fit *fit, cn_arena *arena, const cn_fit_setup *setup,
                           cn_error *error);
void cn_fit_destroy(cn_fit *fit);

/* A run is these two. `contrast` and `raw` are as for cn_residual_load. Between them, particles may
 * be put into the model, which must then be set. */
cornu_status cn_fit_load(cn_fit *fit, const cn_buffer *contrast, const cn_buffer *raw,
                         cn_error *error);
cornu_status cn_fit_finish(cn_fit *fit, cn_error *error);

/* Ends a run with the model as it is, in place of cn_fit_finish. */
cornu_status cn_fit_list(cn_fit *fit, cn_error *error);

/* After a run: whether a listed particle is round, as a mask too large for a disc may be. */
bool cn_fit_is_round(const cn_fit *fit, const cn_particle *particle);

/* After a run: a listed particle's outline. A circle's angle is NaN. */
cn_silhouette cn_fit_silhouette(const cn_fit *fit, const cn_particle *particle);

/* After a run: the hologram over its beam, less the model, as floats of the frame's size. */
cornu_status cn_fit_residual(cn_fit *fit, cn_buffer *image, cn_error *error);

/* Likewise the model alone, which is 1 where the beam is undisturbed. */
cornu_status cn_fit_hologram(cn_fit *fit, cn_buffer *image, cn_error *error);

#endif
