/* Carries masks' light to the sensor, and what the hologram asks of them back. */
#ifndef CN_HOLO_FIT_MASK_LIGHT_H
#define CN_HOLO_FIT_MASK_LIGHT_H

#include "holo/fit/mask/mask.h"
#include "holo/fit/solve/solver.h"

/* Adds a multiple of a mask's light to the model, which must then be set again. */
void cn_mask_shine(cn_solver *solver, const cn_mask *mask, float factor);

/* Subtracts the placed model, and makes the residual's spectrum that of the change which would
 * give the model the recorded amplitude. Half of that is the twin image. */
void cn_masks_find_change(cn_solver *solver);

/* Adds a multiple of a mask's light to that change. */
void cn_mask_add_to_change(cn_solver *solver, const cn_mask *mask, float factor);

/* Adds a multiple of the change to all of the mask's window. */
cornu_status cn_mask_take_change(cn_solver *solver, cn_mask *mask, float factor, cn_error *error);

#endif
