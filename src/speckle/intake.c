#include "speckle/intake.h"

#include "image/convert.h"
#include "speckle/method.h"
#include "speckle/unlit.h"
#include "speckle/warnings.h"

/* Shares of a frame. Past the first it is of no use; past the others the user should know. */
#define MOST_LOST 0.75
#define NOTABLE_LOST 0.02
#define NOTABLE_CLIPPED 0.01

cornu_status cn_speckle_intake_start(cn_speckle_intake *intake, cn_step *step, bool repairs)
{
    const cn_image_format given = cn_step_format(step, CN_FRAMES_PORT);
    CN_TRY(cn_refuse_lossy(step));
    if (given.channels > 2)
        cn_step_warn(step, "the frames are in colour, and are turned to grey; it is better to pick "
                           "the laser's channel, such as red");
    intake->repairs = repairs;
    intake->may_read =
        step->device->info.kind == CN_CPU || !cn_step_input_is_on_device(step, CN_FRAMES_PORT);
    CN_TRY(cn_pattern_find(&intake->pattern, step, intake->may_read));
    intake->format = intake->pattern.used;
    const size_t bytes =
        (size_t)intake->format.width * (size_t)intake->format.height * sizeof(float);
    const bool is_integer = given.dtype == CORNU_UINT8 || given.dtype == CORNU_UINT16;
    if (intake->pattern.kind == CN_NO_PATTERN &&
        (given.channels > 1 || !(is_integer || given.dtype == CORNU_FLOAT32))) {
        intake->format = (cn_image_format){CORNU_FLOAT32, 1, given.height, given.width, 1};
        intake->converted = cn_arena_buffer(&step->arena, bytes);
    }
    const cn_value *saturation = cn_step_value(step, "saturation");
    cn_image_format screened = intake->format;
    screened.frames = repairs ? screened.frames : 0;
    cn_screen_start(&intake->screen, &step->arena, screened,
                    saturation->known ? saturation->number : 0);
    intake->repaired = cn_arena_buffer(&step->arena, bytes);
    return CORNU_OK;
}

static bool judge_clipping(cn_speckle_intake *intake, cn_step *step, int index,
                           cn_blemishes blemishes)
{
    const double percent = 100 * blemishes.clipped_share, frame = step->metadata.frame + index;
    if (blemishes.lost_share > MOST_LOST && cn_step_format(step, CN_FRAMES_PORT).frames == 1) {
        cn_step_reject(step, "it is overexposed: %.0f%% of it is clipped at %.0f", percent,
                       blemishes.peak);
        return true;
    }
    if (blemishes.lost_share > MOST_LOST) {
        cn_step_warn(step,
                     "frame %.0f is overexposed, and gives NaN: %.0f%% of it is clipped at %.0f",
                     frame, percent, blemishes.peak);
    } else if (!intake->has_warned &&
               (blemishes.lost_share > NOTABLE_LOST || blemishes.clipped_share > NOTABLE_CLIPPED)) {
        cn_step_warn(
            step,
            "saturation: %.1f%% of frame %.0f is clipped at %.0f; in every frame, clipped "
            "speckles are restored and overexposed areas are NaN, but less light is better",
            percent, frame, blemishes.peak);
        intake->has_warned = true;
    }
    return false;
}

cornu_status cn_speckle_intake_take(cn_speckle_intake *intake, cn_step *step, int first, int frames,
                                    bool *is_rejected)
{
    *is_rejected = false;
    CN_TRY(cn_refuse_lossy(step));
    CN_TRY(cn_step_input_frames(step, CN_FRAMES_PORT, first, frames, &intake->pixels));
    CN_TRY(cn_pattern_remove(&intake->pattern, &intake->pixels, step->error));
    if (intake->converted) {
        cn_image_format given = intake->pattern.given;
        given.frames = 1;
        CN_TRY(cn_convert_to_float(step->device, intake->pixels, given, intake->converted,
                                   step->error));
        intake->pixels = intake->converted;
    }
    if (!intake->repairs)
        return intake->may_read && !intake->has_warned
                   ? cn_warn_of_clipping(step, first, frames, &intake->has_warned)
                   : CORNU_OK;
    CN_TRY(cn_screen_run(&intake->screen, intake->pixels, frames, step->error));
    for (int i = 0; i < frames; i++)
        *is_rejected =
            judge_clipping(intake, step, first + i, cn_screen_blemishes(&intake->screen, i));
    return CORNU_OK;
}

const cn_buffer *cn_speckle_intake_floats(const cn_speckle_intake *intake, int frame)
{
    if (intake->format.dtype == CORNU_FLOAT32 &&
        !cn_screen_blemishes(&intake->screen, frame).needs_repair)
        return intake->pixels;
    cn_screen_repair(&intake->screen, intake->pixels, frame, intake->repaired);
    return intake->repaired;
}

cornu_status cn_load_companion(cn_step *step, int port, const char *name, cn_buffer *floats)
{
    const cn_image_format frame = cn_step_format(step, CN_FRAMES_PORT);
    const cn_image_format given = cn_step_format(step, port);
    const bool is_level = port == CN_DARK_PORT && cn_is_level(given);
    if (!is_level && (given.width != frame.width || given.height != frame.height))
        return cn_fail(step->error, CORNU_ERROR_DATA, "%s: it is %dx%d, but the frames are %dx%d",
                       name, given.width, given.height, frame.width, frame.height);
    if (given.frames != 1)
        return cn_fail(step->error, CORNU_ERROR_DATA, "%s: it has %d frames; give one image", name,
                       given.frames);
    const cn_buffer *pixels = NULL;
    CN_TRY(cn_step_input(step, port, &pixels));
    CN_TRY(cn_convert_to_float(step->device, pixels, given, floats, step->error));
    if (is_level)
        cn_spread_level(step->device, frame, floats);
    return CORNU_OK;
}

cornu_status cn_load_dark(cn_step *step, cn_speckle_intake *intake, cn_buffer *floats)
{
    const cn_pattern *pattern = &intake->pattern;
    const bool is_mosaic = pattern->kind == CN_COLOUR_MOSAIC;
    CN_TRY(cn_load_companion(step, CN_DARK_PORT, "dark", is_mosaic ? pattern->whole : floats));
    if (is_mosaic)
        cn_pattern_pick(pattern, floats);
    double level = 0;
    if (intake->repairs)
        CN_TRY(cn_level_of_input(step, CN_DARK_PORT, 0, &level));
    intake->screen.tiling.black = (float)level;
    return CORNU_OK;
}
