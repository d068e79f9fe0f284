/* The frame is made in tiles, each by one inverse transform with a margin. A particle's wave is
 * faded by where its ray lands: it is whole on the tile and gone before it could wrap round. So the
 * margin need not hold the light's travel, only a fade that is gentle against a Fresnel zone. */
#include "core/arithmetic.h"
#include "core/text.h"
#include "fft/fft.h"
#include "holo/simulate/amplitudes.h"
#include "holo/simulate/render.h"
#include "holo/simulate/sensor.cl.h"
#include "holo/simulate/spectral.cl.h"

#include <math.h>

/* Larger frames take several tiles. It is no function of the memory, as the result's last bits
 * depend on it. */
enum { USUAL_LENGTH = 3072 };

/* The fade takes this many times sqrt(wavelength z), which leaves an error of about 1e-4, and some
 * pixels more for the rings round a focus. */
#define FADE_ZONES 4.0
enum { FADE_PIXELS = 64 };

/* Oblique light has wider zones, by cos(theta)^-1.5. Beyond this factor it is too faint to count.
 */
#define WIDEST_ZONE 3.0

typedef struct renderer {
    cn_device *device;
    cn_spectral_tile tile;
    double sample;               /* um */
    int tile_width, tile_height; /* in pixels */
    int components;
    cn_amplitudes amplitudes;
    cn_fft *fft;
    cn_buffer *spectra;
} renderer;

static size_t plane_bytes(const renderer *self)
{
    return (size_t)self->tile.x.length * (size_t)self->tile.y.length * 2 * sizeof(float);
}

static double chord_of(double sine)
{
    return 2 * sin(asin(sine) / 2);
}

/* Of the steepest wave that the lens and the samples take. */
static double steepest_sine(const cn_spectral_tile *tile)
{
    return fmin(tile->rim, tile->wavelength * sqrt(0.5));
}

/* How far a particle's size and the lens's aberrations move light from its ray, in um. */
static double spread_of(const cn_scene *scene)
{
    const cn_simulated_lens *lens = &scene->lens;
    const double slope = 2 * fabs(lens->astigmatism) + 7.0 / 3 * fabs(lens->coma) +
                         4 * fabs(lens->spherical) + 3 * hypot(lens->trefoil_x, lens->trefoil_y);
    return scene->largest / 2 + (slope > 0 ? slope * scene->optics.wavelength / lens->rim : 0);
}

/* Gives the pixels of a tile along this side, or 0 if the margin leaves no room. */
static int plan_side(int pixels, int oversample, double spread, double fade, cn_tile_side *side)
{
    const double margin = 2 * spread + fade + 2;
    const double longest = fmin(fmax(USUAL_LENGTH, 3 * margin), CN_FFT_MAX_LENGTH);
    if (margin > longest * 0.75)
        return 0;
    const int tiles = CN_DIVIDE_UP(pixels, (int)(longest - margin) / oversample);
    const int tile_pixels = CN_DIVIDE_UP(pixels, tiles), samples = tile_pixels * oversample + 2;
    side->length = cn_fft_fast_length(samples + (int)(margin - 2));
    side->middle = (float)(samples - 1) / 2;
    side->reach = (float)side->length / 2;
    /* The rest of the room is for the light that the fade itself diffracts. */
    side->half_fade = (float)(0.75 * ((side->length - samples) / 2.0 - spread));
    return tile_pixels;
}

static cn_spectral_tile tile_of(const cn_scene *scene, double sample)
{
    const cn_simulated_lens *lens = &scene->lens;
    return (cn_spectral_tile){
        .wavelength = (float)(scene->optics.wavelength / sample),
        .rim = lens->rim > 0 ? (float)lens->rim : 1,
        .has_lens = lens->rim > 0,
        .astigmatism_x = (float)(lens->astigmatism * cos(2 * lens->astigmatism_angle)),
        .astigmatism_y = (float)(lens->astigmatism * sin(2 * lens->astigmatism_angle)),
        .coma_x = (float)(lens->coma * cos(lens->coma_angle)),
        .coma_y = (float)(lens->coma * sin(lens->coma_angle)),
        .trefoil_x = (float)lens->trefoil_x,
        .trefoil_y = (float)lens->trefoil_y,
        .spherical = (float)lens->spherical};
}

