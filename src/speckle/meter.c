#include "speckle/meter.h"

#include "image/convert.h"
#include "speckle/moments.cl.h"
#include "speckle/results.h"

#include <math.h>
#include <string.h>

/* The windows' own K^2, with the divisor N and all its noise, for the moments to correct. */
static const cn_recipe raw_square = {CN_CONTRAST_SQUARED};

static void fill_floats(cn_device *device, cn_buffer *floats, float value, size_t bytes)
{
    uint32_t word;
    memcpy(&word, &value, sizeof word);
    cn_buffer_fill(device, floats, word, bytes);
}

static bool measures_static(const cn_meter *meter)
{
    return meter->method.static_share < 0;
}

static cornu_status start_moments(cn_meter *meter, cn_step *step, int width, int height)
{
    const cn_method *method = &meter->method;
    cn_moments_plan plan = {width, height, method->window / 2, (float)method->run};
    if (method->from_contrast) {
        plan.lost_samples = method->recipe.lost_samples;
    } else {
        plan.offset = (float)method->calibration.dark_level;
        plan.least_mean = method->recipe.least_mean;
        plan.gain = method->recipe.gain;
        plan.dark_variance = method->recipe.dark_variance;
        plan.fixed_variance = (float)method->calibration.dark_pattern_variance;
    }
    return cn_moments_start(&meter->moments, &step->arena, plan, &method->calibration, step->error);
}

static cornu_status start_on_contrast(cn_meter *meter, cn_step *step)
{
    meter->map = cn_arena_buffer(&step->arena, cn_meter_map_bytes(meter));
    if (meter->method.averaged != CN_MOMENTS)
        return CORNU_OK;
    meter->ones = cn_arena_buffer(&step->arena, cn_meter_map_bytes(meter));
    fill_floats(step->device, meter->ones, 1, cn_meter_map_bytes(meter));
    return start_moments(meter, step, meter->width, meter->height);
}

static cornu_status start_on_frames(cn_meter *meter, cn_step *step)
{
    const cn_method *method = &meter->method;
    const int window = method->window;
    if (window > meter->width || window > meter->height)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "window: %dx%d is larger than the frame, which is %dx%d", window, window,
                       meter->width, meter->height);
    CN_TRY(cn_speckle_intake_start(&meter->intake, step, method->repairs));
    const cn_image_format format = meter->intake.format;
    if (window > format.width || window > format.height)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "window: %dx%d is larger than one colour of the mosaic, which is %dx%d",
                       window, window, format.width, format.height);
    const bool gives_moments = method->averaged == CN_MOMENTS;
    const float level = (float)method->calibration.dark_level;
    /* Moments take a level off the windows' means, which leaves integers their exact sums. */
    const bool subtracts_level = level != 0 && !gives_moments;
    const cn_window_plan plan = {format,
                                 window,
                                 method->run,
                                 .has_dark =
                                     cn_step_has_input(step, CN_DARK_PORT) || subtracts_level,
                                 .takes_floats = method->repairs || measures_static(meter),
                                 .gives_means = gives_moments};
    const size_t bytes = (size_t)format.width * (size_t)format.height * sizeof(float);
    meter->windows = cn_windows_create(&step->arena, plan);
    meter->intake.screen.tiling.black = level;
    meter->intake.screen.tiling.least_light = method->recipe.least_mean;
    meter->intake.screen.tiling.is_for_runs = method->run > 1;
    CN_TRY(cn_flicker_start(&meter->flicker, &meter->intake.screen, method->run, step->error));
    if (subtracts_level)
        fill_floats(step->device, meter->windows.dark, level, bytes);
    if (meter->windows.takes_batches)
        meter->most_frames =
            meter->intake.screen.capacity > 0 ? meter->intake.screen.capacity : CN_EXACT_MAX_FRAMES;
    if (gives_moments || method->repairs)
        meter->map = cn_arena_buffer(&step->arena, bytes);
    if (measures_static(meter)) {
        meter->earlier_frame = cn_arena_buffer(&step->arena, bytes);
        meter->earlier_planes = cn_arena_buffer(&step->arena, 2 * bytes);
        meter->blended_planes = cn_arena_buffer(&step->arena, 2 * bytes);
    }
    return gives_moments ? start_moments(meter, step, format.width, format.height) : CORNU_OK;
}

cornu_status cn_meter_start(cn_meter *meter, cn_step *step)
{
    const cn_image_format format = cn_step_format(step, CN_FRAMES_PORT);
    CN_TRY(cn_method_start(step, &meter->method));
    meter->width = format.width;
    meter->height = format.height;
    meter->planes = meter->method.averaged != CN_MOMENTS ? 1
                    : measures_static(meter)             ? CN_MOST_PLANES
                                                         : CN_STATIC_PLANE;
    meter->most_frames = 1;
    meter->may_warn =
        step->device->info.kind == CN_CPU || !cn_step_input_is_on_device(step, CN_FRAMES_PORT);
    CN_TRY(meter->method.from_contrast ? start_on_contrast(meter, step)
                                       : start_on_frames(meter, step));
    return cn_device_status(step->device, step->error);
}

