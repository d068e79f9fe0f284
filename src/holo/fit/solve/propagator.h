/* Carries light between the sensor's spectrum and windows in planes at other depths. What lies
 * outside a window is dark on the way forward, and is not worked out on the way back.
 *
 * A spectrum lies as the transforms down its columns want it. A strip of cn_kernel_lanes columns
 * runs from top to bottom, and each of its rows has the real parts and then the imaginary ones. */
#ifndef CN_HOLO_FIT_PROPAGATOR_H
#define CN_HOLO_FIT_PROPAGATOR_H

#include "fft/cpu_lines.h"
#include "fft/fft.h"
#include "fft/line_fft.h"
#include "holo/fit/layout.h"

typedef struct cn_propagator {
    cn_buffer *planes; /* `slots` padded images of float pairs */
    int slots;

    cn_device *device;
    const cn_layout *layout;
    cn_buffer *axial;   /* see transfer.clh */
    cn_buffer *between; /* the planes, transformed along one axis */

    /* One of three ways is set up: for the CPU, for a GPU, or for one whose groups cannot hold a
     * line. */
    cn_line_plan along_x, along_y;
    cn_buffer *tiles;
    cn_line_fft rows, columns;
    cn_fft *fft;
} cn_propagator;

cornu_status cn_propagator_create(cn_propagator *propagator, cn_arena *arena,
                                  const cn_layout *layout, cn_error *error);
void cn_propagator_destroy(cn_propagator *propagator);

size_t cn_padded_bytes(const cn_fit_limits *limits);

/* The first slot as the frame, in the sensor's plane. */
cn_slots cn_frame_slots(const cn_fit_limits *limits);

/* Adds the slots' light to the spectrum, or replaces it. The slots may be overwritten. */
void cn_propagator_forward(const cn_propagator *propagator, cn_slots slots, bool replace,
                           cn_buffer *spectrum);

/* Fills the slots with the field that has this spectrum at the sensor. */
void cn_propagator_back(const cn_propagator *propagator, cn_slots slots, const cn_buffer *spectrum);

#endif
