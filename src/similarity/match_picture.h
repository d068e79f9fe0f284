/* Two images side by side, with their matches drawn in. */
#ifndef CN_SIMILARITY_MATCH_PICTURE_H
#define CN_SIMILARITY_MATCH_PICTURE_H

#include "operation/step.h"
#include "similarity/keypoints.h"

/* It starts as zeros. Release `memory` with free. */
typedef struct cn_match_picture {
    uint8_t *memory;
    size_t bytes;
} cn_match_picture;

/* Queues the picture on an output port. */
cornu_status cn_draw_matches(cn_step *step, int port, const cn_byte_image images[CN_SIDES],
                             cn_matches matches, cn_match_picture *scratch);

#endif
