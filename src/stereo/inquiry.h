/* Gives every candidate of a recording its verdict, each in a frame where it is drawn with. */
#ifndef CN_STEREO_INQUIRY_H
#define CN_STEREO_INQUIRY_H

#include "stereo/scene.h"

typedef struct cn_inquiry {
    bool by_metric_alone;
    double max_distance, min_ratio, separation;
    double convergence; /* NaN asks for it to be worked out */
    cn_replay_limits limits;

    cn_candidates candidates;
    size_t replays;
} cn_inquiry;

/* Clear the candidates also after a failure. */
cornu_status cn_inquire(cn_inquiry *inquiry, const cn_gl_recording *recording, cn_device *device,
                        cn_error *error);

#endif