void cn_meter_release(cn_meter *meter)
{
    cn_flicker_release(&meter->flicker);
}

static double known_or_zero(double value)
{
    return isnan(value) ? 0 : value;
}

/* A dark frame takes the sensor's pattern out and puts its own noise in. That counts where the
 * frames' noise is corrected. A mere level leaves the pattern. */
static void account_for_dark(cn_meter *meter, const cn_step *step)
{
    const cn_frame_metadata dark = cn_step_metadata(step, CN_DARK_PORT);
    cn_moments_plan *plan = &meter->moments.plan;
    plan->offset = (float)known_or_zero(dark.median_offset);
    if (!cn_is_level(cn_step_format(step, CN_DARK_PORT)))
        plan->fixed_variance =
            plan->dark_variance > 0 ? (float)known_or_zero(dark.median_variance) : 0;
}

static cornu_status refresh_dark(cn_meter *meter, cn_step *step)
{
    if (!cn_step_has_input(step, CN_DARK_PORT) ||
        (meter->dark_is_loaded && !cn_step_input_is_new(step, CN_DARK_PORT)))
        return CORNU_OK;
    if (!meter->windows.plan.has_dark)
        return cn_fail(step->error, CORNU_ERROR_USAGE, "dark: it must come before the first frame");
    meter->dark_is_loaded = false;
    CN_TRY(cn_load_dark(step, &meter->intake, meter->windows.dark));
    account_for_dark(meter, step);
    meter->dark_is_loaded = true;
    return CORNU_OK;
}

static cornu_status take_in(cn_meter *meter, cn_step *step, int first, int frames,
                            bool *is_rejected)
{
    cn_device_stage(step->device, "screen");
    CN_TRY(refresh_dark(meter, step));
    return cn_speckle_intake_take(&meter->intake, step, first, frames, is_rejected);
}

cornu_status cn_meter_admit(cn_meter *meter, cn_step *step, bool *is_rejected)
{
    meter->is_admitted = *is_rejected = false;
    if (meter->method.from_contrast || cn_step_format(step, CN_FRAMES_PORT).frames != 1)
        return CORNU_OK;
    CN_TRY(take_in(meter, step, 0, 1, is_rejected));
    meter->is_admitted = !*is_rejected;
    return CORNU_OK;
}

bool cn_meter_is_due(const cn_meter *meter)
{
    return meter->frames_seen + 1 >= (size_t)cn_method_span(&meter->method);
}

static bool needs_floats(const cn_meter *meter, int frame)
{
    return meter->intake.format.dtype == CORNU_FLOAT32 ||
           cn_screen_blemishes(&meter->intake.screen, frame).needs_repair;
}

/* A batch goes through exact sums whole, and the frames that need repair once more. */
static cornu_status run_windows(cn_meter *meter, cn_step *step, int frames, cn_recipe recipe,
                                cn_buffer *maps)
{
    const cn_speckle_intake *intake = &meter->intake;
    if (frames == 1 && needs_floats(meter, 0)) {
        cn_windows_run_floats(&meter->windows, cn_speckle_intake_floats(intake, 0), recipe, maps);
        return CORNU_OK;
    }
    CN_TRY(cn_windows_run(&meter->windows, intake->pixels, frames, recipe, maps, step->error));
    const size_t bytes = cn_meter_map_bytes(meter);
    for (int i = 0; i < frames; i++)
        if (needs_floats(meter, i)) {
            cn_windows_run_floats(&meter->windows, cn_speckle_intake_floats(intake, i), recipe,
                                  meter->map);
            cn_buffer_copy(step->device, maps, i * bytes, meter->map, 0, bytes);
        }
    return CORNU_OK;
}

/* What stays from one frame to the next is the speckle of static scatterers (Zakharov et al.). */
static void add_static_plane(cn_meter *meter, cn_device *device, cn_buffer *planes)
{
    const int width = meter->intake.format.width, height = meter->intake.format.height;
    const size_t bytes = (size_t)width * (size_t)height * sizeof(float);
    const cn_buffer *frame = cn_speckle_intake_floats(&meter->intake, 0);
    if (meter->frames_seen == 0) {
        cn_buffer_copy(device, meter->earlier_planes, 0, planes, 0, 2 * bytes);
    } else {
        cn_launch_blend_frames(device, (cn_grid){width, height}, frame, width,
                               meter->earlier_frame);
        cn_windows_run_floats(&meter->windows, meter->earlier_frame, raw_square, meter->map);
        cn_moments_of(&meter->moments, meter->map, meter->windows.window_means, 2,
                      meter->blended_planes);
        cn_launch_share_moments(device, (cn_grid){width, height}, width, height,
                                meter->blended_planes, meter->earlier_planes, planes);
    }
    cn_buffer_copy(device, meter->earlier_frame, 0, frame, 0, bytes);
}

