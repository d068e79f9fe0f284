/* Connected-component labelling of streaks, by union-find.
 *
 * In 3D, streaks of pixels that share a side are joined where they share a plane. In 2D, pixels
 * with any streak are joined into patches by their sides; a patch's streaks are then joined unless
 * two or more empty planes lie between them (Taylor 2014, 4.3.1). */
#ifndef CN_HOLO_THRESHOLD_LABELS_H
#define CN_HOLO_THRESHOLD_LABELS_H

#include "holo/threshold/streaks.h"

typedef enum cn_labelling { CN_LABEL_3D, CN_LABEL_2D } cn_labelling;

typedef struct cn_labels {
    cn_labelling labelling;
    cn_buffer *roots; /* uint32 for each streak: the streak that stands for its set */
    cn_buffer *parents;

    /* 2D only. Each patch has a table with a cell for every planes_per_cell planes that it spans.
     */
    int planes_per_cell;
    uint32_t cell_capacity;
    cn_buffer *spans, *cells, *counter;
} cn_labels;

size_t cn_labels_bytes_per_streak(cn_labelling labelling);
cn_labels cn_labels_create(cn_arena *arena, uint32_t streak_capacity, cn_labelling labelling,
                           int planes_per_cell);

/* Sets `roots`. */
cornu_status cn_labels_run(const cn_labels *labels, const cn_streaks *streaks, cn_error *error);

#endif
