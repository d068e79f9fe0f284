/* What each track comes to. */
#ifndef CN_TRACK_MOTION_OUTLINE_H
#define CN_TRACK_MOTION_OUTLINE_H

#include "track/motion/diffusion.h"

/* In um and the detections' unit of time, of the smoothed positions. NaN where unknown. */
typedef struct cn_track_outline {
    int64_t particle, first_frame, last_frame, detections;
    double duration;
    double at[3], diameter;     /* means of what was measured */
    double displacement, path;  /* from end to end, and along the way */
    double straightness, speed; /* the first over the second; the second over the duration */
    double velocity[3];         /* from end to end */
    cn_diffusion diffusion;     /* in x and y */
} cn_track_outline;

/* One for each track. Release them with free, also after a failure. */
cornu_status cn_outline_tracks(cn_pool *pool, const cn_motion *motion, cn_track_outline **outlines,
                               cn_error *error);

#endif
