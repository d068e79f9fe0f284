#include "speckle/method.h"

#include "speckle/origins.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* The choices of the parameter `averaged`, in order. */
enum { MEAN_OF_MOMENTS, MEAN_OF_CONTRAST, MEAN_OF_FLOW };
static const char *const averaged_names[] = {"moments", "contrast", "flow"};

/* In deviations of the dark noise. A window with less light than this shows mainly that noise. */
#define LEAST_LIGHT 3

static double number_or(const cn_step *step, const char *name, double otherwise)
{
    const cn_value *value = cn_step_value(step, name);
    return value->known ? value->number : otherwise;
}

static bool has_file(const cn_step *step)
{
    return cn_step_value(step, "calibration")->known;
}

static cornu_status check_window(const cn_step *step, const cn_method *method)
{
    if (method->window % 2 == 0)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "window: %d is even, and has no centre; use an odd size such as %d",
                       method->window, method->window + 1);
    if (method->window == 1 && method->run == 1)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "window: one pixel of one frame has no contrast; use 3 or more%s",
                       cn_step_value(step, "temporal")->known ? ", or a temporal run" : "");
    return CORNU_OK;
}

static cornu_status read_calibration(const cn_step *step, cn_method *method)
{
    cn_speckle_calibration *calibration = &method->calibration;
    method->is_calibrated = has_file(step) || cn_step_value(step, "beta")->known;
    calibration->beta = number_or(step, "beta", 1);
    if (has_file(step) && cn_step_value(step, "beta")->known)
        return cn_fail(step->error, CORNU_ERROR_USAGE, "beta: give it or a calibration, not both");
    if (has_file(step))
        CN_TRY(cn_speckle_calibration_parse(cn_step_value(step, "calibration")->text, calibration,
                                            step->error));
    calibration->gain = number_or(step, "gain", calibration->gain);
    calibration->dark_variance = number_or(step, "dark_variance", calibration->dark_variance);
    if (number_or(step, "per_second", 0) != 0 && !method->is_calibrated)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "per_second: without beta, flow is only an index and has no unit; give a "
                       "calibration from `cornu speckle calibrate`, or beta");
    return CORNU_OK;
}

static cornu_status choose_averaged(const cn_step *step, cn_method *method)
{
    const cn_value *given = cn_step_value(step, "averaged"), *model = cn_step_value(step, "model");
    const bool is_mesi = cn_step_value(step, "exposures")->known;
    const bool has_usual_divisor = cn_step_value(step, "divisor")->choice == 0;
    const bool suits_moments =
        is_mesi || (model->known && method->is_calibrated && (has_usual_divisor || has_file(step)));
    const int choice = given->known    ? given->choice
                       : suits_moments ? MEAN_OF_MOMENTS
                                       : MEAN_OF_CONTRAST;
    if (model->known && has_file(step) && choice == MEAN_OF_CONTRAST)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "averaged: a calibration corrects moments, and not means of contrast");
    method->means_flow = model->known && choice == MEAN_OF_FLOW;
    const bool takes_moments = choice == MEAN_OF_MOMENTS || (method->means_flow && has_file(step));
    method->recipe.result = is_mesi        ? CN_CONTRAST_SQUARED
                            : model->known ? model->choice
                                           : CN_CONTRAST;
    method->averaged = takes_moments                ? CN_MOMENTS
                       : choice == MEAN_OF_CONTRAST ? CN_CONTRAST
                                                    : method->recipe.result;
    return CORNU_OK;
}

static cornu_status read_static_share(const cn_step *step, cn_method *method)
{
    static const cornu_field share = {
        .name = "static_share", .type = CN_REAL, .minimum = "0", .maximum = "0.99"};
    const char *text = cn_step_value(step, "static_share")->text;
    cn_value value = {.number = CN_MEASURED_SHARE};
    if (!text)
        return CORNU_OK;
    if (strcasecmp(text, "auto") != 0 && cn_value_parse(&share, text, &value, step->error))
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "static_share: '%s' is neither auto nor a share from 0 to 0.99", text);
    method->static_share = (float)value.number;
    return CORNU_OK;
}

