/* Finds the depth at which a mask's edge is steepest. */
#ifndef CN_HOLO_FIT_MASK_REFOCUS_H
#define CN_HOLO_FIT_MASK_REFOCUS_H

#include "holo/fit/mask/mask.h"
#include "holo/focus/viewer.h"

/* The share of its depth by which a shadow may misplace an object. */
#define CN_SHADOW_SHARE 0.15f

/* How far from z a first search should go. */
float cn_first_reach(const cn_fit_limits *limits, float z, float share);

/* The light fills the window, and stays where it is. If it has a clear focus within `reach` of the
 * window's z, that becomes the mask's. An infinite reach is from a third of z to three times it.
 * *rise is the steepest slope's cube over that at the search's ends. */
cornu_status cn_mask_refocus(cn_viewer *viewer, const cn_fit_limits *limits, bool is_noisy,
                             float reach, cn_mask *mask, float *rise, cn_error *error);

#endif
