/* Tables of a batch of particles' scattering amplitudes against the chord 2 sin(theta / 2) of the
 * scattering angle. The host sums the series in double precision, and kernels interpolate. */
#ifndef CN_HOLO_SIMULATE_AMPLITUDES_H
#define CN_HOLO_SIMULATE_AMPLITUDES_H

#include "holo/simulate/layout.h"
#include "holo/simulate/scene.h"

/* Distances from the source to a particle, and on to the sensor along the same ray, in um. */
typedef struct cn_ray_lengths {
    double before, after;
} cn_ray_lengths;

typedef struct cn_amplitudes {
    cn_device *device;
    const cn_scene *scene;
    cn_buffer *tables, *scatterers_on_device;
    int count; /* in the batch */

    cn_scatterer scatterers[CN_SCATTERER_BATCH];
    const cn_point *particles[CN_SCATTERER_BATCH];
    cn_ray_lengths rays[CN_SCATTERER_BATCH];
    int capacity, used; /* entries */
    int most_terms;
    float (*entries)[4];
    double _Complex *series; /* scratch for each thread */
    double *angle_terms;
} cn_amplitudes;

/* For the scene's particles, up to this chord. Release it also after a failure. */
cornu_status cn_amplitudes_start(cn_amplitudes *amplitudes, cn_arena *arena, const cn_scene *scene,
                                 double widest_chord, cn_error *error);
void cn_amplitudes_release(cn_amplitudes *amplitudes);

void cn_amplitudes_clear(cn_amplitudes *amplitudes);

/* Adds a particle whose light is needed up to this chord, and sets the scatterer's table. False if
 * the batch is full; an empty one never is.
 *
 * In a plane wave, an entry holds S1 and S2, and `ray` is ignored. In a diverging beam it holds the
 * scalar (S1 + S2) / 2, with each partial wave as it is at the ray's lengths. */
bool cn_amplitudes_add(cn_amplitudes *amplitudes, const cn_point *particle, cn_scatterer scatterer,
                       double chord, cn_ray_lengths ray);

/* Works out the batch's tables, and puts them and its scatterers on the device. */
void cn_amplitudes_upload(cn_amplitudes *amplitudes);

#endif
