/* Finds the sky of a program that paints from back to front and never tests depth. No call tells it
 * from the scene, but it is painted first and yet lies in front. */
#ifndef CN_STEREO_PAINTED_SKY_H
#define CN_STEREO_PAINTED_SKY_H

#include "stereo/depths.h"

/* `trial` names the draws of the open frame. If they begin with a sky, gives the number of the draw
 * after it and the depths of the rest; otherwise leaves both. */
cornu_status cn_find_painted_sky(cn_scene *scene, cn_trial trial, double near, uint32_t *sky_end,
                                 cn_seen_depths *rest);

#endif
