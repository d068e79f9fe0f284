/* Back-propagation of a hologram in a diverging beam, to one true plane at a time.
 *
 * The contrast is remapped, propagated by z' as in a plane wave, and resampled on a square grid.
 * Either remapping keeps the whole plane in focus and free of astigmatism, and the propagator takes
 * the spherical aberration that is left. Kreuzer's, which is orthographic
 * with a phase for each plane, also leaves no coma near the source. It is used unless that phase is
 * too steep for the pixels, as it is near the sensor. */
#ifndef CN_HOLO_CONE_CONE_H
#define CN_HOLO_CONE_CONE_H

#include "fft/fft.h"
#include "holo/cone/remap.h"
#include "holo/sweep.h"

typedef struct cn_cone {
    cn_device *device;
    cn_geometry geometry;
    cn_fft *fft;
    cn_buffer *contrast, *remapped, *waves, *scattered;
    bool is_remapped;
    cn_remapping remapping;
} cn_cone;

/* The geometry has a source. Buffers belong to the arena. Destroy it also after a failure. */
cornu_status cn_cone_create(cn_arena *arena, const cn_geometry *geometry, cn_cone *cone,
                            cn_error *error);
void cn_cone_destroy(cn_cone *cone);

/* `contrast` is height x width floats, as the sensor has it. It is not needed afterwards. */
void cn_cone_load(cn_cone *cone, const cn_buffer *contrast);

/* Writes the plane at the true depth z as number `index` of `planes`, centred on the axis. Its
 * pixels have this true size, which is at least the sensor's over the magnification. */
void cn_cone_plane_at(cn_cone *cone, double z, double pixel, cn_plane_kind kind, int index,
                      cn_buffer *planes);

#endif
