/* The birth of masks for strong patterns that well-fitting particles do not explain. */
#ifndef CN_HOLO_FIT_MASK_FROM_SHADOWS_H
#define CN_HOLO_FIT_MASK_FROM_SHADOWS_H

#include "holo/fit/mask/masks.h"

/* Sets the model again. A mask could mimic any pattern that covers the whole frame, so for such a
 * one it must have a sharp focus, or lie within the frame. */
cornu_status cn_masks_from_shadows(cn_masks *masks, cn_particles *model, bool is_frame_wide,
                                   cn_error *error);

#endif
