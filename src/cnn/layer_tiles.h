/* Euler steps of a network of couplings, many for each visit to memory. */
#ifndef CN_CNN_LAYER_TILES_H
#define CN_CNN_LAYER_TILES_H

#include "cnn/network_state.h"

/* Chooses the tiles and the steps in a visit. False if no tile of the device holds the planes. */
bool cn_layer_tiles_plan(cn_network *network);

/* From `states` to `spare`. */
void cn_layer_tiles_visit(const cn_network *network, cn_cell_visit visit);

#endif
