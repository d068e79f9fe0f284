/* speckle.check and speckle.calibrate: what a still target tells of a set-up, with advice. */
#include "speckle/method.h"
#include "speckle/target.h"

#include <math.h>

#define STEADY_CORRELATION 0.9

/* Past this share of clipped pixels, beta would rest on guesses. */
#define MOST_CLIPPED 0.05

/* Below the first, a target must be seen to be still. Below the second, it shows no speckle. */
#define LOW_BETA 0.1
#define LEAST_BETA 0.01

typedef struct checker {
    cn_target target;
    double bit_depth;
} checker;

static cornu_status prepare(cn_step *step, void *state)
{
    checker *self = state;
    self->bit_depth = step->metadata.bit_depth;
    return cn_target_start(&self->target, step);
}

static cornu_status process(cn_step *step, void *state)
{
    return cn_target_add(&((checker *)state)->target, step);
}

/* Where the file does not say, the least usual depth that holds the brightest pixel. */
static double full_scale(const cn_step *step, const checker *self)
{
    const cornu_dtype dtype = self->target.intake.pattern.given.dtype;
    const double peak = self->target.peak;
    if (cn_step_value(step, "saturation")->known)
        return cn_step_value(step, "saturation")->number;
    if (dtype >= CORNU_FLOAT32)
        return NAN;
    if (self->bit_depth < 8.0 * (double)cn_dtype_size(dtype) && peak < exp2(self->bit_depth))
        return exp2(self->bit_depth) - 1;
    int bits = 8;
    while (peak >= exp2(bits))
        bits += 2;
    return exp2(bits) - 1;
}

static const char *size_advice(double size)
{
    return size < 2   ? "Under 2 pixels lowers the contrast: close the aperture or magnify more"
           : size > 4 ? "A window holds few such speckles: open the aperture or use a larger window"
                      : "Good";
}

static const char *saturation_advice(double share)
{
    return isnan(share)   ? "Unknown for floats: give the saturation level"
           : share > 1e-3 ? "Clipping lowers the contrast: use less light or a shorter exposure"
                          : "Good";
}

static const char *level_advice(double share)
{
    return isnan(share)   ? ""
           : share < 0.05 ? "Dim: use more light or let a calibration correct the noise"
           : share > 0.5  ? "Bright speckles have little room: use less light"
                          : "Good";
}

static const char *beta_advice(double beta, double likeness)
{
    if (likeness < STEADY_CORRELATION)
        return "Do not use it until the frames are steady";
    return beta < LOW_BETA
               ? "Low: check that the target is still and the laser coherent; add a polariser"
           : beta > 1.1 ? "Above what speckle gives: use a plain target and check the dark frame"
                        : "Good";
}

static const char *stillness_advice(double likeness)
{
    return isnan(likeness) ? "Needs two frames"
           : likeness < STEADY_CORRELATION
               ? "The target or the laser is not steady: beta comes out too low"
               : "Good";
}

static cornu_status give_findings(cn_step *step, const checker *self,
                                  const cn_target_findings *found)
{
    const cn_speckle_calibration *calibration = &found->calibration;
    const double full = full_scale(step, self),
                 seen =
                     1 - cn_common_share(calibration, (int)cn_step_value(step, "window")->number);
    const double clipped = isnan(full) && found->clipped_share == 0 ? NAN : found->clipped_share;
    const bool knows_dark = found->knows_gain || calibration->dark_variance > 0;
    const struct {
        const char *measure;
        double value;
        const char *advice;
    } rows[] = {{"speckle_width_px", calibration->width_px, size_advice(calibration->width_px)},
                {"speckle_height_px", calibration->height_px, size_advice(calibration->height_px)},
                {"full_scale", full, ""},
                {"mean_intensity", found->mean, level_advice(found->mean / full)},
                {"saturated_share", clipped, saturation_advice(clipped)},
                {"frame_correlation", found->likeness, stillness_advice(found->likeness)},
                {"beta", calibration->beta, beta_advice(calibration->beta, found->likeness)},
                {"window_bias", seen, ""},
                {"gain", found->knows_gain ? calibration->gain : NAN, ""},
                {"dark_level", calibration->dark_level, ""},
                {"dark_variance", knows_dark ? calibration->dark_variance : NAN, ""}};

    static const cn_column_spec columns[] = {{"measure", CORNU_COLUMN_TEXT},
                                             {"value", CORNU_COLUMN_REAL},
                                             {"advice", CORNU_COLUMN_TEXT}};
    cornu_table *table = NULL;
    CN_TRY(cn_step_output_table(step, 0, columns, CN_COUNT(columns), &table));
    CN_TRY(cn_table_resize(table, CN_COUNT(rows), step->error));
    for (size_t row = 0; row < CN_COUNT(rows); row++) {
        table->columns[1].reals[row] = (float)rows[row].value;
        CN_TRY(cn_table_set_text(table, 0, row, rows[row].measure, step->error));
        CN_TRY(cn_table_set_text(table, 2, row, rows[row].advice, step->error));
    }
    return CORNU_OK;
}

static cornu_status finish_check(cn_step *step, void *state)
{
    const checker *self = state;
    cn_target_findings found;
    CN_TRY(cn_target_conclude(&self->target, step, &found));
    return give_findings(step, self, &found);
}

