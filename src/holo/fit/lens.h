/* The share of each frequency that the optics pass, learnt from the particles.
 *
 * A lens blurs all particles alike, so the discs together show it: where it passes less than the
 * model assumes, their residuals all point against their own light. */
#ifndef CN_HOLO_FIT_LENS_H
#define CN_HOLO_FIT_LENS_H

#include "holo/fit/discs.h"

/* Sums over the discs at one node, each disc scaled to the same energy. */
typedef struct cn_lens_evidence {
    float match;  /* of the residual with the disc's light */
    float energy; /* of that light */
} cn_lens_evidence;

/* Updates `passed`, which starts as ones and stays so unless the evidence is clear. `total` is the
 * sum of the discs' squared significances. Gives the factor by which strengths must grow to go with
 * the new values, or 0 if they are unchanged. */
float cn_lens_learn(const cn_lens_evidence *evidence, int nodes, double total, float *passed);

/* The standard error in the log of the radius that all discs share, because a change of the lens
 * could make up for most of it. `nodes` hold the lens and the weights in use. */
float cn_lens_size_doubt(const cn_radial_sample *nodes, int node_count, const cn_discs *discs);

#endif
