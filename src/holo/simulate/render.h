/* The hologram of a list of opaque discs, summed in real space, so that nothing wraps round. */
#ifndef CN_HOLO_SIMULATE_RENDER_H
#define CN_HOLO_SIMULATE_RENDER_H

#include "core/points.h"
#include "holo/optics.h"
#include "holo/simulate/layout.h"

typedef struct cn_renderer {
    cn_device *device;
    double sample; /* um */
    int oversample, columns, rows;
    int stride, band_rows; /* of the field, which holds this many rows of pixels at a time */
    cn_disc_light light;
    cn_buffer *field, *profiles, *discs_on_device;
    cn_simulated_disc *discs;
} cn_renderer;

/* For frames of at most `most_discs`. Release it also after a failure. */
cornu_status cn_renderer_start(cn_renderer *renderer, cn_arena *arena, const cn_optics *optics,
                               const cn_sensor *sensor, size_t most_discs, cn_error *error);
void cn_renderer_release(cn_renderer *renderer);

void cn_render(cn_renderer *renderer, cn_points particles, const cn_sensor *sensor,
               cn_buffer *image);

#endif
