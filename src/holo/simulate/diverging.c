/* In a diverging beam, each particle's light is symmetric about its own ray from the source. Every
 * sample looks up its angle to that ray, and takes the exact path for its phase. */
#include "core/arithmetic.h"
#include "holo/simulate/amplitudes.h"
#include "holo/simulate/diverging.cl.h"
#include "holo/simulate/render.h"
#include "holo/simulate/sensor.cl.h"

#include <math.h>

enum { BAND_SAMPLES = 1 << 23 };
#define RIGHT_ANGLE_CHORD 1.4143

typedef struct renderer {
    cn_device *device;
    const cn_scene *scene;
    double sample; /* um */
    int columns, rows;
    int stride, band_rows; /* of the field, which holds this many rows of pixels at a time */
    cn_disc_light light;
    cn_amplitudes amplitudes;
    cn_buffer *field;
} renderer;

static cornu_status start(void *state, cn_arena *arena, const cn_scene *scene,
                          const cn_sensor *sensor, cn_error *error)
{
    renderer *self = state;
    const int oversample = sensor->oversample;
    *self = (renderer){.device = arena->device,
                       .scene = scene,
                       .sample = scene->optics.pixel / oversample,
                       .columns = sensor->width * oversample + 2,
                       .rows = sensor->height * oversample + 2,
                       .light = cn_sampled_light(&scene->optics, oversample)};
    self->stride = CN_ROUND_UP(self->columns, CN_SAMPLE_RUN);
    self->band_rows = CN_MIN(BAND_SAMPLES / self->stride / oversample, sensor->height);
    CN_TRY(cn_amplitudes_start(&self->amplitudes, arena, scene, RIGHT_ANGLE_CHORD, error));
    self->field = cn_arena_buffer(arena, (size_t)(self->band_rows * oversample + 2) *
                                             (size_t)self->stride * 2 * sizeof(float));
    return cn_device_status(arena->device, error);
}

static void release(void *state)
{
    cn_amplitudes_release(&((renderer *)state)->amplitudes);
}

/* The widest angle from the ray is that to a corner, unless one lies beyond a right angle. */
static double needed_chord(const renderer *self, const cn_scatterer *p)
{
    double widest = 0;
    for (int corner = 0; corner < 4; corner++) {
        const double dx = (corner & 1 ? self->columns : 0) - (double)p->x;
        const double dy = (corner & 2 ? self->rows : 0) - (double)p->y;
        const double distance = hypot(hypot(dx, dy), p->z);
        widest = fmax(widest, hypot(hypot(dx / distance - p->ray_x, dy / distance - p->ray_y),
                                    p->z / distance - p->ray_z));
    }
    return fmin(widest, RIGHT_ANGLE_CHORD);
}

/* False if the batch is full. */
static bool add_particle(renderer *self, const cn_point *particle, int oversample)
{
    const double sample = self->sample, origin = (oversample + 1) / 2.0;
    const double x = particle->at[0] / sample + origin, y = particle->at[1] / sample + origin;
    const double z = particle->at[2] / sample;
    const double ray[] = {x - (self->columns - 1) / 2.0, y - (self->rows - 1) / 2.0,
                          self->scene->optics.source_distance / sample - z};
    const double before = hypot(hypot(ray[0], ray[1]), ray[2]);
    const cn_scatterer scatterer = {.x = (float)x,
                                    .y = (float)y,
                                    .z = (float)z,
                                    .radius = (float)(particle->diameter / 2 / sample),
                                    .ray_x = (float)(ray[0] / before),
                                    .ray_y = (float)(ray[1] / before),
                                    .ray_z = (float)(ray[2] / before),
                                    .curvature = (float)(1 / before)};
    const cn_ray_lengths lengths = {before * sample, particle->at[2] * before / ray[2]};
    return cn_amplitudes_add(&self->amplitudes, particle, scatterer, needed_chord(self, &scatterer),
                             lengths);
}

static void add_batch(renderer *self, int first_row, int rows)
{
    cn_amplitudes *batch = &self->amplitudes;
    if (batch->count == 0)
        return;
    const int run = self->device->info.kind == CN_CPU ? CN_SAMPLE_RUN : 1;
    cn_amplitudes_upload(batch);
    cn_launch_add_diverging_waves(self->device,
                                  (cn_grid){.x = self->stride / run, .y = rows, .grain = 64},
                                  batch->scatterers_on_device, batch->count, batch->tables,
                                  self->light, first_row, self->stride, self->field);
    cn_amplitudes_clear(batch);
}

static void render(void *state, cn_points particles, const cn_sensor *sensor, cn_buffer *image)
{
    renderer *self = state;
    const int oversample = sensor->oversample;
    for (int top = 0; top < sensor->height; top += self->band_rows) {
        const cn_grid pixels = {sensor->width, CN_MIN(self->band_rows, sensor->height - top)};
        const int rows = pixels.y * oversample + 2;
        cn_buffer_fill(self->device, self->field, 0, self->field->bytes);
        for (size_t i = 0; i < particles.count; i++)
            while (!add_particle(self, &particles.items[i], oversample))
                add_batch(self, top * oversample, rows);
        add_batch(self, top * oversample, rows);
        const cn_field_patch patch = {.top = top, .stride = self->stride, .components = 1};
        cn_launch_expose(self->device, pixels, self->field, patch, *sensor, image);
    }
}

const cn_renderer cn_diverging_renderer = {sizeof(renderer), start, render, release};
