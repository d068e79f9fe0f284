#include "holo/sizes/inject.h"

#include "core/arithmetic.h"
#include "fft/fft.h"
#include "holo/simulate/render.h"
#include "io/samples.h"

#include <math.h>
#include <stdlib.h>

enum { OVERSAMPLE = 2, BLUR_MARGIN = 32 };

/* Beyond this many wavelengths a sphere's forward light is a disc's, and its series is slow. */
static const double WIDEST_SPHERE = 1200;

/* The fit's own limits on the logarithm of an MTF. */
static const double LEAST_LOG_MTF = -10, GREATEST_LOG_MTF = 0.2;

/* The simulator has no lens for a diverging beam. */
static cn_simulated_lens lens_of(const cn_injection *injection)
{
    const cn_instrument *learnt = &injection->instrument;
    bool has_lens = learnt->aperture > 0;
    for (int term = 0; term < CN_PUPIL_TERMS; term++)
        has_lens |= term != CN_MTF_2 && term != CN_MTF_4 && learnt->values[term] != 0;
    if (!has_lens || injection->optics.source_distance > 0)
        return (cn_simulated_lens){0};
    const double aperture =
        fmin(learnt->aperture > 0 ? learnt->aperture : learnt->rim, 0.99 * injection->medium_index);
    const cn_instrument scaled = cn_instrument_at(learnt, aperture);
    const double *terms = scaled.values;
    return (cn_simulated_lens){
        .rim = aperture / injection->medium_index,
        .astigmatism = hypot(terms[CN_ASTIGMATISM_X], terms[CN_ASTIGMATISM_Y]),
        .astigmatism_angle = atan2(terms[CN_ASTIGMATISM_Y], terms[CN_ASTIGMATISM_X]) / 2,
        .coma = hypot(terms[CN_COMA_X], terms[CN_COMA_Y]),
        .coma_angle = atan2(terms[CN_COMA_Y], terms[CN_COMA_X]),
        .spherical = terms[CN_SPHERICAL],
        .trefoil_x = terms[CN_TREFOIL_X],
        .trefoil_y = terms[CN_TREFOIL_Y]};
}

/* Release the scene also after a failure. */
static cornu_status make_scene(const cn_injection *injection, cn_points particles, cn_scene *scene,
                               cn_error *error)
{
    *scene = (cn_scene){.optics = injection->optics,
                        .medium_index = injection->medium_index,
                        .lens = lens_of(injection),
                        .particles = {calloc(particles.count, sizeof(cn_point)), particles.count},
                        .indices = calloc(particles.count, sizeof(double))};
    if (!scene->particles.items || !scene->indices)
        return cn_out_of_memory(error);
    /* The simulator's coma has a tilt that the fit's lacks, which would move every image. */
    const cn_simulated_lens *lens = &scene->lens;
    const double shift =
        lens->coma > 0 ? 2.0 / 3 * lens->coma * scene->optics.wavelength / lens->rim : 0;
    for (size_t i = 0; i < particles.count; i++) {
        const cn_point *given = &particles.items[i];
        scene->particles.items[i] =
            (cn_point){{given->at[0] - shift * cos(lens->coma_angle),
                        given->at[1] - shift * sin(lens->coma_angle), given->at[2]},
                       given->diameter,
                       .row = i};
        scene->indices[i] = given->diameter < WIDEST_SPHERE * scene->optics.wavelength
                                ? injection->particle_index
                                : NAN;
        scene->has_spheres |= !isnan(scene->indices[i]);
        scene->largest = fmax(scene->largest, given->diameter);
        scene->farthest = fmax(scene->farthest, fabs(given->at[2]));
    }
    return CORNU_OK;
}

static cornu_status render(cn_step *step, const cn_scene *scene, const cn_sensor *sensor,
                           float *hologram)
{
    const cn_renderer *renderer = cn_renderer_for(scene);
    void *state = calloc(1, renderer->state_size);
    if (!state)
        return cn_out_of_memory(step->error);
    const size_t bytes = (size_t)sensor->width * (size_t)sensor->height * sizeof(float);
    cn_arena arena = {step->device};
    cn_buffer *image = cn_arena_buffer(&arena, bytes);
    cornu_status status = renderer->start(state, &arena, scene, sensor, step->error);
    if (status == CORNU_OK) {
        renderer->render(state, scene->particles, sensor, image);
        status = cn_buffer_read(step->device, image, 0, hologram, bytes, step->error);
    }
    renderer->release(state);
    free(state);
    cn_arena_clear(&arena);
    return status;
}

