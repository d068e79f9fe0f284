/* What holo.simulate is asked to show: particles, and the light and lens that image them. Lengths
 * are in um. */
#ifndef CN_HOLO_SIMULATE_SCENE_H
#define CN_HOLO_SIMULATE_SCENE_H

#include "core/points.h"
#include "holo/optics.h"

enum { CN_LIST_PORT };

/* Streams of random numbers, so that the noise does not depend on the particles. */
enum { CN_PARTICLE_STREAM, CN_NOISE_STREAM };

/* Aberrations are in waves at the rim, and angles in radians from x towards y. */
typedef struct cn_simulated_lens {
    double rim; /* the sine of the steepest light that it takes; 0 for no lens */
    double astigmatism, coma, spherical;
    double astigmatism_angle, coma_angle;
    double trefoil_x, trefoil_y; /* the parts in cos and sin of 3 phi */
} cn_simulated_lens;

typedef struct cn_scene {
    cn_optics optics;
    double medium_index;
    cn_simulated_lens lens;
    cn_points particles;    /* of all frames */
    double *indices;        /* refractive, by a particle's row; NaN for an opaque disc */
    const cn_column *names; /* the list's column `particle`, if it holds whole numbers */
    bool has_spheres;
    double largest, farthest; /* diameter and |z| */
} cn_scene;

/* Judges the parameters together, in `check`. */
cornu_status cn_scene_check(cn_step *step);

/* Release the scene also after a failure. */
cornu_status cn_scene_read(cn_step *step, cn_scene *scene);
void cn_scene_release(cn_scene *scene);

/* Whether it holds only opaque discs in a plane wave, without a lens. */
bool cn_scene_is_plain(const cn_scene *scene);

uint64_t cn_random_stream_of(const cn_step *step, int stream);

#endif
