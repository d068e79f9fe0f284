#include "speckle/unlit.h"

#include "image/exposure.h"
#include "io/samples.h"
#include "speckle/meter.h"

#include <math.h>

/* Few, as every frame pays for them. They give the mean of still speckle within 6%. */
enum { SAMPLES = 256 };

/* Of the recording's light. */
static const double DIM = 1.0 / 3;

/* Five standard errors of the correlation between neighbours, which only noise leaves at 0. */
static const double LEAST_GRAIN = 0.1;

/* Steps of the golden ratio fall on no row, column or colour more than on another. */
static double level_of(cornu_dtype dtype, const void *pixels, size_t count)
{
    double sum = 0, numbers = 0, place = 0;
    for (int i = 0; i < SAMPLES; i++) {
        place += 0.6180339887498949;
        place -= floor(place);
        const double value = cn_sample_value(dtype, pixels, (size_t)(place * (double)count));
        sum += isfinite(value) ? value : 0;
        numbers += isfinite(value) ? 1 : 0;
    }
    return sum / numbers;
}

static cornu_status level_at(cn_step *step, int port, const void **pixels, double *level)
{
    const cn_image_format format = cn_step_format(step, port);
    CN_TRY(cn_step_input_host(step, port, pixels));
    const size_t count = (size_t)format.width * (size_t)format.height * (size_t)format.channels;
    *level = format.dtype == CORNU_COMPLEX64 ? NAN : level_of(format.dtype, *pixels, count);
    return CORNU_OK;
}

/* The brightest may be a flash, unless it is the first: then the laser went off early. */
static cornu_status find_usual(void *usual, const cornu_array *const *frames, size_t count,
                               cn_error *error)
{
    (void)error;
    double brightest = -INFINITY, second = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        const size_t samples = cn_array_frame_bytes(frames[i]) / cn_dtype_size(frames[i]->dtype);
        const double level = level_of(frames[i]->dtype, frames[i]->data, samples);
        second = fmax(second, i == 0 ? level : fmin(brightest, level));
        brightest = fmax(brightest, level);
    }
    *(double *)usual = second;
    return CORNU_OK;
}

static cornu_status has_grain(cn_step *step, const void *pixels, bool *found)
{
    const cn_image_format format = cn_step_format(step, CN_FRAMES_PORT);
    const cornu_array frame = {.dtype = format.dtype,
                               .shape = {1, (size_t)format.height, (size_t)format.width, 1},
                               .data = (void *)pixels};
    cn_exposure exposure = {0};
    if (format.channels == 1)
        CN_TRY(cn_exposure_of(&frame, &exposure, step->error));
    *found = exposure.correlation > LEAST_GRAIN;
    return CORNU_OK;
}

cornu_status cn_reject_if_unlit(cn_light_watch *watch, cn_step *step, bool *is_unlit)
{
    *is_unlit = false;
    const cn_image_format format = cn_step_format(step, CN_FRAMES_PORT);
    if (format.frames != 1 || format.dtype == CORNU_COMPLEX64)
        return CORNU_OK;
    const void *pixels = NULL, *dark = NULL;
    double level = 0;
    CN_TRY(level_at(step, CN_FRAMES_PORT, &pixels, &level));
    const bool has_dark = cn_step_has_input(step, CN_DARK_PORT);
    if (has_dark && (!watch->is_started || cn_step_input_is_new(step, CN_DARK_PORT)))
        CN_TRY(level_at(step, CN_DARK_PORT, &dark, &watch->dark));
    if (!watch->is_started) {
        watch->usual = level;
        if (cn_step_has_recording(step))
            CN_TRY(cn_step_survey(step, CN_SURVEYED_FRAMES, find_usual, &watch->usual));
        watch->is_started = true;
    }
    const double light = level - watch->dark, usual = watch->usual - watch->dark;
    if (!(usual > 0 && light < DIM * usual))
        return CORNU_OK;
    bool is_speckle = false;
    CN_TRY(has_grain(step, pixels, &is_speckle));
    *is_unlit = !is_speckle;
    if (*is_unlit)
        cn_step_reject(step, "it is unlit: its mean%s is about %.3g, against the recording's %.3g",
                       has_dark ? ", less the dark frame," : "", light, usual);
    return CORNU_OK;
}
