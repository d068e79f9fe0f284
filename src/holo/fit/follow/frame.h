/* What is kept of a frame while later ones may still improve it. */
#ifndef CN_HOLO_FIT_FOLLOW_FRAME_H
#define CN_HOLO_FIT_FOLLOW_FRAME_H

#include "core/array.h"
#include "core/table.h"
#include "holo/fit/model/population.h"
#include "linking/detections.h"

/* What a frame hands on to its neighbours, beside its particles. */
typedef struct cn_frame_lesson {
    cn_population population;
    double chosen_at_variance; /* see cn_fit */
    bool is_throng;
    double variance; /* that its model leaves */
} cn_frame_lesson;

/* Starts as zeros. */
typedef struct cn_followed_frame {
    cn_frame_metadata metadata;
    cn_instant when;
    float *contrast, *raw, *residual; /* on the host; the last only if it is wanted */

    cn_particles model;
    cn_frame_lesson lesson;
    bool is_thronged; /* then the model is a guess, and there are no rows */
    bool has_warned;
    cornu_table *rows;
} cn_followed_frame;

void cn_followed_frame_free(cn_followed_frame *frame);

#endif
