/* What `speckle calibrate` measures of a set-up, and the file that holds it. */
#ifndef CN_SPECKLE_CALIBRATION_H
#define CN_SPECKLE_CALIBRATION_H

#include "operation/step.h"

/* The odd windows from 3 on whose bias is measured. */
enum { CN_CALIBRATED_WINDOWS = 15, CN_WIDEST_CALIBRATED = 2 * CN_CALIBRATED_WINDOWS + 1 };

typedef struct cn_speckle_calibration {
    double beta;                  /* K^2 of a still target, in a window without bounds */
    double width_px, height_px;   /* of a speckle, at half height */
    double gain;                  /* counts per electron */
    double dark_level;            /* counts */
    double dark_variance;         /* counts squared, from frame to frame */
    double dark_pattern_variance; /* counts squared, from pixel to pixel */
    double
        seen[CN_CALIBRATED_WINDOWS]; /* the share of the variance within a window; 0 if unknown */
} cn_speckle_calibration;

/* The text of a calibration file. Errors start with "calibration:". */
cornu_status cn_speckle_calibration_parse(const char *text, cn_speckle_calibration *calibration,
                                          cn_error *error);
cornu_status cn_speckle_calibration_write(const cn_speckle_calibration *calibration, FILE *file,
                                          cn_error *error);

/* The share of the speckle's variance that the pixels of a square window have in common, and that
 * its own variance therefore misses. Where the bias is unknown, pixels count as independent. */
double cn_common_share(const cn_speckle_calibration *calibration, int side);

#endif
