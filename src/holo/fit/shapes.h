/* Where the rounds of a fit judge what is round, and turn to masks for what is not. Each call needs
 * the model set. */
#ifndef CN_HOLO_FIT_SHAPES_H
#define CN_HOLO_FIT_SHAPES_H

#include "holo/fit/state.h"

/* Sets each particle's `outline`. */
cornu_status cn_fit_judge_outlines(cn_fit *fit, cn_error *error);

/* For objects that throw strong shadows. It sets the model again. */
cornu_status cn_fit_add_large_masks(cn_fit *fit, cn_error *error);

/* While the optics are still in doubt: adds masks that no lens could account for, refines all, and
 * sets the model again. */
cornu_status cn_fit_renew_masks(cn_fit *fit, cn_error *error);

/* The same for masks of any size. If there are none, it only sets the outlines. */
cornu_status cn_fit_add_masks(cn_fit *fit, cn_error *error);

#endif
