/* Back-propagation of one hologram to many planes, by the angular spectrum.
 *
 * With c the contrast (hologram over background, minus 1), zero outside the frame, the field at z
 * is  u = 1 + IFFT[FFT(c) exp(-2 pi i z g)],  where g is cn_axial_frequency. Evanescent waves are
 * removed. Unless the geometry is periodic, so are those that would cross the padding and wrap
 * (Matsushima and Shimobaba's band limit). A plane's values never depend on the others asked for.
 */
#ifndef CN_HOLO_SWEEP_H
#define CN_HOLO_SWEEP_H

#include "holo/optics.h"
#include "holo/plane_bits.h"

typedef enum cn_plane_kind {
    CN_PLANE_AMPLITUDE, /* float, 1 for undisturbed light */
    CN_PLANE_PHASE,     /* float, radians */
    CN_PLANE_COMPLEX    /* float pairs */
} cn_plane_kind;

typedef struct cn_sweep cn_sweep;

/* Its buffers belong to the arena. It sizes its batches from the memory left, so take fixed
 * buffers first. It leaves room for chunks of cn_sweep_chunk planes. */
cornu_status cn_sweep_create(cn_arena *arena, const cn_geometry *geometry, cn_sweep **sweep,
                             cn_error *error);

/* The same, with memory for no more than `most_planes` at a time. */
cornu_status cn_sweep_create_within(cn_arena *arena, const cn_geometry *geometry, int most_planes,
                                    cn_sweep **sweep, cn_error *error);

/* The same in a plane wave. In a diverging beam, it loads the sensor's contrast and not the
 * equivalent hologram, and gives geometry->true_planes, all with pixels of cn_true_pixel. */
cornu_status cn_sweep_create_true(cn_arena *arena, const cn_geometry *geometry, cn_sweep **sweep,
                                  cn_error *error);

/* The same without the twin image of what lies in the range, which is on one side of the sensor.
 * Loading then takes the time, and a plane depends on the range. It has no cn_sweep_brightest. */
cornu_status cn_sweep_create_twin_free(cn_arena *arena, const cn_geometry *geometry,
                                       cn_sweep **sweep, cn_error *error);
void cn_sweep_destroy(cn_sweep *sweep);

/* How many planes to ask for at a time, for speed and within the memory budget. */
int cn_sweep_chunk(const cn_sweep *sweep);

/* `contrast` is height x width floats. It is not needed afterwards. */
void cn_sweep_load(cn_sweep *sweep, const cn_buffer *contrast);

/* Writes `count` dense planes of height x width, from plane `first` on. */
void cn_sweep_planes(cn_sweep *sweep, int first, int count, cn_plane_kind kind, cn_buffer *planes);

/* The least amplitude over all planes, as height x width floats. No plane is stored. */
void cn_sweep_minimum(cn_sweep *sweep, cn_buffer *minimum);

/* For each of `count` bundles of planes, from number `first` on, a height x width image of the
 * greatest amplitude. The bits CN_SWEEP_PLANE_BITS of each float give its plane in the bundle. A
 * bundle has an even number of planes, up to 16. A GPU may err by 1% of the field's root mean
 * square. The geometry must be periodic. */
void cn_sweep_brightest(cn_sweep *sweep, int bundle, int first, int count, cn_buffer *brightest);

#endif
