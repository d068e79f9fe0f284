/* What the kernels of moments.h share with the host. */
#ifndef CN_SPECKLE_MOMENTS_PLAN_H
#define CN_SPECKLE_MOMENTS_PLAN_H

/* The planes of a map of moments: the variance of the light, the square of its mean, and where it
 * is measured the part of the variance that two frames share. */
enum { CN_VARIANCE_PLANE, CN_SQUARE_PLANE, CN_STATIC_PLANE, CN_MOST_PLANES };

typedef struct cn_moments_plan {
    int width, height, radius;
    float run;
    float lost_samples;   /* the variances that come in were divided by N less this */
    float offset;         /* still to be subtracted from the means */
    float least_mean;     /* dimmer windows have no result */
    float gain;           /* counts per electron */
    float dark_variance;  /* new in each frame */
    float fixed_variance; /* of pixels, and the same in each frame */
    float flicker;        /* see flicker.h */
} cn_moments_plan;

/* Maps of K have lost the windows' light, which would have weighed them; see moments.clh. */
typedef struct cn_unweighted {
    float
        common; /* the share of the variance that a window's samples have in common; 0 for frames */
    float skew; /* what pixels and window make of the third cumulant that the exposure gives */
} cn_unweighted;

/* In the place of a static share: the one that the moments show. */
#define CN_MEASURED_SHARE (-1.0f)

#endif
