/* Gives every candidate of a recording its verdict, each in a frame where it is drawn with, and
 * then places the layers. */
#ifndef CN_STEREO_INQUIRY_H
#define CN_STEREO_INQUIRY_H

#include "stereo/placement.h"

typedef struct cn_inquiry {
    bool by_metric_alone;
    double max_distance, min_ratio, separation;
    cn_replay_limits limits;

    cn_placement placement; /* a convergence of NaN asks for it to be worked out */
    double middle_depth;    /* of the latest camera, or NaN */
    cn_candidates candidates;
    size_t replays;
} cn_inquiry;

/* Clear the candidates also after a failure. */
cornu_status cn_inquire(cn_inquiry *inquiry, cn_gl_recording *recording, cn_device *device,
                        cn_error *error);

#endif
