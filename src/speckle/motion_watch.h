/* Names the regions whose flow the subject's motion has changed, where maps are not registered. */
#ifndef CN_SPECKLE_MOTION_WATCH_H
#define CN_SPECKLE_MOTION_WATCH_H

#include "speckle/areas.h"
#include "speckle/registration.h"

typedef struct cn_motion_watch {
    float *reference; /* the registration's, on the host; NULL where there is nothing to watch */
    struct cn_area_change *changes;
    cn_shift judged;
    int warnings;
} cn_motion_watch;

/* Release it also after a failure. */
cornu_status cn_motion_watch_start(cn_motion_watch *watch, const cn_registration *registration,
                                   const cn_areas *areas, cn_error *error);
void cn_motion_watch_release(cn_motion_watch *watch);

/* Compares what each region holds of the reference with what it would hold after this shift. Real
 * changes of flow and the noise of single maps have no part in that. */
cornu_status cn_motion_watch_judge(cn_motion_watch *watch, cn_step *step,
                                   const cn_registration *registration, const cn_areas *areas,
                                   cn_shift shift, double frame);

#endif
