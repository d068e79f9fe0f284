/* One frame of a recording, replayed side by side with different candidates sheared. */
#ifndef CN_STEREO_SCENE_H
#define CN_STEREO_SCENE_H

#include "stereo/candidates.h"
#include "stereo/recording.h"
#include "stereo/replay.h"
#include "stereo/shearing.h"

/* The shift probe's move to the right. Effects at a half, quarter or eighth of the resolution move
 * by whole pixels too. */
enum { CN_SHIFT_PX = 8 };

typedef struct cn_scene {
    const cn_survey *survey;
    cn_candidates *candidates;
    cn_pool *pool;
    cn_replay_limits limits;
    cn_error *error;
    size_t replays; /* so far, also of earlier scenes */

    uint32_t frame;
    cn_trace excerpt;
    cn_snapshot original;
    const cn_upload **examples; /* by candidate: an upload that this frame uses, or NULL */
    cn_numbers open;            /* the candidates that get their verdict here */
} cn_scene;

typedef struct cn_trial {
    bool *sheared; /* by candidate; all false at first */
    /* Without a separation, one that moves infinity by CN_SHIFT_PX. */
    double separation, convergence;
    bool turns_matrices; /* takes them the other way round than their candidates say */
    /* A bit for each layer that is sheared. With none, all are, and backdrops stay at infinity. */
    unsigned layers;
    uint32_t first_draw, end_draw; /* the numbers of those sheared; an end of 0 is none */
    bool moves_flat_backdrops;
} cn_trial;

/* Cuts a frame out of the recording, or of an excerpt that has it, and draws the original. */
cornu_status cn_scene_open(cn_scene *scene, const cn_trace *source, uint32_t frame);

/* Both callbacks run on the calling thread, in order, but several are planned before one is judged.
 * `judge` may keep the picture by swapping it with another. */
typedef struct cn_trials {
    size_t count;
    void (*plan)(void *argument, size_t index, cn_trial *trial);
    cornu_status (*judge)(void *argument, size_t index, cn_snapshot *picture);
    void *argument;
} cn_trials;

cornu_status cn_scene_run(cn_scene *scene, cn_trials trials);

/* One trial, whose `sheared` is only read and may be NULL. */
cornu_status cn_scene_draw(cn_scene *scene, cn_trial trial, cn_snapshot *picture);

/* The upload that is most likely the camera's, or NULL. */
const cn_upload *cn_scene_camera(const cn_scene *scene);

#endif
