/* A sphere's Lorenz-Mie series, as the kernels hold it. */
#ifndef CN_HOLO_FIT_MODEL_SERIES_H
#define CN_HOLO_FIT_MODEL_SERIES_H

/* Wiscombe's count, for the size parameter x. */
#define CN_MIE_TERMS(x) ((x) + 4 * powf(x, 1.0f / 3) + 2)

typedef struct cn_mie_term {
    float sums[6];    /* (n + 1/2)(a + b) and its derivatives, in the order of a shape's rows */
    float keep, bend; /* of the recurrence that leads to the next term's angular function */
} cn_mie_term;

#endif
