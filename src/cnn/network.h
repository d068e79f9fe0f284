/* A network of Chua-Yang cells on a device: dx/dt = -x + A * y + B * u + z, y = clamp(x, -1, 1),
 * in one or more layers, with any further terms of its template.
 * For each image: begin, advance, and store the result. */
#ifndef CN_CNN_NETWORK_H
#define CN_CNN_NETWORK_H

#include "cnn/network_state.h"

/* One image. Unsigned integers are grey levels from black (+1) to `white` (-1); with `white` 0,
 * pixels are cell values. Without pixels, every cell has the value `constant`. */
typedef struct cn_signal {
    const cn_buffer *pixels;
    cn_image_format format;
    double white, constant;
} cn_signal;

/* The bias map adds to z. Cells that are positive in the mask keep their first state. `previous`
 * is the input before time 0. */
typedef struct cn_network_inputs {
    cn_signal input, previous, bias, mask, states[CN_MOST_LAYERS];
} cn_network_inputs;

cornu_status cn_network_create(cn_arena *arena, const cn_network_design *design,
                               cn_network *network, cn_error *error);
cornu_status cn_network_begin(cn_network *network, const cn_network_inputs *inputs,
                              cn_error *error);
void cn_network_advance(cn_network *network, int steps);

/* Whether every cell was within the tolerance in the last step, and as far back as any delay
 * looks. Waits for the device. */
cornu_status cn_network_is_settled(cn_network *network, bool *is_settled, cn_error *error);

/* Where no cell looks at a neighbour and the time is fixed, one launch can stand in for begin,
 * advance and store. */
bool cn_network_is_pixelwise(const cn_network *network, const cn_network_inputs *inputs,
                             cornu_dtype dtype);
void cn_network_run_pixelwise(const cn_network *network, const cn_network_inputs *inputs, int steps,
                              cornu_dtype dtype, cn_buffer *pixels);

/* The output layer's y as uint8 or uint16 grey levels, or as float32 cell values. */
void cn_network_store_output(const cn_network *network, cornu_dtype dtype, cn_buffer *pixels);
void cn_network_store_state(const cn_network *network, cn_buffer *floats);

#endif
