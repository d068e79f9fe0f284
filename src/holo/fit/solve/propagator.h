/* Carries light between the slabs' planes and the sensor. */
#ifndef CN_HOLO_FIT_PROPAGATOR_H
#define CN_HOLO_FIT_PROPAGATOR_H

#include "fft/axis.h"
#include "fft/fft.h"
#include "fft/line_fft.h"
#include "holo/fit/layout.h"

typedef struct cn_propagator {
    cn_buffer *planes; /* `slots` padded images of float pairs */
    int slots;

    cn_device *device;
    const cn_layout *layout;
    const cn_fft *fft;
    cn_buffer *axial;

    /* For the fused kernels; `columns` is NULL where the device cannot run them. */
    cn_line_fft rows;
    cn_axis *columns;
} cn_propagator;

cornu_status cn_propagator_create(cn_propagator *propagator, cn_arena *arena,
                                  const cn_layout *layout, const cn_fft *fft, cn_error *error);

void cn_propagator_destroy(cn_propagator *propagator);

/* Adds the light of the first `count` slots, whose depths are `planes`, to the sensor's spectrum,
 * or replaces it. The slots are overwritten. */
void cn_propagator_forward(const cn_propagator *propagator, const int *planes, int count,
                           bool replace, cn_buffer *spectrum);

/* Fills the first `count` slots with the field that has this spectrum at the sensor. */
void cn_propagator_back(const cn_propagator *propagator, const int *planes, int count,
                        const cn_buffer *spectrum);

#endif
