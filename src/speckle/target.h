/* Measures a set-up on frames of a still target.
 *
 * Each frame is divided by its smooth beam, as uneven light would pass for large speckles. Two
 * pixels a and b then give <(a - b)^2> / 2<ab>. Far apart that is K^2, and nearer it falls with
 * their correlation. What differs between two frames of the same speckle is the camera's noise. */
#ifndef CN_SPECKLE_TARGET_H
#define CN_SPECKLE_TARGET_H

#include "image/smooth.h"
#include "speckle/calibration.h"
#include "speckle/intake.h"
#include "speckle/survey.h"

typedef struct cn_pair_sums {
    double differences, products;
} cn_pair_sums;

/* Sums over the lit pixels of two frames of the same speckle, whose difference is d. */
typedef struct cn_noise_sums {
    double count, light, light_squares;
    double halves, weighted_halves; /* d^2 / 2, and that times the light */
    double neighbours;              /* d times its right neighbour's, over 2 */
} cn_noise_sums;

/* Starts as zeros. Release it also after a failure. */
typedef struct cn_target {
    cn_speckle_intake intake;
    cn_smooth smooth;
    cn_buffer *dark, *light, *even, *copy, *sums;
    float *host_sums, *cells;
    float *frames[2]; /* on the host: the light of the newest, and of the one before */
    float *host_even;
    double *totals; /* tables of sums from the top left corner */

    double count, light_sum, peak,
        clipped_share; /* the shares and the light are sums over frames */
    double lit, inverse_beam, inverse_square_beam; /* sums over lit pixels */
    cn_pair_sums pairs[CN_PAIRINGS];
    cn_pair_sums held; /* in time, of the frames that show the speckle of the one before */
    double held_frames, held_squares; /* their number, and the sum of their far K^2 */
    cn_noise_sums noise;
    double variances[CN_CALIBRATED_WINDOWS], squares[CN_CALIBRATED_WINDOWS]; /* sums over windows */
    cn_frame_metadata dark_metadata;
    double dark_level, dark_spread; /* the dark frame's mean and variance */
} cn_target;

typedef struct cn_target_findings {
    cn_speckle_calibration calibration;
    bool knows_gain;
    double mean, peak, clipped_share;
    double
        likeness; /* the correlation of each frame's speckle with the one before, between moves */
} cn_target_findings;

cornu_status cn_target_start(cn_target *target, cn_step *step);
cornu_status cn_target_add(cn_target *target, cn_step *step);
cornu_status cn_target_conclude(const cn_target *target, cn_step *step,
                                cn_target_findings *findings);
void cn_target_release(cn_target *target);

#endif