static cornu_status check_static_share(const cn_step *step, const cn_method *method)
{
    const char *obstacle =
        method->static_share == 0                   ? NULL
        : !method->is_calibrated                    ? "it needs a calibration, or beta"
        : method->averaged != CN_MOMENTS            ? "it needs the means of moments"
        : method->recipe.result != CN_BANDYOPADHYAY ? "it needs the model bandyopadhyay"
        : method->run > 1 ? "a temporal run does not see static speckle; use spatial contrast"
        : method->from_contrast && method->static_share < 0 ? "auto needs the raw frames"
                                                            : NULL;
    return obstacle ? cn_fail(step->error, CORNU_ERROR_USAGE, "static_share: %s", obstacle)
                    : CORNU_OK;
}

cornu_status cn_method_read(const cn_step *step, cn_method *method)
{
    *method = (cn_method){.window = (int)fmin(number_or(step, "window", 0), INT32_MAX),
                          .run = (int)number_or(step, "temporal", 1),
                          .from_contrast = number_or(step, "from_contrast", 0) != 0,
                          .repairs = number_or(step, "repair", 0) != 0};
    CN_TRY(check_window(step, method));
    CN_TRY(read_calibration(step, method));
    const cn_speckle_calibration *calibration = &method->calibration;
    const double least_light = has_file(step) ? LEAST_LIGHT * sqrt(calibration->dark_variance) : 0;
    method->recipe = (cn_recipe){.lost_samples = cn_step_value(step, "divisor")->choice == 0,
                                 .gain = (float)calibration->gain,
                                 .dark_variance = (float)calibration->dark_variance,
                                 .least_mean = (float)number_or(step, "min_intensity", least_light),
                                 .inverse_beta = (float)(1 / calibration->beta),
                                 .flow_scale = 1};
    CN_TRY(choose_averaged(step, method));
    CN_TRY(read_static_share(step, method));
    return check_static_share(step, method);
}

static void resolve_number(cn_step *step, const char *name, double number)
{
    cn_step_resolve(step, name, (cn_value){.parts = 1, .number = number});
}

/* A pixel adds the skew of the speckles that it spans, and samples that overlap take some away. The
 * factors for windows are fitted to simulated speckles of 1 to 3 pixels, at 5x5 to 11x11. */
static cn_unweighted unweighted_of(const cn_method *method)
{
    const double common = cn_common_share(&method->calibration, method->window);
    const double spanned = 1 - fmin(method->calibration.beta, 1);
    const double skew =
        method->window == 1 ? 1 + 0.5 * spanned : 1 + 0.15 * spanned - 0.44 * common;
    return (cn_unweighted){(float)(common / method->run), (float)skew};
}

