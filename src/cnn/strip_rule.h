/* The 3 x 3 templates that run in strips, as the host and gpu_strips.cl both see them. */
#ifndef CN_CNN_STRIP_RULE_H
#define CN_CNN_STRIP_RULE_H

/* The variants: one linear layer; two that feed each other cell by cell; one layer with a ramp of
 * the differences of y; and one with an even function of the differences of x, times these. */
#define CN_LINEAR_STRIPS 1
#define CN_PAIR_STRIPS 2
#define CN_RAMP_STRIPS 3
#define CN_FLOW_STRIPS 4

/* As in cn_cell_layer and cn_coupling. `cross` weighs the other layer's y. Mesa 22 gets the
 * size of an array of arrays wrong. */
typedef struct cn_strip_rule {
    float weights[2 * 9], keep[2], cross[2];
    float gain, slope, offset;
} cn_strip_rule;

/* A strip is one band wide. It takes as many steps on its way down the image as registers hold. */
#define CN_STRIP_STEPS(variant)                                                                    \
    ((variant) == CN_LINEAR_STRIPS ? 12 : (variant) == CN_PAIR_STRIPS ? 6 : 8)
#define CN_STRIPS_PER_UNIT 8
#define CN_STRIP_HALO(variant) ((CN_STRIP_STEPS(variant) + 3) / 4 * 4)
#define CN_STRIP_WIDTH(variant) (128 - 2 * CN_STRIP_HALO(variant))

#endif
