/* Links a whole table: one kind of motion after another, each weighed against chance, and then the
 * tracks with each other. docs/tracking.md describes the method. */
#ifndef CN_LINKING_LINK_H
#define CN_LINKING_LINK_H

#include "linking/drops.h"
#include "linking/linker.h"

typedef struct cn_link_outcome {
    double gate[CN_DIRECTIONS]; /* of the first kind's established tracks, at the end */
    /* Links of the first kind that were made, and those on tracks that beat chance. The others
     * stay only where the user gave a gate. */
    int32_t links, sound_links;
    int32_t contested_links; /* among the sound ones; about as many are wrong */
    bool evened_clock; /* the particles show that the times only jitter, so they were made even */
    cn_frame_numbers drops, breaks; /* the clock has been lengthened at the drops */
} cn_link_outcome;

/* Sets next[i] to the detection that follows detection i on its track, or to -1. There must be a
 * detection. */
cornu_status cn_link_all(cn_pool *pool, cn_detection_set *detections,
                         const cn_link_options *options, int32_t *next, cn_link_outcome *outcome,
                         cn_error *error);

#endif
