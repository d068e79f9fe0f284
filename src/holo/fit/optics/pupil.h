/* What the optics do to the light on its way to the sensor. The MTF is drawn into the particles'
 * patches; the aperture and the phase act on the sensor's spectrum. */
#ifndef CN_HOLO_FIT_OPTICS_PUPIL_H
#define CN_HOLO_FIT_OPTICS_PUPIL_H

#include "device/device.h"
#include "holo/fit/layout.h"

/* Sets the response and the aperture of the samples. */
void cn_pupil_sample(const cn_pupil *pupil, const cn_layout *layout, cn_radial_samples *samples);

/* On the way back only the phase is undone, so that the residual can show an aperture that is too
 * narrow. */
void cn_pupil_forward(const cn_pupil *pupil, cn_device *device, const cn_fit_limits *limits,
                      cn_buffer *spectrum);
void cn_pupil_back(const cn_pupil *pupil, cn_device *device, const cn_fit_limits *limits,
                   cn_buffer *spectrum);

/* The phase in waves at (u, v), which count in rims. */
double cn_pupil_wavefront(const cn_pupil *pupil, double u, double v);

/* At each sample, summed over particles: their energy if the aperture passed all, and the part of
 * it that the hologram holds. */
typedef struct cn_aperture_evidence {
    double energy[CN_MAX_SAMPLES], passed[CN_MAX_SAMPLES];
} cn_aperture_evidence;

void cn_aperture_evidence_add(cn_aperture_evidence *evidence, const cn_ring_evidence *rings,
                              const cn_fit_limits *limits);

/* The frequency beyond which these particles show no light, whatever their model. An aperture may
 * lie there that the present model has no light to find. */
float cn_lit_band(const cn_ring_evidence *rings, const cn_fit_limits *limits, int particles);

/* Sets the aperture that lowers the cost most, or none if it is not worth the price. Gives the
 * saving on the one before. */
double cn_pupil_find_aperture(cn_pupil *pupil, const cn_aperture_evidence *evidence,
                              const cn_fit_limits *limits, double price);

#endif
