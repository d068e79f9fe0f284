/* What the plain and the GPU sweep share: the forward transform and the transfer function's tables
 * on the device. */
#ifndef CN_HOLO_SPECTRUM_H
#define CN_HOLO_SPECTRUM_H

#include "fft/fft.h"
#include "holo/transfer.h"

typedef struct cn_spectrum {
    cn_device *device;
    cn_geometry geometry;
    cn_fft *fft;
    cn_buffer *first_phases, *phase_steps; /* see cn_transfer_tables */
    cn_buffer *bands;                      /* a cn_band for each plane */
} cn_spectrum;

cornu_status cn_spectrum_create(cn_arena *arena, const cn_geometry *geometry, cn_spectrum *spectrum,
                                cn_error *error);
void cn_spectrum_destroy(cn_spectrum *spectrum);

/* The size of one padded complex plane. */
size_t cn_spectrum_bytes(const cn_geometry *geometry);

/* Scaled so that the plain inverse transform gives the contrast back. */
void cn_spectrum_transform(const cn_spectrum *spectrum, const cn_buffer *contrast,
                           cn_buffer *waves);

/* How many planes of this size make a batch: within `most_bytes` and a share of the memory left,
 * and at least one. */
int cn_spectrum_batch(const cn_spectrum *spectrum, size_t plane_bytes, size_t most_bytes);

/* Before and after kernels that lower the squared amplitudes in `minimum`. */
void cn_spectrum_begin_minimum(const cn_spectrum *spectrum, cn_buffer *minimum);
void cn_spectrum_end_minimum(const cn_spectrum *spectrum, cn_buffer *minimum);

#endif
