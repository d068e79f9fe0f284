/* The birth of masks in the place of particles that are not round. */
#ifndef CN_HOLO_FIT_MASK_FROM_PARTICLES_H
#define CN_HOLO_FIT_MASK_FROM_PARTICLES_H

#include "holo/fit/mask/masks.h"

/* In pixels. Until the round particles have settled, a few may pass for less. */
#define CN_LEAST_EARLY_MASK 28.0f

/* For particles whose lobes have been measured. A mask must be at least so many pixels long. Sets
 * the model again if it tries any. */
cornu_status cn_masks_from_particles(cn_masks *masks, cn_particles *model, float least_length,
                                     cn_error *error);

#endif
