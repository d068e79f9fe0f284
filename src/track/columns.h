/* The table that `track` gives: the user's own columns, and then ours. */
#ifndef CN_TRACK_COLUMNS_H
#define CN_TRACK_COLUMNS_H

#include "operation/step.h"
#include "track/drift.h"

/* What `track` leaves in its table for the operations that read it. */
#define CN_TRACK_TIME_COLUMN "track_time_s"
#define CN_DRIFT_STEPS_COLUMN "drift_steps"

typedef struct cn_track_output {
    int window;            /* see smoother.h */
    bool has_kinematics;   /* smoothed positions and accelerations */
    bool has_own_clock;    /* the times are not those of a column time_s */
    const cn_drift *drift; /* NULL if it stays in */
} cn_track_output;

/* Queues a row for each member of the tracks, in order of frame. `table` is what their detections
 * were read from. */
cornu_status cn_give_tracks(cn_step *step, const cornu_table *table, const cn_tracks *tracks,
                            const cn_track_output *wanted);

#endif
