/* The end or the start of a track, and what the track says of the time beyond it. */
#ifndef CN_LINKING_TIP_H
#define CN_LINKING_TIP_H

#include "linking/detections.h"

typedef struct cn_extrapolation {
    int trials;                    /* 0 for a track that is too short to tell anything */
    double velocity[3];            /* um a tick, forwards in time */
    double scatter[CN_DIRECTIONS]; /* um, of the place that it leads to */
} cn_extrapolation;

/* `inward` leads from each detection to the one further into its track, or is -1. The track either
 * coasts or rests for so many ticks, whichever would have served better along its own last stretch;
 * the errors made there give the scatter. */
cn_extrapolation cn_extrapolate(const cn_detection_set *detections, const int32_t *inward,
                                int32_t tip, double ticks);

#endif
