/* Proposes masks for the strong patterns that the model leaves. */
#ifndef CN_HOLO_FIT_MASK_SHADOWS_H
#define CN_HOLO_FIT_MASK_SHADOWS_H

#include "holo/fit/mask/masks.h"

/* The places in a view of the whole frame that have been tried. Starts as zeros. */
typedef struct cn_tried_places {
    bool at[CN_VIEW_PIXELS];
} cn_tried_places;

/* Tries the strongest pattern that has not been tried, and says whether there was one. The mask
 * starts as zeros, and gets an area if something was found. The residual's difference must be up to
 * date. */
cornu_status cn_mask_of_shadow(cn_masks *masks, cn_tried_places *tried, cn_mask *mask,
                               bool *has_tried, cn_error *error);

#endif
