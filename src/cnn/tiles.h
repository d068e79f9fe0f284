/* Euler steps of a coupled network, many for each visit to memory. */
#ifndef CN_CNN_TILES_H
#define CN_CNN_TILES_H

#include "cnn/network_state.h"

/* Chooses the tiles and the steps in a visit. False if the device has none for the network. */
bool cn_tiles_plan(cn_network *network);
void cn_tiles_advance(cn_network *network, int steps);

#endif
