/* Measures an outline to a fraction of a pixel, by marching squares. */
#ifndef CN_HOLO_FIT_MASK_SILHOUETTE_H
#define CN_HOLO_FIT_MASK_SILHOUETTE_H

#include "holo/fit/mask/mask.h"

/* `depth` covers the window. It is positive inside, in one piece or several, and nowhere on the
 * window's border. The area is 0 if nothing is inside. */
cn_silhouette cn_measure_silhouette(const float *depth, cn_window window);

#endif
