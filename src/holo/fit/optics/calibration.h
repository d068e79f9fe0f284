/* All that is known of an instrument. */
#ifndef CN_HOLO_FIT_OPTICS_CALIBRATION_H
#define CN_HOLO_FIT_OPTICS_CALIBRATION_H

#include "holo/fit/solve/shared.h"

typedef struct cn_calibration {
    cn_pupil pupil;
    float log_amplitude;
    cn_optics_belief belief;
    cn_aperture_evidence aperture;
    int particles; /* that it was learnt from */
} cn_calibration;

#endif