/* An aperture that the simulator's lens has not applied is part of it. */
static double mtf_at(const cn_injection *injection, double cycles_per_pixel)
{
    const cn_instrument *learnt = &injection->instrument;
    const double aperture = cycles_per_pixel * learnt->wavelength / learnt->pixel;
    if (injection->optics.source_distance > 0 && learnt->aperture > 0 &&
        aperture > learnt->aperture)
        return 0;
    const double square = fmin(pow(aperture / learnt->rim, 2), 1);
    const double log_mtf = square * (learnt->values[CN_MTF_2] + square * learnt->values[CN_MTF_4]);
    return exp(CN_CLAMP(log_mtf, LEAST_LOG_MTF, GREATEST_LOG_MTF));
}

/* `waves` is an image of complex pairs, and is filtered in place. */
static cornu_status filter(cn_arena *arena, const cn_fft *fft, const cn_injection *injection,
                           int width, int height, float *waves, cn_error *error)
{
    const size_t count = (size_t)width * (size_t)height, bytes = 2 * count * sizeof(float);
    cn_buffer *buffer = cn_arena_upload(arena, waves, bytes);
    cn_fft_run(fft, buffer, 1, CN_FFT_FORWARD);
    CN_TRY(cn_buffer_read(arena->device, buffer, 0, waves, bytes, error));
    float *wave = waves;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++, wave += 2) {
            const double frequency =
                hypot((double)CN_MIN(x, width - x) / width, (double)CN_MIN(y, height - y) / height);
            const float gain = (float)(mtf_at(injection, frequency) / (double)count);
            wave[0] *= gain;
            wave[1] *= gain;
        }
    cn_buffer_write(arena->device, buffer, 0, waves, bytes);
    cn_fft_run(fft, buffer, 1, CN_FFT_INVERSE);
    return cn_buffer_read(arena->device, buffer, 0, waves, bytes, error);
}

static cornu_status blur(cn_step *step, const cn_injection *injection, const cn_sensor *sensor,
                         float *hologram)
{
    const int width = cn_fft_fast_length(CN_MIN(sensor->width + BLUR_MARGIN, CN_FFT_MAX_LENGTH));
    const int height = cn_fft_fast_length(CN_MIN(sensor->height + BLUR_MARGIN, CN_FFT_MAX_LENGTH));
    float *waves = calloc((size_t)width * (size_t)height, 2 * sizeof(float));
    if (!waves)
        return cn_out_of_memory(step->error);
    for (size_t y = 0; y < (size_t)sensor->height; y++)
        for (size_t x = 0; x < (size_t)sensor->width; x++)
            waves[2 * (y * width + x)] = hologram[y * sensor->width + x] - 1;
    cn_arena arena = {step->device};
    cn_fft *fft = NULL;
    cornu_status status = cn_fft_create(&arena, width, height, &fft, step->error);
    if (status == CORNU_OK)
        status = filter(&arena, fft, injection, width, height, waves, step->error);
    for (size_t y = 0; y < (size_t)sensor->height; y++)
        for (size_t x = 0; x < (size_t)sensor->width; x++)
            hologram[y * sensor->width + x] = waves[2 * (y * width + x)] + 1;
    cn_fft_destroy(fft);
    cn_arena_clear(&arena);
    free(waves);
    return status;
}

static cornu_status make_hologram(cn_step *step, const cn_injection *injection, cn_points particles,
                                  const cornu_array *frame, float *hologram)
{
    const cn_instrument *learnt = &injection->instrument;
    const cn_sensor sensor = {.width = (int)frame->shape[CORNU_WIDTH],
                              .height = (int)frame->shape[CORNU_HEIGHT],
                              .oversample = OVERSAMPLE,
                              .bytes = sizeof(float),
                              .amplitude_factor =
                                  (float)(isnan(injection->particle_index)
                                              ? injection->strength
                                              : exp(learnt->values[CN_LOG_AMPLITUDE]))};
    cn_scene scene;
    cornu_status status = make_scene(injection, particles, &scene, step->error);
    if (status == CORNU_OK)
        status = render(step, &scene, &sensor, hologram);
    cn_scene_release(&scene);
    const bool has_mtf = learnt->values[CN_MTF_2] != 0 || learnt->values[CN_MTF_4] != 0 ||
                         (injection->optics.source_distance > 0 && learnt->aperture > 0);
    return status == CORNU_OK && has_mtf ? blur(step, injection, &sensor, hologram) : status;
}

