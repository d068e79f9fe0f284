/* The parts of a network that run couplings: all of one that is not linear, and the bias of one
 * whose control is not. */
#ifndef CN_CNN_LAYERS_H
#define CN_CNN_LAYERS_H

#include "cnn/network_state.h"

/* Sets the wiring and the couplings. */
cornu_status cn_layers_wire(cn_network *network, cn_error *error);

/* Takes u, or what it was before time 0, from the first plane of `spare`. */
void cn_layers_take_input(const cn_network *network, bool is_previous);

/* The biases at the present step. */
void cn_layers_find_biases(const cn_network *network);

/* The steps until the biases change; INT_MAX if they stay. */
int cn_layers_steps_of_biases(const cn_network *network);

/* One step, with a visit to memory for each pass. `spare` keeps the states from before it. */
void cn_layers_step(const cn_network *network, int step);

/* A plane that starts with the output layer's states, or with `takes_sign` their signs. */
const cn_buffer *cn_layers_result(const cn_network *network, bool takes_sign);

#endif
