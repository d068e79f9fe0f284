/* Euler steps of the commonest 3 x 3 templates on large images, faster than tiles. */
#ifndef CN_CNN_STRIPS_H
#define CN_CNN_STRIPS_H

#include "cnn/network_state.h"

/* Once the tiles are planned. Leaves the steps of the strips at 0 where they do not apply. */
void cn_strips_plan(cn_network *network);

/* From `states` to `spare`. */
void cn_strips_visit(const cn_network *network);

#endif
