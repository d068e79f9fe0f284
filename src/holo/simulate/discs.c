/* The hologram of opaque discs: each one's radial profile, then their sum at every sample. */
#include "core/arithmetic.h"
#include "holo/simulate/discs.cl.h"
#include "holo/simulate/render.h"
#include "holo/simulate/sensor.cl.h"

#include <math.h>
#include <stdlib.h>

/* Entries of a profile for each of its finest fringes, which interpolation then dims by 1.3%. */
#define ENTRIES_PER_FRINGE 16.0
#define MAX_FIELD_BYTES ((size_t)512 << 20)
enum { MAX_RIM_NODES = 8192, MAX_NEAR_FIELD_NODES = 256 };

typedef struct disc_renderer {
    cn_device *device;
    double sample; /* um */
    int oversample, columns, rows;
    int stride, band_rows; /* of the field, which holds this many rows of pixels at a time */
    cn_disc_light light;
    cn_buffer *field, *profiles, *discs_on_device;
    cn_simulated_disc *discs;
} disc_renderer;

/* Fringes with a period near one sample would alias. A real pixel averages them away. */
cn_disc_light cn_sampled_light(const cn_optics *optics, int oversample)
{
    const double sine_per_cycle = optics->wavelength / optics->pixel;
    return (cn_disc_light){.wavelength = (float)(sine_per_cycle * oversample),
                           .full_sine = (float)(sine_per_cycle * (oversample - 1)),
                           .last_sine = (float)(sine_per_cycle * (oversample - 0.35))};
}

static size_t most_in_a_frame(const cn_points *particles)
{
    size_t most = 0;
    for (size_t first = 0; first < particles->count;) {
        const size_t count = cn_points_in_frame(particles, particles->items[first].frame).count;
        most = CN_MAX(most, count);
        first += count;
    }
    return most;
}

static size_t field_bytes(const disc_renderer *renderer, int pixel_rows)
{
    const int rows = CN_ROUND_UP(pixel_rows * renderer->oversample + 2, CN_DISC_TILE);
    return (size_t)rows * (size_t)renderer->stride * 2 * sizeof(float);
}

static cornu_status start(void *state, cn_arena *arena, const cn_scene *scene,
                          const cn_sensor *sensor, cn_error *error)
{
    disc_renderer *renderer = state;
    const cn_optics *optics = &scene->optics;
    const int oversample = sensor->oversample;
    *renderer = (disc_renderer){.device = arena->device,
                                .sample = optics->pixel / oversample,
                                .oversample = oversample,
                                .columns = sensor->width * oversample + 2,
                                .rows = sensor->height * oversample + 2};
    renderer->stride = CN_ROUND_UP(renderer->columns, CN_DISC_TILE);

    const int entries = (int)(ENTRIES_PER_FRINGE * hypot(renderer->columns, renderer->rows)) + 8;
    renderer->light = cn_sampled_light(optics, oversample);
    renderer->light.profile_stride = CN_ROUND_UP(entries, CN_PROFILE_RUN);

    const size_t slots = most_in_a_frame(&scene->particles) + CN_DISC_BATCH;
    renderer->discs = calloc(slots, sizeof(cn_simulated_disc));
    if (!renderer->discs)
        return cn_out_of_memory(error);
    renderer->discs_on_device = cn_arena_buffer(arena, slots * sizeof(cn_simulated_disc));
    renderer->profiles = cn_arena_buffer(arena, (size_t)renderer->light.profile_stride *
                                                    CN_DISC_BATCH * 2 * sizeof(float));
    const size_t room = CN_MIN(cn_device_memory_left(arena->device) / 4, MAX_FIELD_BYTES);
    renderer->band_rows = sensor->height;
    while (renderer->band_rows > CN_DISC_TILE && field_bytes(renderer, renderer->band_rows) > room)
        renderer->band_rows = CN_DIVIDE_UP(renderer->band_rows, 2);
    renderer->field = cn_arena_buffer(arena, field_bytes(renderer, renderer->band_rows));
    return cn_device_status(arena->device, error);
}

static void release(void *state)
{
    free(((disc_renderer *)state)->discs);
}

