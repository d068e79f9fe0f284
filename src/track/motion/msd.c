/* The operation `motion.msd`. */
#include "track/motion/displacement.h"
#include "track/motion/sheet.h"

#include <math.h>
#include <stdlib.h>

typedef struct row {
    cn_lag lag;
    double seconds;
    cn_diffusion fits[CN_DIRECTIONS];
    double localisation[CN_DIRECTIONS];
} row;

static void warn_of_fit(cn_step *step, const cn_motion *motion, cn_diffusion fit, double exposure)
{
    if (isnan(fit.coefficient))
        cn_step_warn(step, "the tracks are too few or too short for a diffusion coefficient");
    else if (!cn_warn_unless_diffusion(step, motion, fit) &&
             cn_localisation_variance(fit, exposure) < -1.5 * fit.intercept_error)
        cn_step_warn(step, "the first lags lie too low for any localisation error; if particles "
                           "blur as they move, give the exposure");
}

static cornu_status give_rows(cn_step *step, const cn_motion *motion, const row *rows, int count)
{
    const bool has_z = motion->axes == 3;
    const cn_sheet_column columns[] = {
        {"lag_s", offsetof(row, seconds), 9, true},
        {"msd_um2", offsetof(row, lag.msd), 11, true},
        {"msd_error_um2", offsetof(row, lag.error), 3, true},
        {"msd_x_um2", offsetof(row, lag.axes[0]), 11, true},
        {"msd_y_um2", offsetof(row, lag.axes[1]), 11, true},
        {"msd_z_um2", offsetof(row, lag.axes[2]), 11, has_z},
        {"lag_frames", offsetof(row, lag.frames), 0, true},
        {"pairs", offsetof(row, lag.pairs), 0, true},
        {"tracks", offsetof(row, lag.tracks), 0, true},
        {"diffusion_um2_per_*", offsetof(row, fits[CN_ACROSS].coefficient), 6, true},
        {"diffusion_error_um2_per_*", offsetof(row, fits[CN_ACROSS].error), 3, true},
        {"localisation_error_um", offsetof(row, localisation[CN_ACROSS]), 3, true},
        {"diffusion_z_um2_per_*", offsetof(row, fits[CN_ALONG].coefficient), 6, has_z},
        {"diffusion_z_error_um2_per_*", offsetof(row, fits[CN_ALONG].error), 3, has_z},
        {"localisation_z_error_um", offsetof(row, localisation[CN_ALONG]), 3, has_z}};
    return cn_give_sheet(step, motion,
                         (cn_sheet){columns, CN_COUNT(columns), rows, sizeof *rows, (size_t)count});
}

static cornu_status give(cn_step *step, const cn_motion *motion, cn_displacements curve,
                         double exposure)
{
    row common = {.seconds = NAN};
    for (int direction = 0; direction < motion->axes - 1; direction++) {
        common.fits[direction] = cn_diffusion_of(motion, direction);
        const double variance = cn_localisation_variance(common.fits[direction], exposure);
        common.localisation[direction] = variance >= 0 ? sqrt(variance) : NAN;
    }
    warn_of_fit(step, motion, common.fits[CN_ACROSS], exposure);
    row *rows = calloc((size_t)curve.count + 1, sizeof *rows);
    if (!rows)
        return cn_out_of_memory(step->error);
    for (int i = 0; i < curve.count; i++) {
        rows[i] = common;
        rows[i].lag = curve.lags[i];
        rows[i].seconds = motion->detections.has_clock ? curve.lags[i].time : NAN;
    }
    const cornu_status status = give_rows(step, motion, rows, curve.count);
    free(rows);
    return status;
}

static cornu_status flush(cn_step *step, void *state)
{
    cn_motion *motion = state;
    if (!motion->table)
        return CORNU_OK;
    CN_TRY(cn_motion_take(step, motion));
    const cn_detection_set *all = &motion->detections;
    const double exposure = cn_step_value(step, "exposure")->number;
    if (exposure > 0 && !all->has_clock)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "exposure: the table has no times; give fps");
    if (exposure > 1.05 * all->tick && all->frame_count > 1)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "exposure: it is longer than the %.6g s between frames", all->tick);
    if (!all->has_clock && all->stalled_frame < 0)
        cn_step_warn(step,
                     "the table has no times, so lag_s is empty; give fps, or use lag_frames");
    const int most_lags =
        (int)fmax(cn_step_value(step, "max_lag")->number / (double)all->stride, 1);
    cn_displacements curve;
    cornu_status status = cn_displacements_of(motion, most_lags, &curve, step->error);
    if (status == CORNU_OK)
        status = give(step, motion, curve, exposure);
    free(curve.lags);
    return status;
}

// clang-format off
const cornu_descriptor cn_motion_msd = {
    .name = "motion.msd",
    .summary = "Mean squared displacement, diffusion coefficient and localisation error",
    .help = "Gives a row for each lag: lag_s, msd_um2 with its error, and its parts along each "
            "axis. It is the mean over all tracks, of the positions as measured.\n"
            "The diffusion coefficient and the localisation error are the same in every row. They "
            "come from a line through the first lags, for x and y together and apart for z. A "
            "warning says when the motion is not free diffusion.",
    .example = "cornu motion msd tracks.csv --remove-drift --exposure 5ms -o msd.csv",
    .reach = CN_REACH_STREAM,
    .inputs = CN_MOTION_INPUTS,
    .outputs = (const cornu_field[]){
        {.name = "msd", .type = CN_TABLE, .help = "A row for each lag"},
        {0}},
    .parameters = (const cornu_field[]){
        CN_MOTION_PARAMETERS,
        {.name = "max_lag", .type = CN_INTEGER, .default_value = "100", .minimum = "1",
         .maximum = "1000000", .help = "The longest lag, in frames"},
        {.name = "exposure", .type = CN_TIME, .default_value = "0s", .minimum = "0s",
         .help = "Of each frame; the blur within it hides part of the localisation error"},
        {0}},
    .state_size = sizeof(cn_motion),
    .process = cn_motion_gather,
    .flush = flush,
    .release = cn_motion_release,
};
// clang-format on