/* Where the sensor saturates: at a greatest value that several samples share, or else at the end of
 * its range. */
static double ceiling_of(const cornu_array *frame, size_t samples)
{
    enum { FEWEST_SATURATED = 8 };
    double top = -INFINITY;
    size_t at_top = 0;
    for (size_t i = 0; i < samples; i++) {
        const double value = cn_sample_value(frame->dtype, frame->data, i);
        at_top = value > top ? 1 : at_top + (value == top);
        top = fmax(top, value);
    }
    const double bits = fmin(frame->metadata.bit_depth, 8.0 * (double)cn_dtype_size(frame->dtype));
    const double full_scale = frame->dtype < CORNU_FLOAT32 ? exp2(bits) - 1 : INFINITY;
    /* In a frame of little noise, many share the greatest value by chance. */
    const bool is_near_full = top >= 15.0 / 16 * exp2(ceil(log2(top + 1)));
    return at_top >= FEWEST_SATURATED && top > UINT8_MAX && is_near_full ? top
                                                                         : fmax(full_scale, top);
}

static double dark_at(const cornu_array *dark, size_t pixel, size_t channel)
{
    if (!dark)
        return 0;
    const size_t channels = dark->shape[CORNU_CHANNELS];
    const bool is_level = dark->shape[CORNU_WIDTH] * dark->shape[CORNU_HEIGHT] == 1;
    return cn_sample_value(dark->dtype, dark->data,
                           (is_level ? 0 : pixel) * channels + CN_MIN(channel, channels - 1));
}

static void expose(const cornu_array *frame, const cornu_array *dark, const float *hologram,
                   float *result)
{
    const size_t pixels = frame->shape[CORNU_WIDTH] * frame->shape[CORNU_HEIGHT];
    const size_t channels = frame->shape[CORNU_CHANNELS];
    const double ceiling = ceiling_of(frame, pixels * channels);
    for (size_t pixel = 0, i = 0; pixel < pixels; pixel++)
        for (size_t channel = 0; channel < channels; channel++, i++) {
            const double value = cn_sample_value(frame->dtype, frame->data, i);
            const double black = dark_at(dark, pixel, channel);
            const double lit = hologram ? black + (value - black) * hologram[pixel] : value;
            /* How far above the ceiling a saturated pixel was is lost, so it shows nothing new. */
            result[i] = (float)(value >= ceiling || lit > ceiling ? ceiling : lit);
        }
}

cornu_status cn_inject(cn_step *step, const cn_injection *injection, cn_points particles,
                       const cornu_array *frame, const cornu_array *dark, cornu_array **result)
{
    const size_t pixels = frame->shape[CORNU_WIDTH] * frame->shape[CORNU_HEIGHT];
    const size_t dark_pixels = dark ? dark->shape[CORNU_WIDTH] * dark->shape[CORNU_HEIGHT] : 1;
    *result = NULL;
    if (dark_pixels != 1 && dark_pixels != pixels)
        return cn_fail(step->error, CORNU_ERROR_DATA, "the dark frame is not of the frames' size");
    float *hologram = particles.count > 0 ? calloc(pixels, sizeof *hologram) : NULL;
    if (particles.count > 0 && !hologram)
        return cn_out_of_memory(step->error);
    cornu_status status =
        hologram ? make_hologram(step, injection, particles, frame, hologram) : CORNU_OK;
    if (status == CORNU_OK)
        status = cn_array_create(CORNU_FLOAT32, frame->shape, result, step->error);
    if (status == CORNU_OK) {
        (*result)->metadata = frame->metadata;
        expose(frame, dark, hologram, (*result)->data);
    }
    free(hologram);
    return status;
}
