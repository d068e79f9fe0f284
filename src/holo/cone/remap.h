/* A hologram in a diverging beam, resampled by the angle theta at which the source sees each pixel.
 * On the flat sensor, the fringes of a particle off the axis are ellipses; here they are circles.
 */
#ifndef CN_HOLO_CONE_REMAP_H
#define CN_HOLO_CONE_REMAP_H

#include "holo/optics.h"

/* What lies L tan(theta) from the frame's centre moves to: */
typedef enum cn_remapping {
    CN_STEREOGRAPHIC, /* 2 L tan(theta / 2) */
    CN_ORTHOGRAPHIC   /* L sin(theta) */
} cn_remapping;

/* Both images are height x width floats. The result has pixels of this size, and is 0 beyond the
 * sensor. */
void cn_remap(cn_device *device, const cn_geometry *geometry, cn_remapping remapping, double pixel,
              const cn_buffer *image, cn_buffer *remapped);

/* To the equivalent hologram's grid, where each pixel takes the greatest of the four round its
 * source. So a saturated pixel keeps its value. */
void cn_remap_greatest(cn_device *device, const cn_geometry *geometry, const cn_buffer *image,
                       cn_buffer *remapped);

/* The equivalent plane-wave hologram of optics.h. */
typedef struct cn_equivalent_hologram {
    cn_geometry geometry;
    cn_buffer *image; /* NULL in a plane wave */
} cn_equivalent_hologram;

cn_equivalent_hologram cn_equivalent_hologram_create(cn_arena *arena, const cn_geometry *geometry);

/* Valid until the next call. In a plane wave it is `contrast` itself. */
const cn_buffer *cn_equivalent_hologram_of(const cn_equivalent_hologram *hologram,
                                           const cn_buffer *contrast);

#endif
