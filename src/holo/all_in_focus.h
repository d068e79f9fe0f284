/* The all-in-focus image and its depth map. Each pixel takes the plane of the sharpest edge near
 * it, so that the flat inside of a particle goes with its outline. */
#ifndef CN_HOLO_ALL_IN_FOCUS_H
#define CN_HOLO_ALL_IN_FOCUS_H

#include "holo/projection.h"
#include "holo/sweep.h"

enum { CN_MAX_FOCUS_RADIUS = 256 };

typedef struct cn_all_in_focus {
    cn_arena *arena;
    cn_planes planes;
    int radius;
    cn_projection projection;
    cn_buffer *weights, *amplitudes;
} cn_all_in_focus;

/* Edges count up to `radius` pixels away. */
cn_all_in_focus cn_all_in_focus_create(cn_arena *arena, const cn_geometry *geometry, int radius);

/* For the hologram that the sweep has loaded. `depth` gets the true z, and may be NULL. */
void cn_all_in_focus_run(cn_all_in_focus *focus, cn_sweep *sweep, cn_buffer *image,
                         cn_buffer *depth);

#endif
