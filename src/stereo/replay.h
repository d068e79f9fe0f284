/* apitrace's eglretrace, without a window, and the pictures that it gives. */
#ifndef CN_STEREO_REPLAY_H
#define CN_STEREO_REPLAY_H

#include "core/cancel.h"
#include "io/process.h"
#include "stereo/containers.h"

#include <stdatomic.h>

/* Dense 8-bit RGB. Starts as zeros; release with free(pixels.items). */
typedef struct cn_snapshot {
    int width, height;
    cn_bytes pixels;
} cn_snapshot;

typedef struct cn_replay_limits {
    double timeout_s;        /* for each hundred frames on the way to a picture */
    int threads;             /* of a software renderer */
    const cn_cancel *cancel; /* may be NULL */
} cn_replay_limits;

#define CN_TIMEOUT_FIELD                                                                           \
    {                                                                                              \
        .name = "timeout", .type = CN_TIME, .default_value = "60s", .minimum = "1ms",              \
        .help = "A replay that takes longer for a picture, or for a hundred frames, has hung"      \
    }

/* Starts as zeros. */
typedef struct cn_replay {
    cn_process process;
    cn_replay_limits limits;
    double deadline_s, allowed_s;
} cn_replay;

/* Asks for the frames that end with these calls, and those between. The trace may then be closed.
 */
cornu_status cn_replay_start(cn_replay *replay, const cn_source *trace, uint32_t first_call,
                             uint32_t last_call, cn_replay_limits limits, cn_error *error);

/* The picture at `call`, which is frame `frame` of the recording and `frames_ahead` from here. */
cornu_status cn_replay_next(cn_replay *replay, uint32_t call, size_t frame, size_t frames_ahead,
                            cn_snapshot *picture, cn_error *error);

/* After the last picture: gives the driver a moment to save the shaders that it compiled. */
void cn_replay_finish(cn_replay *replay);
void cn_replay_stop(cn_replay *replay);

#endif
