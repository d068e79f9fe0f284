/* The operation `motion.summary`. */
#include "core/points.h"
#include "track/motion/displacement.h"
#include "track/motion/outline.h"
#include "track/motion/sheet.h"

#include <stdlib.h>

#define AT(member) offsetof(cn_track_outline, member)

static cornu_status give(cn_step *step, const cn_motion *motion, const cn_track_outline *outlines)
{
    const bool has_z = motion->detections.has_z;
    const bool has_sizes = cn_length_column(motion->table, "diameter", &(double){0}) != NULL;
    const cn_sheet_column columns[] = {
        {"particle", AT(particle), 0, true},
        {"first_frame", AT(first_frame), 0, true},
        {"last_frame", AT(last_frame), 0, true},
        {"detections", AT(detections), 0, true},
        {motion->detections.has_clock ? "duration_s" : "duration_frames", AT(duration), 9, true},
        {"x_um", AT(at[0]), 9, true},
        {"y_um", AT(at[1]), 9, true},
        {"z_um", AT(at[2]), 9, has_z},
        {"diameter_um", AT(diameter), 6, has_sizes},
        {"displacement_um", AT(displacement), 7, true},
        {"path_um", AT(path), 7, true},
        {"straightness", AT(straightness), 5, true},
        {"speed_um_per_*", AT(speed), 7, true},
        {"vx_um_per_*", AT(velocity[0]), 7, true},
        {"vy_um_per_*", AT(velocity[1]), 7, true},
        {"vz_um_per_*", AT(velocity[2]), 7, has_z},
        {"diffusion_um2_per_*", AT(diffusion.coefficient), 6, true},
        {"diffusion_error_um2_per_*", AT(diffusion.error), 3, true}};
    return cn_give_sheet(step, motion,
                         (cn_sheet){columns, CN_COUNT(columns), outlines, sizeof *outlines,
                                    (size_t)motion->tracks.count});
}

static cornu_status flush(cn_step *step, void *state)
{
    cn_motion *motion = state;
    if (!motion->table)
        return CORNU_OK;
    CN_TRY(cn_motion_take(step, motion));
    cn_warn_unless_diffusion(step, motion, cn_diffusion_of(motion, CN_ACROSS));
    cn_track_outline *outlines;
    cornu_status status = cn_outline_tracks(step->device->pool, motion, &outlines, step->error);
    if (status == CORNU_OK)
        status = give(step, motion, outlines);
    free(outlines);
    return status;
}

// clang-format off
const cornu_descriptor cn_motion_summary = {
    .name = "motion.summary",
    .summary = "Sum up each track in one row",
    .help = "Gives each track's frames and duration, its mean position and diameter, its "
            "displacement, path length, straightness, speed and mean velocity, and its own "
            "diffusion coefficient. Lengths are along the smoothed track, so that noise does not "
            "count as motion.",
    .example = "cornu motion summary tracks.csv -o summary.csv",
    .reach = CN_REACH_STREAM,
    .inputs = CN_MOTION_INPUTS,
    .outputs = (const cornu_field[]){
        {.name = "summary", .type = CN_TABLE, .help = "A row for each track"},
        {0}},
    .parameters = (const cornu_field[]){CN_MOTION_PARAMETERS, {0}},
    .state_size = sizeof(cn_motion),
    .process = cn_motion_gather,
    .flush = flush,
    .release = cn_motion_release,
};
// clang-format on