static cornu_status start(void *state, cn_arena *arena, const cn_scene *scene,
                          const cn_sensor *sensor, cn_error *error)
{
    renderer *self = state;
    const int oversample = sensor->oversample;
    self->device = arena->device;
    self->sample = scene->optics.pixel / oversample;
    self->tile = tile_of(scene, self->sample);
    self->components = self->tile.has_lens ? 2 : 3;

    const double sine = steepest_sine(&self->tile), spread = spread_of(scene) / self->sample;
    const double zone = sqrt(scene->optics.wavelength * scene->farthest) /
                        fmax(pow(1 - sine * sine, 0.75), 1 / WIDEST_ZONE);
    const double fade = FADE_ZONES * zone / self->sample + FADE_PIXELS * oversample;
    self->tile_width = plan_side(sensor->width, oversample, spread, fade, &self->tile.x);
    self->tile_height = plan_side(sensor->height, oversample, spread, fade, &self->tile.y);
    if (self->tile_width == 0)
        return cn_fail(
            error, CORNU_ERROR_USAGE,
            "a particle's size, aberrations and innermost fringes take %s, which is too "
            "wide for samples of %s; check the units of z and pixel, or lower oversample",
            cn_length_label((2 * spread + fade) * self->sample).text,
            cn_length_label(self->sample).text);

    CN_TRY(cn_amplitudes_start(&self->amplitudes, arena, scene, chord_of(sine), error));
    self->spectra = cn_arena_buffer(arena, (size_t)self->components * plane_bytes(self));
    CN_TRY(cn_device_status(arena->device, error));
    return cn_fft_create(arena, self->tile.x.length, self->tile.y.length, &self->fft, error);
}

static void release(void *state)
{
    renderer *self = state;
    cn_amplitudes_release(&self->amplitudes);
    cn_fft_destroy(self->fft);
}

/* The chord of the steepest wave that lands near the tile; negative if none does. */
static double needed_chord(const cn_spectral_tile *tile, const cn_scatterer *scatterer)
{
    const double across = fabsf(scatterer->x - tile->x.middle);
    const double down = fabsf(scatterer->y - tile->y.middle);
    const double reach_x = tile->x.reach + tile->x.half_fade;
    const double reach_y = tile->y.reach + tile->y.half_fade;
    const double nearest = hypot(fmax(across - reach_x, 0), fmax(down - reach_y, 0));
    const double farthest = hypot(across + reach_x, down + reach_y);
    if (nearest > steepest_sine(tile) * hypot(nearest, scatterer->z))
        return -1;
    return chord_of(fmin(farthest / hypot(farthest, scatterer->z), steepest_sine(tile)));
}

static void add_batch(renderer *self)
{
    cn_amplitudes *batch = &self->amplitudes;
    if (batch->count == 0)
        return;
    const int run = self->device->info.kind == CN_CPU ? CN_SAMPLE_RUN : 1;
    const cn_grid runs = {.x = self->tile.x.length / run, .y = self->tile.y.length, .grain = 64};
    cn_amplitudes_upload(batch);
    cn_launch_add_spectra(self->device, runs, batch->scatterers_on_device, batch->count,
                          batch->tables, self->tile, self->spectra);
    cn_amplitudes_clear(batch);
}

static void make_field(renderer *self, cn_points particles, int oversample, int left, int top)
{
    cn_buffer_fill(self->device, self->spectra, 0, 2 * plane_bytes(self));
    const double origin = (oversample + 1) / 2.0;
    for (size_t i = 0; i < particles.count; i++) {
        const cn_point *particle = &particles.items[i];
        const cn_scatterer scatterer = {
            .x = (float)(particle->at[0] / self->sample + origin - left * oversample),
            .y = (float)(particle->at[1] / self->sample + origin - top * oversample),
            .z = (float)(particle->at[2] / self->sample)};
        const double chord = needed_chord(&self->tile, &scatterer);
        while (chord >= 0 && !cn_amplitudes_add(&self->amplitudes, particle, scatterer, chord,
                                                (cn_ray_lengths){0}))
            add_batch(self);
    }
    add_batch(self);
    const cn_grid waves = {.x = self->tile.x.length, .y = self->tile.y.length};
    cn_launch_polarise_spectra(self->device, waves, self->tile, self->spectra);
    cn_fft_run(self->fft, self->spectra, self->components, CN_FFT_INVERSE);
}

static void render(void *state, cn_points particles, const cn_sensor *sensor, cn_buffer *image)
{
    renderer *self = state;
    for (int top = 0; top < sensor->height; top += self->tile_height)
        for (int left = 0; left < sensor->width; left += self->tile_width) {
            make_field(self, particles, sensor->oversample, left, top);
            const cn_grid pixels = {.x = CN_MIN(self->tile_width, sensor->width - left),
                                    .y = CN_MIN(self->tile_height, sensor->height - top)};
            const cn_field_patch patch = {.left = left,
                                          .top = top,
                                          .stride = self->tile.x.length,
                                          .components = self->components,
                                          .rows = self->tile.y.length};
            cn_launch_expose(self->device, pixels, self->spectra, patch, *sensor, image);
        }
}

const cn_renderer cn_spectral_renderer = {sizeof(renderer), start, render, release};
