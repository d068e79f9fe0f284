#include "speckle/meter.h"

#include "image/convert.h"
#include "speckle/warnings.h"

#include <math.h>

static int run_length(const cn_step *step)
{
    const cn_value *temporal = cn_step_value(step, "temporal");
    return temporal->known ? (int)temporal->number : 1;
}

cornu_status cn_meter_check(cn_step *step)
{
    const double window = cn_step_value(step, "window")->number;
    if (fmod(window, 2) == 0)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "window: %.0f is even, and has no centre; use an odd size such as %.0f",
                       window, window + 1);
    if (window == 1 && run_length(step) == 1)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "window: one pixel of one frame has no contrast; use 3 or more%s",
                       cn_step_value(step, "temporal")->known ? ", or a temporal run" : "");
    return CORNU_OK;
}

/* Less a dark frame, a saturated window is not flat but holds that frame's faint pattern, which
 * would read as enormous flow. So there the camera's full scale is masked unasked. */
static float masked_level(const cn_step *step, cornu_dtype dtype)
{
    const cn_value *given = cn_step_value(step, "saturation");
    if (given->known)
        return (float)given->number;
    if (!cn_step_has_input(step, CN_DARK_PORT) || (dtype != CORNU_UINT8 && dtype != CORNU_UINT16))
        return INFINITY;
    const double bits = fmin(step->metadata.bit_depth, 8.0 * (double)cn_dtype_size(dtype));
    return (float)exp2(bits) - 1;
}

cornu_status cn_meter_start(cn_meter *meter, cn_step *step)
{
    const cn_image_format format = cn_step_format(step, CN_FRAMES_PORT);
    const double window = cn_step_value(step, "window")->number;
    if (window > format.width || window > format.height)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "window: %.0fx%.0f is larger than the frame, which is %dx%d", window, window,
                       format.width, format.height);
    if (format.channels > 2)
        cn_step_warn(step, "the frames are in colour, and are turned to grey; it is better to pick "
                           "the laser's channel, such as red");
    meter->may_warn =
        step->device->info.kind == CN_CPU || !cn_step_input_is_on_device(step, CN_FRAMES_PORT);
    if (meter->may_warn && !cn_step_value(step, "saturation")->known)
        CN_TRY(cn_warn_of_clipping(step, CN_FRAMES_PORT));
    CN_TRY(cn_pattern_find(&meter->pattern, step, meter->may_warn));
    if (window > meter->pattern.used.width || window > meter->pattern.used.height)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "window: %.0fx%.0f is larger than one colour of the mosaic, which is %dx%d",
                       window, window, meter->pattern.used.width, meter->pattern.used.height);
    const cn_window_plan plan = {meter->pattern.used, (int)window, run_length(step),
                                 masked_level(step, format.dtype),
                                 cn_step_has_input(step, CN_DARK_PORT)};
    meter->windows = cn_windows_create(&step->arena, plan);
    meter->recipe =
        (cn_recipe){.result = CN_CONTRAST,
                    .lost_samples = cn_step_value(step, "divisor")->choice == 0,
                    .gain = (float)cn_step_value(step, "gain")->number,
                    .dark_variance = (float)cn_step_value(step, "dark_variance")->number,
                    .least_mean = (float)cn_step_value(step, "min_intensity")->number,
                    .inverse_beta = 1,
                    .flow_scale = 1};
    return cn_device_status(step->device, step->error);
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

cornu_status cn_load_dark(cn_step *step, const cn_pattern *pattern, cn_buffer *floats)
{
    const bool is_mosaic = pattern->kind == CN_COLOUR_MOSAIC;
    CN_TRY(cn_load_companion(step, CN_DARK_PORT, "dark", is_mosaic ? pattern->whole : floats));
    if (is_mosaic)
        cn_pattern_pick(pattern, floats);
    return CORNU_OK;
}

static cornu_status refresh_dark(cn_meter *meter, cn_step *step)
{
    if (!cn_step_has_input(step, CN_DARK_PORT) ||
        (meter->dark_is_loaded && !cn_step_input_is_new(step, CN_DARK_PORT)))
        return CORNU_OK;
    if (!meter->windows.plan.has_dark)
        return cn_fail(step->error, CORNU_ERROR_USAGE, "dark: it must come before the first frame");
    meter->dark_is_loaded = false;
    CN_TRY(cn_load_dark(step, &meter->pattern, meter->windows.dark));
    meter->dark_is_loaded = true;
    return CORNU_OK;
}

cornu_status cn_meter_run(cn_meter *meter, cn_step *step, int first, int frames, int result,
                          cn_buffer *results)
{
    cn_recipe recipe = meter->recipe;
    recipe.result = result;
    const cn_buffer *pixels = NULL;
    cn_device_stage(step->device, "contrast");
    CN_TRY(refresh_dark(meter, step));
    CN_TRY(cn_step_input_frames(step, CN_FRAMES_PORT, first, frames, &pixels));
    CN_TRY(cn_pattern_remove(&meter->pattern, &pixels, step->error));
    if (meter->pattern.kind != CN_COLOUR_MOSAIC)
        return cn_windows_run(&meter->windows, pixels, frames, recipe, results, step->error);
    const bool is_due = cn_windows_are_due(&meter->windows);
    CN_TRY(cn_windows_run(&meter->windows, pixels, frames, recipe, meter->pattern.results,
                          step->error));
    if (is_due)
        cn_pattern_enlarge(&meter->pattern, results);
    return CORNU_OK;
}
