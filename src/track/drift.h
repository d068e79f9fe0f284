/* The motion that all particles share, as from a creeping stage or a slow current. */
#ifndef CN_TRACK_DRIFT_H
#define CN_TRACK_DRIFT_H

#include "linking/tracks.h"

typedef struct cn_frame_drift {
    double offset[3]; /* um since the first frame */
    int32_t steps;    /* how many were averaged to get here from the frame before */
} cn_frame_drift;

typedef struct cn_drift {
    cn_frame_drift *frames; /* as the detections' frames; release it with free */
} cn_drift;

/* Sums the mean steps from each frame to the next, and takes that from all positions. */
cornu_status cn_drift_remove(const cn_tracks *tracks, cn_drift *drift, cn_error *error);

/* The share of the particles' own random steps, in variance, that went with the drift: one over
 * their number in a frame. */
double cn_drift_lost_share(const cn_drift *drift, int32_t frame_count);

#endif