static cornu_status run_less_flicker(cn_meter *meter, cn_step *step, cn_recipe recipe,
                                     float flicker, cn_buffer *map)
{
    const int width = meter->intake.format.width, height = meter->intake.format.height;
    const float samples =
        (float)meter->method.window * (float)meter->method.window * (float)meter->method.run;
    cn_recipe square = recipe;
    square.result = CN_CONTRAST_SQUARED;
    CN_TRY(run_windows(meter, step, 1, square, map));
    cn_launch_discount_flicker(step->device, (cn_grid){width, height}, flicker,
                               samples / (samples - recipe.lost_samples), width, map);
    cn_apply_recipe(step->device, recipe, width, height, map);
    return CORNU_OK;
}

static cornu_status measure_frames(cn_meter *meter, cn_step *step, int first, int frames,
                                   cn_recipe recipe, cn_buffer *maps)
{
    float flicker = 0;
    CN_TRY(cn_flicker_follow(&meter->flicker, &meter->intake.screen, step, first, &flicker));
    if (recipe.result != CN_MOMENTS)
        return flicker == 0 ? run_windows(meter, step, frames, recipe, maps)
                            : run_less_flicker(meter, step, recipe, flicker, maps);
    meter->moments.plan.flicker = flicker;
    const bool has_windows = cn_windows_are_due(&meter->windows);
    CN_TRY(run_windows(meter, step, 1, raw_square, meter->map));
    if (has_windows)
        cn_moments_of(&meter->moments, meter->map, meter->windows.window_means, 1, maps);
    if (measures_static(meter))
        add_static_plane(meter, step->device, maps);
    return CORNU_OK;
}

static cornu_status take_contrast(cn_meter *meter, cn_step *step, int first, cn_recipe recipe,
                                  cn_buffer *maps)
{
    cn_image_format format = cn_step_format(step, CN_FRAMES_PORT);
    const cn_buffer *pixels = NULL;
    format.frames = 1;
    CN_TRY(cn_step_input_frames(step, CN_FRAMES_PORT, first, 1, &pixels));
    if (recipe.result != CN_MOMENTS) {
        CN_TRY(cn_convert_to_float(step->device, pixels, format, meter->map, step->error));
        cn_square_map(step->device, meter->map, meter->width, meter->height, maps);
        cn_apply_recipe(step->device, recipe, meter->width, meter->height, maps);
        return CORNU_OK;
    }
    CN_TRY(cn_convert_to_float(step->device, pixels, format, maps, step->error));
    cn_square_map(step->device, maps, meter->width, meter->height, meter->map);
    cn_moments_of(&meter->moments, meter->map, meter->ones, 1, maps);
    return CORNU_OK;
}

cornu_status cn_meter_run(cn_meter *meter, cn_step *step, int first, int frames, int result,
                          cn_buffer *maps)
{
    cn_recipe recipe = meter->method.recipe;
    recipe.result = result;
    if (meter->method.from_contrast)
        return take_contrast(meter, step, first, recipe, maps);
    if (!meter->is_admitted)
        CN_TRY(take_in(meter, step, first, frames, &(bool){false}));
    meter->is_admitted = false;
    cn_device_stage(step->device, "contrast");
    const cn_pattern *pattern = &meter->intake.pattern;
    const bool is_mosaic = pattern->kind == CN_COLOUR_MOSAIC;
    CN_TRY(measure_frames(meter, step, first, frames, recipe, is_mosaic ? pattern->results : maps));
    if (is_mosaic && cn_meter_is_due(meter))
        cn_pattern_enlarge(pattern, meter->planes, maps);
    meter->frames_seen += (size_t)frames;
    return CORNU_OK;
}

void cn_meter_finish(const cn_meter *meter, cn_device *device, const cn_buffer *averaged,
                     cn_buffer *map)
{
    const cn_method *method = &meter->method;
    if (method->averaged == CN_MOMENTS) {
        cn_moments_to_map(device, method->recipe, method->static_share, method->unweighted,
                          meter->width, meter->height, averaged, map);
    } else if (method->averaged == method->recipe.result) {
        cn_buffer_copy(device, map, 0, averaged, 0, cn_meter_map_bytes(meter));
    } else {
        cn_square_map(device, averaged, meter->width, meter->height, map);
        cn_apply_recipe(device, method->recipe, meter->width, meter->height, map);
    }
}
