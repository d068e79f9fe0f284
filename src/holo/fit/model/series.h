/* A sphere's Lorenz-Mie series, as the kernels hold it. */
#ifndef CN_HOLO_FIT_MODEL_SERIES_H
#define CN_HOLO_FIT_MODEL_SERIES_H

/* Wiscombe's count, for the size parameter x. */
#define CN_MIE_TERMS(x) ((x) + 4 * powf(x, 1.0f / 3) + 2)

enum { CN_TERM_ITEMS = 128 };

/* A GPU loads four members at once, and a table needs the first four only. */
typedef struct __attribute__((aligned(16))) cn_mie_term {
    float keep, bend; /* of the recurrence that leads to the next term's angular function */
    float sums[6];    /* (n + 1/2)(a + b) and its derivatives, in the order of a shape's rows */
} cn_mie_term;

#endif
