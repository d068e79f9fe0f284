/* How the sums over a window become a result. Kernels share this file with the host. */
#ifndef CN_SPECKLE_RECIPE_H
#define CN_SPECKLE_RECIPE_H

/* The models come first, in the order of the parameter `model`, and give flow. */
enum {
    CN_BANDYOPADHYAY,
    CN_SIMPLE,
    CN_FERCHER_BRIERS,
    CN_GAUSSIAN,
    CN_CONTRAST,
    CN_CONTRAST_SQUARED,
    CN_WINDOW_MEAN,
    CN_MOMENTS /* no result of a window, but what moments.h makes of the last two */
};

typedef struct cn_recipe {
    int result;
    float lost_samples;        /* the variance is divided by N less this */
    float gain, dark_variance; /* counts per electron, and counts squared */
    float least_mean;          /* dimmer windows have no result */
    float inverse_beta;
    float flow_scale; /* multiplies T/tau */
} cn_recipe;

#endif
