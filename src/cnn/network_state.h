/* What a network is made of, for network.c and the ways of stepping that it calls. */
#ifndef CN_CNN_NETWORK_STATE_H
#define CN_CNN_NETWORK_STATE_H

#include "cnn/cells.h"
#include "io/template.h"
#include "operation/step.h"

typedef struct cn_network_design {
    cn_template template; /* its weights, boundary and dt */
    int width, height;
    bool is_rk4;
    bool has_mask;
    bool full_signal_range, has_16_bit_state;
    double mismatch;
    uint32_t seed;
    double tolerance; /* of |dx/dt| */
    bool watches;     /* whether cn_network_is_settled will be asked; lets tiles rest */

    /* For tests and tuning: neither changes a result. */
    bool steps_plainly;
    int steps_per_visit; /* 0: the fastest */
} cn_network_design;

typedef enum cn_stepping { CN_STEP_ALONE, CN_STEP_TILES, CN_STEP_PLAINLY } cn_stepping;

typedef struct cn_network {
    cn_network_design design;
    cn_arena *arena;
    cn_cell_grid cells;
    cn_cell_rule rule;
    cn_cell_weights control;
    int radius; /* of the feedback */
    cn_stepping stepping;
    cn_cell_visit visit; /* with the most steps that one may take, and the last one's number */
    cn_buffer *states, *spare, *biases, *sums;
    cn_buffer *framed; /* u, and later y */
    cn_buffer *marks, *floats, *thread_memory;
} cn_network;

#endif
