/* What the multi-exposure kernels share with the host. */
#ifndef CN_SPECKLE_MESI_FIT_H
#define CN_SPECKLE_MESI_FIT_H

/* The planes of a fit's state. The first four are the best values so far, the next four those on
 * trial. The rate is 1/tau. */
enum {
    CN_RATE,
    CN_RHO,
    CN_BETA,
    CN_NOISE,
    CN_UNKNOWNS,
    CN_COST = 2 * CN_UNKNOWNS,
    CN_DAMPING,
    CN_FIT_PLANES
};

/* Fills the state at the start. */
#define CN_UNFITTED 1e30f

typedef struct cn_mesi_fit {
    int width, height, exposures;
    float least_rate, greatest_rate;
    float least_rho;
    float least_beta, greatest_beta; /* equal where beta is given */
    float greatest_noise;            /* 0 where it is not */
} cn_mesi_fit;

#endif
