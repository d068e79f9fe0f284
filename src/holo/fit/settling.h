/* Steps with the particles that the model holds. Each needs the model set, and sets it again. */
#ifndef CN_HOLO_FIT_SETTLING_H
#define CN_HOLO_FIT_SETTLING_H

#include "holo/fit/state.h"

typedef enum cn_settling { CN_ROUGHLY, CN_FINELY, CN_PATIENTLY } cn_settling;

/* Forgets the particles, and what they have taught. The masks stay. */
void cn_fit_begin(cn_fit *fit);

/* Subtracts the model's light. */
cornu_status cn_fit_set_model(cn_fit *fit, cn_error *error);

/* One step in each particle's own parameters, after which the model must be set. */
cornu_status cn_fit_step(cn_fit *fit, cn_error *error);

/* Sets the model first, if sites have been placed since. */
cornu_status cn_fit_settle(cn_fit *fit, cn_settling how, cn_error *error);

/* Lights dense particles by each other, where that helps. */
cornu_status cn_fit_illuminate(cn_fit *fit, cn_error *error);

/* Of the light, in a frame that is much clipped; else 1. */
double cn_fit_recorded_share(const cn_fit *fit);

#endif
