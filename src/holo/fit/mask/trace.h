/* Parts an object from the noise, the twin images and the other objects in its plane. */
#ifndef CN_HOLO_FIT_MASK_TRACE_H
#define CN_HOLO_FIT_MASK_TRACE_H

#include "holo/fit/mask/mask.h"

/* The mask's light fills its window, and its region marks where the object was thought to be. It
 * keeps what hangs together with the strongest place there, and is measured. Its silhouette's area
 * is 0 if nothing stands out from the noise. */
cornu_status cn_mask_trace(cn_mask *mask, cn_error *error);

#endif
