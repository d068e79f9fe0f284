/* The transfer function of a sweep, in the form that its kernels use.
 *
 * Phases are 32-bit fractions of a cycle, worked out in double precision. Plane k has the phase
 * first + k * step, which wraps exactly, so the error stays below 1e-9 k radians at any distance.
 */
#ifndef CN_HOLO_TRANSFER_H
#define CN_HOLO_TRANSFER_H

#include "holo/optics.h"

/* Marks an evanescent wave in the table of first phases. No other wave has this value. */
#define CN_EVANESCENT 1u

/* The transfer function is even, so tables hold the frequencies 0 <= kx <= padded_width / 2 and
 * 0 <= ky <= padded_height / 2, a row for each ky. */
size_t cn_transfer_table_size(const cn_geometry *geometry);
void cn_transfer_tables(cn_device *device, const cn_geometry *geometry, uint32_t *first,
                        uint32_t *step);

/* A plane keeps the frequencies with |kx| <= x and |ky| <= y. */
typedef struct cn_band {
    int32_t x, y;
} cn_band;

cn_band cn_transfer_band(const cn_geometry *geometry, int plane);

#endif