/* Maps of K have lost the intensities that the camera's corrections need. */
static cornu_status adopt_contrast_maps(cn_step *step, cn_method *method)
{
    const cn_origin_file maps = cn_origin_file_of(step, CN_FRAMES_PORT, "speckle.contrast");
    method->from_contrast |= maps.parameters != NULL;
    if (!method->from_contrast)
        return CORNU_OK;
    if (method->recipe.result >= CN_CONTRAST)
        return cn_fail(step->error, CORNU_ERROR_DATA,
                       "frames: they are maps of contrast, and this needs the raw frames");
    if (cn_step_has_input(step, CN_DARK_PORT) || number_or(step, "gain", 0) > 0 ||
        number_or(step, "dark_variance", 0) > 0 || number_or(step, "min_intensity", 0) > 0 ||
        cn_step_value(step, "saturation")->known)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "from_contrast: maps have no intensities; give dark, gain, dark_variance, "
                       "saturation and min_intensity to `cornu speckle contrast`");
    if (cn_step_format(step, CN_FRAMES_PORT).dtype < CORNU_FLOAT32)
        return cn_fail(
            step->error, CORNU_ERROR_DATA,
            "from_contrast: the maps hold whole numbers, not K; save them as .tif or .npy");
    if (maps.parameters) {
        method->window = (int)fmin(fmax(cn_origin_number(maps, "window", method->window), 1), 1e6);
        method->run = (int)fmin(fmax(cn_origin_number(maps, "temporal", method->run), 1), 1e6);
        method->recipe.lost_samples = strcmp(cn_origin_text(maps, "divisor", "n-1"), "n") != 0;
        CN_TRY(check_window(step, method));
    }
    cn_speckle_calibration *calibration = &method->calibration;
    if ((calibration->gain > 0 || calibration->dark_level != 0) &&
        !(cn_origin_number(maps, "gain", 0) > 0) && !cn_origin_has(maps, "calibration"))
        cn_step_warn(step,
                     "calibration: the camera's noise and dark level stay in maps of contrast, "
                     "unless `cornu speckle contrast` was given the calibration too");
    if (method->is_calibrated && strcmp(cn_origin_text(maps, "average", "1"), "1") != 0)
        cn_step_warn(step,
                     "from_contrast: the maps are means of K, which are too low where a window "
                     "holds few speckles; save single maps, and average here");
    calibration->gain = cn_origin_number(maps, "gain", 0);
    calibration->dark_variance = cn_origin_number(maps, "dark_variance", 0);
    method->repairs = false;
    method->unweighted = unweighted_of(method);
    cn_step_resolve(step, "from_contrast", (cn_value){.text = "true"});
    cn_step_resolve(step, "divisor", (cn_value){.text = method->recipe.lost_samples ? "n-1" : "n"});
    resolve_number(step, "window", method->window);
    resolve_number(step, "temporal", method->run);
    return check_static_share(step, method);
}

cornu_status cn_method_start(cn_step *step, cn_method *method)
{
    CN_TRY(cn_method_read(step, method));
    CN_TRY(adopt_contrast_maps(step, method));
    /* Less a dark frame, a saturated window is not flat but holds that frame's faint pattern. */
    if (method->recipe.result == CN_CONTRAST)
        method->repairs |= cn_step_value(step, "saturation")->known || has_file(step) ||
                           cn_step_has_input(step, CN_DARK_PORT);
    cn_step_resolve(step, "repair", (cn_value){.text = method->repairs ? "true" : "false"});
    resolve_number(step, "gain", method->calibration.gain);
    resolve_number(step, "dark_variance", method->calibration.dark_variance);
    resolve_number(step, "min_intensity", method->recipe.least_mean);
    if (method->is_calibrated)
        resolve_number(step, "beta", method->calibration.beta);
    else if (method->recipe.result < CN_CONTRAST)
        cn_step_resolve(step, "beta", (cn_value){.text = CN_UNCALIBRATED});
    const int choice = method->means_flow               ? MEAN_OF_FLOW
                       : method->averaged == CN_MOMENTS ? MEAN_OF_MOMENTS
                                                        : MEAN_OF_CONTRAST;
    cn_step_resolve(step, "averaged", (cn_value){.text = averaged_names[choice]});
    return CORNU_OK;
}

int cn_method_span(const cn_method *method)
{
    return method->from_contrast ? 1 : method->static_share < 0 ? 2 : method->run;
}

cornu_status cn_refuse_lossy(const cn_step *step)
{
    if (!(step->metadata.is_lossy > 0) || number_or(step, "allow_lossy", 0) != 0)
        return CORNU_OK;
    return cn_fail(step->error, CORNU_ERROR_USAGE,
                   "allow_lossy: the frames went through lossy compression, which smooths speckle "
                   "and raises flow by tens of percent; record without loss, or give this flag");
}

cn_assumption cn_former_beta(const cn_step *step)
{
    if (number_or(step, "per_second", 0) == 0 || has_file(step) ||
        cn_step_value(step, "beta")->known)
        return (cn_assumption){0};
    return (cn_assumption){"per_second", "beta", "1",
                           "per_second needs a calibration or beta; beta is taken to be 1, as it "
                           "once was, which is too high for most set-ups"};
}
