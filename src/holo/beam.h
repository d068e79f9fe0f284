/* The profile of the beam in a frame that has no background.
 *
 * Smoothing alone would take a large object's shadow for a dip in the beam, and flattening would
 * then erase it. A beam falls off towards its rim but has no deep valleys. So cells that are much
 * darker than the light on both sides of them are bridged from their surroundings first. Where the
 * smoothing spans much of the frame, it cannot follow the fall either, and a Gaussian takes that.
 */
#ifndef CN_HOLO_BEAM_H
#define CN_HOLO_BEAM_H

#include "image/smooth.h"

typedef struct cn_beam {
    cn_smooth profile; /* its mean is the whole frame's, shadows included */
    cn_buffer *means, *is_dark, *is_shaded, *gaussian;
} cn_beam;

cn_beam cn_beam_create(cn_arena *arena, int width, int height, double sigma);

/* `light` is height x width floats. */
void cn_beam_find(const cn_beam *beam, const cn_buffer *light);

#endif
