/* The likeliest path along one track, with its errors: a smoothing spline, computed as a Kalman
 * smoother in the form of two information filters (Fraser and Potter 1969). These assume
 * nothing of position and velocity, so the result depends on neither origin nor uniform motion. */
#ifndef CN_TRACK_SPLINE_H
#define CN_TRACK_SPLINE_H

#include <stdbool.h>

enum { CN_LEAST_ORDER = 2, CN_MOST_ORDER = 4, CN_DERIVATIVES = 3 };

/* x and y, which have the same weights; or z and a zero. */
typedef struct cn_sample {
    double ticks, at[2];
    double weight; /* the inverse of its variance, over that of a usual position */
} cn_sample;

/* The state is the position and its derivatives below the order. The highest of them walks at
 * random, and so may the position itself. Variances are over that of a usual position. */
typedef struct cn_path_model {
    int order;
    double roughness, diffusion; /* the variances that those two gain in a tick */
    /* At the highest order, the acceleration may swing about 0, as in eddies: this is the square of
     * its angular frequency, in radians a tick. */
    double stiffness;
    /* At order 3, it may fade, as in turbulence (Sawford 1991): this is the rate in a tick. */
    double fading;
    double spreads[CN_MOST_ORDER]; /* variances at the start, from the acceleration on */
} cn_path_model;

/* With n samples of variance R in each of d axes, -2 log L = d (log_volume + n log R) + squares /
 * R, apart from a constant. */
typedef struct cn_misfit_sums {
    double log_volume, squares;
} cn_misfit_sums;

/* n counts the samples after the first two. There must be two. */
cn_misfit_sums cn_spline_misfit(const cn_path_model *model, const cn_sample *samples, int count);

typedef struct cn_path_point {
    double values[2][CN_DERIVATIVES]; /* um and ticks; NaN for what is not known */
    double variances[CN_DERIVATIVES];
} cn_path_point;

/* What some samples say of the state s: -2 log L = s' matrix s - 2 vector' s + constant. */
typedef struct cn_information {
    double matrix[CN_MOST_ORDER][CN_MOST_ORDER], vectors[2][CN_MOST_ORDER];
} cn_information;

/* `scratch` has room for `count`, which is 2 or more. Gives the `squares` of the whole track. */
double cn_spline_smooth(const cn_path_model *model, const cn_sample *samples, int count,
                        cn_information *scratch, cn_path_point *points);

/* The same for the variances alone. */
void cn_spline_variances(const cn_path_model *model, const cn_sample *samples, int count,
                         cn_information *scratch, cn_path_point *points);

#endif
