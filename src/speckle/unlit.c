#include "speckle/unlit.h"

#include "image/exposure.h"
#include "io/samples.h"
#include "speckle/method.h"

#include <math.h>

/* Few, as every frame pays for them. They give the mean of still speckle within 6%. */
enum { SAMPLES = 256 };

/* Of the recording's light. */
static const double DIM = 1.0 / 3;

/* Of the pixels, at the frame's greatest value. */
static const double OVEREXPOSED = 0.1;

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

static cornu_status frame_at(cn_step *step, int port, int index, cornu_array *frame)
{
    const cn_image_format format = cn_step_format(step, port);
    const void *pixels = NULL;
    CN_TRY(cn_step_input_host(step, port, &pixels));
    *frame = (cornu_array){
        .dtype = format.dtype,
        .shape = {1, (size_t)format.height, (size_t)format.width, (size_t)format.channels}};
    frame->data = (char *)pixels + (size_t)index * cn_array_frame_bytes(frame);
    return CORNU_OK;
}

cornu_status cn_level_of_input(cn_step *step, int port, int index, double *level)
{
    cornu_array frame;
    CN_TRY(frame_at(step, port, index, &frame));
    const size_t count = cn_array_frame_bytes(&frame) / cn_dtype_size(frame.dtype);
    *level = frame.dtype == CORNU_COMPLEX64 ? NAN : level_of(frame.dtype, frame.data, count);
    return CORNU_OK;
}

/* The brightest may be a flash, unless it is the first: then the laser went off early. Overexposed
 * frames are no measure for the others. */
static cornu_status find_usual(void *usual, const cornu_array *const *frames, size_t count,
                               cn_error *error)
{
    double brightest = -INFINITY, second = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        cn_exposure exposure = {0};
        if (frames[i]->shape[CORNU_CHANNELS] == 1)
            CN_TRY(cn_exposure_of(frames[i], &exposure, error));
        if (exposure.top_share > OVEREXPOSED)
            continue;
        const size_t samples = cn_array_frame_bytes(frames[i]) / cn_dtype_size(frames[i]->dtype);
        const double level = level_of(frames[i]->dtype, frames[i]->data, samples);
        second = fmax(second, isinf(brightest) ? level : fmin(brightest, level));
        brightest = fmax(brightest, level);
    }
    *(double *)usual = second;
    return CORNU_OK;
}

cornu_status cn_is_unlit(cn_light_watch *watch, cn_step *step, int index, bool *is_unlit)
{
    *is_unlit = false;
    const cn_image_format format = cn_step_format(step, CN_FRAMES_PORT);
    if (format.dtype == CORNU_COMPLEX64)
        return CORNU_OK;
    double level = 0;
    CN_TRY(cn_level_of_input(step, CN_FRAMES_PORT, index, &level));
    if (cn_step_has_input(step, CN_DARK_PORT) &&
        (!watch->is_started || cn_step_input_is_new(step, CN_DARK_PORT)))
        CN_TRY(cn_level_of_input(step, CN_DARK_PORT, 0, &watch->dark));
    if (!watch->is_started) {
        CN_TRY(cn_step_survey(step, CN_SURVEYED_FRAMES, find_usual, &watch->usual));
        watch->is_started = true;
    }
    const double usual = watch->usual - watch->dark;
    if (!(usual > 0 && level - watch->dark < DIM * usual))
        return CORNU_OK;
    cornu_array frame;
    cn_exposure exposure = {0};
    CN_TRY(frame_at(step, CN_FRAMES_PORT, index, &frame));
    if (format.channels == 1)
        CN_TRY(cn_exposure_of(&frame, &exposure, step->error));
    *is_unlit = !(exposure.correlation > LEAST_GRAIN);
    return CORNU_OK;
}

cornu_status cn_skip_unlit(const cn_light_watch *watch, cn_step *step, int index)
{
    double level = 0;
    CN_TRY(cn_level_of_input(step, CN_FRAMES_PORT, index, &level));
    cn_error cause;
    cn_error_set(&cause, "it is unlit: its mean%s is about %.3g, against the recording's %.3g",
                 watch->dark != 0 ? ", less the dark frame," : "", level - watch->dark,
                 watch->usual - watch->dark);
    if (cn_step_format(step, CN_FRAMES_PORT).frames == 1)
        cn_step_reject(step, "%s", cause.message);
    else
        cn_step_warn(step, "frame %.0f skipped: %s", step->metadata.frame + index, cause.message);
    return CORNU_OK;
}
