/* Frames taken while the laser was off or blocked. Their noise would read as flow. */
#ifndef CN_SPECKLE_UNLIT_H
#define CN_SPECKLE_UNLIT_H

#include "operation/step.h"

/* It starts as zeros. */
typedef struct cn_light_watch {
    bool is_started;
    double usual; /* the recording's level, with the dark frame's still in it */
    double dark;
} cn_light_watch;

/* In `process`: rejects a lone frame in host memory that has far less light than the recording, and
 * no grain. Without a recording, the first frame sets the level. */
cornu_status cn_reject_if_unlit(cn_light_watch *watch, cn_step *step, bool *is_unlit);

#endif