/* With the gain given, a target may have been moved after every frame. */
static cornu_status refuse_poor_target(cn_step *step, const cn_target_findings *found)
{
    const double beta = found->calibration.beta;
    if (beta < LEAST_BETA || found->mean < sqrt(found->calibration.dark_variance))
        return cn_fail(step->error, CORNU_ERROR_DATA,
                       "the frames show next to no speckle: beta comes to %.2g, at a mean of %.3g; "
                       "record a still target with the laser on",
                       beta, found->mean);
    if (found->likeness < STEADY_CORRELATION &&
        (beta < LOW_BETA || !cn_step_value(step, "gain")->known))
        return cn_fail(
            step->error, CORNU_ERROR_DATA,
            "the target or the laser is not steady, so a beta of %.2g is too low: frames correlate "
            "by %.2f; hold a still target for two frames or more at each place",
            beta, found->likeness);
    if (beta < LOW_BETA && isnan(found->likeness))
        return cn_fail(
            step->error, CORNU_ERROR_DATA,
            "beta comes to only %.2g; give two frames or more, to show that the target is still",
            beta);
    return CORNU_OK;
}

static cornu_status finish_calibration(cn_step *step, void *state)
{
    const checker *self = state;
    cn_target_findings found;
    CN_TRY(cn_target_conclude(&self->target, step, &found));
    const double beta = found.calibration.beta;
    if (found.clipped_share > MOST_CLIPPED)
        return cn_fail(step->error, CORNU_ERROR_DATA,
                       "%.0f%% of the target is clipped; record it again with less light",
                       100 * found.clipped_share);
    if (beta > 2)
        return cn_fail(step->error, CORNU_ERROR_DATA,
                       "beta comes to %.2g, which no speckle gives; use a plain target, and check "
                       "the dark frames",
                       beta);
    CN_TRY(refuse_poor_target(step, &found));
    if (!cn_step_has_input(step, CN_DARK_PORT))
        cn_step_warn(step,
                     "dark: without frames taken with the laser off, the camera's black level "
                     "counts as light; give them, or 0 if it has none");
    if (!found.knows_gain)
        cn_step_warn(step,
                     "gain: no two frames in a row show the same speckle, so shot noise stays "
                     "in the contrast; if the target was not still, beta is too low as well");
    else if (found.likeness < STEADY_CORRELATION)
        cn_step_warn(step,
                     "the speckle changes between frames; unless the target was moved after each, "
                     "it or the laser is not steady, and beta is too low");
    if (step->file)
        CN_TRY(cn_speckle_calibration_write(&found.calibration, step->file, step->error));
    return give_findings(step, self, &found);
}

static void release(void *state)
{
    cn_target_release(&((checker *)state)->target);
}

// clang-format off
#define TARGET_PARAMETERS                                                                          \
    {.name = "window", .type = CN_INTEGER, .default_value = "7", .minimum = "3", .maximum = "1001",\
     .help = "Side of the window whose bias the table shows"},                                     \
    {.name = "gain", .type = CN_REAL, .default_value = "auto", .minimum = "0", .maximum = "1e9",   \
     .help = "Counts per electron; auto measures it between frames of the same speckle"},          \
    CN_CAMERA_PARAMETERS

#define TARGET_OPERATION                                                                           \
    .reach = CN_REACH_STREAM,                                                                      \
    .inputs = (const cornu_field[]){CN_SPECKLE_INPUTS, {0}},                                       \
    .outputs = (const cornu_field[]){                                                              \
        {.name = "findings", .type = CN_TABLE, .help = "Measures of the set-up, with advice"},     \
        {0}},                                                                                      \
    .state_size = sizeof(checker),                                                                 \
    .prepare = prepare,                                                                            \
    .process = process,                                                                            \
    .release = release

const cornu_descriptor cn_speckle_check = {
    .name = "speckle.check",
    .summary = "Measure speckle size, saturation and beta on a still target",
    .help = "Fill the frame with a plain, still target such as white paper or ceramic, and record "
            "a few frames as for the experiment. Each row has a measure, its value and advice.",
    .example = "cornu speckle check paper.tif --dark dark.tif",
    .parameters = (const cornu_field[]){TARGET_PARAMETERS, {0}},
    .flush = finish_check,
    TARGET_OPERATION};

const cornu_descriptor cn_speckle_calibrate = {
    .name = "speckle.calibrate",
    .summary = "Measure what turns contrast into true flow, and save it",
    .help = "Takes frames of a plain, still target such as ceramic, and as dark several frames "
            "with the laser off. The file holds beta, the size of a speckle, the bias of every "
            "window, and the camera's gain, black level and dark noise. It serves flow, regions "
            "and mesi as their calibration, for as long as aperture, magnification and camera "
            "settings stay.\n"
            "The table of `cornu speckle check` goes to standard output.",
    .example = "cornu speckle calibrate ceramic.tif --dark dark.tif -o setup.json",
    .parameters = (const cornu_field[]){
        {.name = "output", .type = CN_TEXT, .is_path = true, .is_written = true,
         .help = "The calibration to write, as SETUP.json"},
        TARGET_PARAMETERS,
        {0}},
    .flush = finish_calibration,
    TARGET_OPERATION};
// clang-format on
