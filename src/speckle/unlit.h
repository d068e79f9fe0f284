/* Frames taken while the laser was off or blocked. Their noise would read as flow. */
#ifndef CN_SPECKLE_UNLIT_H
#define CN_SPECKLE_UNLIT_H

#include "operation/step.h"

/* It starts as zeros. */
typedef struct cn_light_watch {
    bool is_started;
    double usual; /* the recording's level, with the dark frame's still in it */
    double dark;  /* the caller's to set where there is no dark frame */
} cn_light_watch;

/* In `process`: whether a frame in view, which is in host memory, has far less light than the
 * recording, and no grain. Without a recording, the first frames pushed set the level. */
cornu_status cn_is_unlit(cn_light_watch *watch, cn_step *step, int index, bool *is_unlit);

/* Rejects that frame if it is a lone one, and else names it. */
cornu_status cn_skip_unlit(const cn_light_watch *watch, cn_step *step, int index);

/* The rough mean of one of an input's frames in view. */
cornu_status cn_level_of_input(cn_step *step, int port, int index, double *level);

#endif
