/* A calibration in physical terms, free of any fit's grid, and its file: see docs/calibration.md.
 */
#ifndef CN_HOLO_FIT_INSTRUMENT_H
#define CN_HOLO_FIT_INSTRUMENT_H

#include "holo/fit/optics/calibration.h"
#include "operation/step.h"

#include <stdio.h>

typedef struct cn_instrument {
    double wavelength, pixel, index, source_distance; /* as the parameters; 0 for a plane wave */
    double aperture, edge;                            /* numerical; 0 where none is seen */
    double rim; /* the numerical aperture at which the terms have their values */
    double values[CN_OPTICS_UNKNOWNS]; /* the pupil's terms, for particles at either sign of z */
    cn_optics_belief belief;
    int particles;
} cn_instrument;

/* The step has CN_LIGHT_PARAMETERS. */
cn_instrument cn_instrument_of(const cn_step *step, const cn_layout *layout,
                               const cn_calibration *calibration);
cn_calibration cn_instrument_calibration(const cn_instrument *instrument, const cn_layout *layout);

/* With its terms at another rim. */
cn_instrument cn_instrument_at(const cn_instrument *instrument, double rim);

/* Of the values. False if the precision is not positive definite. */
typedef double cn_optics_covariance[CN_OPTICS_UNKNOWNS][CN_OPTICS_UNKNOWNS];
bool cn_instrument_covariance(const cn_instrument *instrument, cn_optics_covariance covariance);

/* Whether its numbers are such as an instrument can have. If not, the error names the one. */
cornu_status cn_instrument_check(const cn_instrument *instrument, cn_error *error);

/* The instrument has passed its check. */
cornu_status cn_instrument_write(const cn_instrument *instrument, FILE *file, cn_error *error);
cornu_status cn_instrument_parse(const char *text, cn_instrument *instrument, cn_error *error);

#endif