/* False if none of the particle's light reaches the frame. */
static bool plan_disc(const disc_renderer *renderer, const cn_point *particle,
                      cn_simulated_disc *disc)
{
    const double origin = (renderer->oversample + 1) / 2.0;
    const double x = particle->at[0] / renderer->sample + origin;
    const double y = particle->at[1] / renderer->sample + origin;
    const double z = fabs(particle->at[2]) / renderer->sample;
    const double radius = particle->diameter / 2 / renderer->sample;
    const double right = x - renderer->columns, below = y - renderer->rows;
    const double nearest = hypot(fmax(fmax(-x, right), 0), fmax(fmax(-y, below), 0));
    double farthest = hypot(fmax(x, -right), fmax(y, -below));
    const double last_sine = renderer->light.last_sine, wavelength = renderer->light.wavelength;
    if (last_sine < 1)
        farthest = fmin(farthest, radius + 2 + z * last_sine / sqrt(1 - last_sine * last_sine));
    if (farthest <= nearest)
        return false;

    const double sine = fmin((farthest + radius) / hypot(farthest + radius, z), last_sine);
    const double step = fmin(wavelength / sine / ENTRIES_PER_FRINGE, 1);
    /* The rim's nodes must resolve its fringes, and the narrow peak that a near point sees. */
    const double for_fringes = 1.25 * CN_PI * radius * sine / wavelength + 6;
    const double for_peak = 4 * radius / fmax(z * fmin(last_sine, 1), 0.25);
    *disc = (cn_simulated_disc){
        .x = (float)x,
        .y = (float)y,
        .z = (float)copysign(z, particle->at[2]),
        .radius = (float)radius,
        .first_radius = (float)nearest,
        .step = (float)step,
        .entries = (int)fmin((farthest - nearest) / step + 4, renderer->light.profile_stride),
        .rim_nodes = (int)fmin(for_fringes + fmin(for_peak, MAX_NEAR_FIELD_NODES), MAX_RIM_NODES)};
    return true;
}

static void add_batch(const disc_renderer *renderer, int first, int first_row, int pixel_rows)
{
    cn_device *device = renderer->device;
    const bool on_cpu = device->info.kind == CN_CPU;
    const int run = on_cpu ? CN_PROFILE_RUN : 1, tile = on_cpu ? CN_DISC_TILE : 1;
    int entries = 0;
    for (int i = first; i < first + CN_DISC_BATCH; i++)
        entries = CN_MAX(entries, renderer->discs[i].entries);
    cn_launch_disc_profiles(
        device, (cn_grid){.x = CN_DIVIDE_UP(entries, run), .y = CN_DISC_BATCH, .grain = 64},
        renderer->discs_on_device, first, renderer->light, renderer->profiles);
    const cn_grid tiles = {.x = CN_DIVIDE_UP(renderer->columns, tile),
                           .y = CN_DIVIDE_UP(pixel_rows * renderer->oversample + 2, tile),
                           .grain = 16};
    cn_launch_add_discs(device, tiles, renderer->discs_on_device, first, renderer->profiles,
                        renderer->light.profile_stride, first_row * renderer->oversample,
                        renderer->stride, renderer->field);
}

static void render(void *state, cn_points particles, const cn_sensor *sensor, cn_buffer *image)
{
    disc_renderer *renderer = state;
    cn_device *device = renderer->device;
    int count = 0;
    for (size_t i = 0; i < particles.count; i++)
        count += plan_disc(renderer, &particles.items[i], &renderer->discs[count]);
    while (count % CN_DISC_BATCH != 0)
        renderer->discs[count++] = (cn_simulated_disc){.step = 1, .entries = 2};
    if (count > 0)
        cn_buffer_write(device, renderer->discs_on_device, 0, renderer->discs,
                        (size_t)count * sizeof(cn_simulated_disc));

    for (int first_row = 0; first_row < sensor->height; first_row += renderer->band_rows) {
        const int rows = CN_MIN(renderer->band_rows, sensor->height - first_row);
        cn_buffer_fill(device, renderer->field, 0, field_bytes(renderer, rows));
        for (int first = 0; first < count; first += CN_DISC_BATCH)
            add_batch(renderer, first, first_row, rows);
        const cn_field_patch patch = {
            .top = first_row, .stride = renderer->stride, .components = 1};
        cn_launch_expose(device, (cn_grid){.x = sensor->width, .y = rows}, renderer->field, patch,
                         *sensor, image);
    }
}

const cn_renderer cn_disc_renderer = {sizeof(disc_renderer), start, render, release};
