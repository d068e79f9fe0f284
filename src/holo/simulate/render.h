/* The ways to make the hologram of a scene. None lets light wrap round the frame. */
#ifndef CN_HOLO_SIMULATE_RENDER_H
#define CN_HOLO_SIMULATE_RENDER_H

#include "holo/simulate/layout.h"
#include "holo/simulate/scene.h"

/* The state starts as zeros. The scene outlives it. */
typedef struct cn_renderer {
    size_t state_size;
    /* Takes memory for any of the scene's frames. */
    cornu_status (*start)(void *state, cn_arena *arena, const cn_scene *scene,
                          const cn_sensor *sensor, cn_error *error);
    /* `particles` are those of one frame. */
    void (*render)(void *state, cn_points particles, const cn_sensor *sensor, cn_buffer *image);
    void (*release)(void *state); /* also after `start` failed */
} cn_renderer;

/* Opaque discs in a plane wave without a lens, summed in real space. */
extern const cn_renderer cn_disc_renderer;

/* Spheres and discs in a plane wave, with or without a lens, summed in the angular spectrum. */
extern const cn_renderer cn_spectral_renderer;

/* Spheres and discs in a diverging beam, summed in real space. */
extern const cn_renderer cn_diverging_renderer;

static inline const cn_renderer *cn_renderer_for(const cn_scene *scene)
{
    return cn_scene_is_plain(scene)            ? &cn_disc_renderer
           : scene->optics.source_distance > 0 ? &cn_diverging_renderer
                                               : &cn_spectral_renderer;
}

/* For the sums in real space: the wavelength in samples, and the sines between which waves fade. */
cn_disc_light cn_sampled_light(const cn_optics *optics, int oversample);

#endif
