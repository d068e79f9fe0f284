/* Smoothed positions, velocities and accelerations of all tracks, with standard errors. */
#ifndef CN_TRACK_SMOOTHER_H
#define CN_TRACK_SMOOTHER_H

#include "core/pool.h"
#include "linking/tracks.h"

enum { CN_POSITION, CN_VELOCITY, CN_ACCELERATION, CN_QUANTITIES };

/* For each quantity and axis, in um and the detections' unit of time. NaN where unknown. */
typedef struct cn_kinematics {
    double values[CN_QUANTITIES][3], errors[CN_QUANTITIES][3];
} cn_kinematics;

typedef struct cn_smoothing {
    int window; /* of a parabola; 0 for a spline that sets its own strength */
    bool wants_acceleration;
    /* Gets the results for each member of a track. It is called on several threads at once. */
    void (*take)(void *argument, int32_t track, const cn_kinematics *results);
    void *argument;
} cn_smoothing;

cornu_status cn_smooth_tracks(cn_pool *pool, const cn_tracks *tracks, const cn_smoothing *how,
                              cn_error *error);

#endif
