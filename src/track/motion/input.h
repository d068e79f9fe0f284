/* A table of tracks, as the operations `motion` take it. */
#ifndef CN_TRACK_MOTION_INPUT_H
#define CN_TRACK_MOTION_INPUT_H

#include "linking/drops.h"
#include "operation/step.h"
#include "track/drift.h"

/* The state of each of them. It starts as zeros, and must not move once it is read. */
typedef struct cn_motion {
    cornu_table *table;
    cn_detection_set detections;
    cn_tracks tracks; /* in order of their numbers */
    int64_t *numbers; /* in the column particle */
    cn_drift drift;   /* what has been taken from the positions */
    int axes;         /* 2 where z is absent or never changes */
    cn_frame_numbers drops;
} cn_motion;

/* Rows whose particle is empty or negative are on no track. Drift that the table states is always
 * taken out. An `fps` of 0 takes the table's times. */
cornu_status cn_motion_read(const cornu_table *table, double fps, bool removes_drift,
                            cn_motion *motion, cn_error *error);

/* Callbacks for a descriptor whose state is a cn_motion. */
cornu_status cn_motion_gather(cn_step *step, void *state);
void cn_motion_release(void *state);

/* Reads what was gathered, as CN_MOTION_PARAMETERS ask. */
cornu_status cn_motion_take(cn_step *step, cn_motion *motion);

// clang-format off
#define CN_MOTION_INPUTS (const cornu_field[]){ \
    {.name = "tracks", .type = CN_TABLE, .use = CN_REQUIRED, \
     .help = "Detections with the column particle, as from track"}, \
    {0}}

#define CN_MOTION_PARAMETERS \
    {.name = "fps", .type = CN_REAL, .minimum = "1e-6", .maximum = "1e12", \
     .help = "Frames a second; without it, times come from track_time_s or time_s"}, \
    {.name = "remove_drift", .type = CN_FLAG, .default_value = "false", \
     .help = "Take the particles' mean motion out first, unless track has done so"}
// clang-format on

#endif
