/* Once the cameras are known: where the screen's plane lies, and each layer. */
#ifndef CN_STEREO_PLACEMENT_H
#define CN_STEREO_PLACEMENT_H

#include "stereo/depths.h"

typedef struct cn_placement {
    double convergence; /* NaN while it is unknown */
    /* By layer: one of its own, 0 at infinity, or NaN for the scene's. */
    double convergences[CN_LAYERS];
    bool moves_flat_backdrops, has_sky_pass;
    uint32_t sky_draws; /* that begin a scene without depth test, and go to infinity */
    cn_seen_depths depths[CN_LAYERS];
} cn_placement;

/* A convergence that is given stays. Without `measures`, nothing is replayed: backdrops that have a
 * camera go to infinity, and that is all. A sky pass that is found changes the survey. */
cornu_status cn_place_layers(cn_scene *scene, cn_gl_recording *recording, bool measures,
                             cn_placement *placement);

#endif
