/* What a network is made of, for network.c and the ways of stepping that it calls. */
#ifndef CN_CNN_NETWORK_STATE_H
#define CN_CNN_NETWORK_STATE_H

#include "cnn/cells.h"
#include "cnn/strip_rule.h"
#include "cnn/wiring.h"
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

    /* For tests and tuning: none changes a result. */
    bool steps_plainly;
    int steps_per_visit; /* 0: the fastest */
    int strip_rows;      /* likewise */
} cn_network_design;

typedef enum cn_stepping { CN_STEP_ALONE, CN_STEP_TILES, CN_STEP_PLAINLY } cn_stepping;

typedef struct cn_network {
    cn_network_design design;
    cn_arena *arena;
    cn_cell_grid cells;
    cn_cell_rule rule;
    cn_cell_weights control;
    int radius; /* of the feedback */
    /* One layer, whose steps need only an A of at most 5 x 5. Others run couplings, and so does a
     * bias that needs more than such a B. */
    bool is_linear;
    cn_wiring wiring;
    cn_buffer *couplings; /* NULL if nothing needs them */
    int steps;            /* since time 0 */
    int variant;          /* of the tiles of couplings */
    struct {
        cn_strip_rule rule;
        int variant, rows, steps;
    } strips;
    cn_stepping stepping;
    cn_cell_visit visit; /* with the most steps that one may take, and the last one's number */
    cn_buffer *states, *spare, *biases, *sums; /* a plane for each layer */
    cn_buffer *framed;                         /* u, and later y; or the wiring's planes */
    cn_buffer *map;                            /* for couplings: adds to z, or is NaN to freeze */
    bool has_map;
    cn_buffer *result; /* y of the output layer, where `states` does not start with its x */
    cn_buffer *marks, *floats, *thread_memory;
} cn_network;

static inline size_t cn_plane_bytes(cn_cell_grid cells, int frame)
{
    return (size_t)(cells.pitch + 2 * frame) * (size_t)(cells.height + 2 * frame) * sizeof(float);
}

#endif
