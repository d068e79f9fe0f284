/* All that is known of an instrument, and of the materials that it has seen. */
#ifndef CN_HOLO_FIT_OPTICS_CALIBRATION_H
#define CN_HOLO_FIT_OPTICS_CALIBRATION_H

#include "holo/fit/solve/shared.h"

typedef struct cn_calibration {
    cn_pupil pupil;
    float log_amplitude;
    cn_optics_belief belief;
    cn_aperture_evidence aperture;
    int particles; /* that it was learnt from */

    int index_count;
    float indices[CN_MAX_MATERIALS - 1]; /* of spheres, over the medium's */
} cn_calibration;

#endif
