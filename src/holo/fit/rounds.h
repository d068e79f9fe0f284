/* The order of a fit's moves, and when they end. Both start from a model that is set. */
#ifndef CN_HOLO_FIT_ROUNDS_H
#define CN_HOLO_FIT_ROUNDS_H

#include "holo/fit/state.h"

cornu_status cn_fit_rounds(cn_fit *fit, cn_error *error);

/* One round of births; in a crowded frame up to three, each with one step. */
cornu_status cn_fit_quick_rounds(cn_fit *fit, cn_error *error);

/* Only the choice between discs and spheres, as at the end of the rounds. */
cornu_status cn_fit_choose_materials(cn_fit *fit, cn_error *error);

#endif
