/* The depths of the details that a layer shows, from how far they move when the eye does. This
 * needs no depth buffer, and weighs by detail, which is where a viewer can see depth. */
#ifndef CN_STEREO_DEPTHS_H
#define CN_STEREO_DEPTHS_H

#include "stereo/scene.h"

enum { CN_SPOTS = 48 };

typedef struct cn_spot {
    double x, y;     /* as shares of the picture, from its top left */
    double nearness; /* 1 / w, which on a plane is linear in x and y */
} cn_spot;

/* Quantiles of w, named in percent; infinity for what lies beyond reach. */
typedef struct cn_seen_depths {
    size_t details; /* without any, the rest is not set */
    double w1, w10, w25, w75, w90, w99;
    cn_spot spots[CN_SPOTS]; /* an even sample of the details, from the top down */
} cn_seen_depths;

/* `trial` names the cameras and the layer. Nothing is nearer than `near`, and depths beyond
 * `horizon` need not be told apart. */
cornu_status cn_measure_depths(cn_scene *scene, cn_trial trial, double near, double horizon,
                               cn_seen_depths *depths);

/* Whether it spans more depth than the view of a sphere or box from its centre can. */
static inline bool cn_depths_stretch(const cn_seen_depths *depths)
{
    return depths->w90 > 2 * depths->w10;
}

/* Whether the things stand on the ground's plane, as far as it goes or carried on, and not beyond.
 */
bool cn_depths_bear(const cn_seen_depths *ground, const cn_seen_depths *things);

#endif
