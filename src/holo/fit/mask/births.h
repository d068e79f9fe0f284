/* The birth of masks, in the place of particles that are not round. Both calls set the model again.
 */
#ifndef CN_HOLO_FIT_MASK_BIRTHS_H
#define CN_HOLO_FIT_MASK_BIRTHS_H

#include "holo/fit/mask/masks.h"

/* In pixels. Until the round particles have settled, a few may pass for less. */
#define CN_LEAST_EARLY_MASK 28.0f

/* For strong patterns that well-fitting particles do not explain. */
cornu_status cn_masks_from_shadows(cn_masks *masks, cn_particles *model, cn_error *error);

/* For particles whose lobes have been measured. A mask must be at least so many pixels long. */
cornu_status cn_masks_from_particles(cn_masks *masks, cn_particles *model, float least_length,
                                     cn_error *error);

#endif
