/* The depths of the details that a layer shows, from how far they move when the eye does. This
 * needs no depth buffer, and weighs by detail, which is where a viewer can see depth. */
#ifndef CN_STEREO_DEPTHS_H
#define CN_STEREO_DEPTHS_H

#include "stereo/scene.h"

/* Quantiles of w, named in percent; infinity for what lies beyond reach. */
typedef struct cn_depths {
    size_t details; /* without any, the rest is not set */
    double w1, w10, w25, w75, w90;
} cn_depths;

/* `trial` names the cameras and the layer. Nothing is nearer than `near`, and depths beyond
 * `horizon` need not be told apart. */
cornu_status cn_measure_depths(cn_scene *scene, cn_trial trial, double near, double horizon,
                               cn_depths *depths);

#endif
