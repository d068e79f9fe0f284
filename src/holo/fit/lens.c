#include "holo/fit/lens.h"

#include "core/arithmetic.h"

#include <math.h>

/* Never zero, so that a frequency can still show that it was cut in error. */
static const double LEAST_PASSED = 0.02;

/* The share of the discs' energy that a lens must account for. Less is taken for chance, or for
 * the aliasing of fine fringes. */
static const double LEAST_EFFECT = 0.04;

typedef struct run {
    double sum, weight;
    int end;
} run;

/* The closest curve that never rises, by pooling neighbours that would. */
static void fit_falling(const cn_lens_evidence *evidence, int nodes, const float *passed,
                        double *curve)
{
    run runs[CN_MAX_NODES];
    int count = 0;
    for (int k = 0; k < nodes; k++) {
        run last = {(evidence[k].energy + evidence[k].match) / passed[k],
                    evidence[k].energy / (passed[k] * passed[k]) + 1e-20, k + 1};
        for (; count > 0 && runs[count - 1].sum * last.weight <= last.sum * runs[count - 1].weight;
             count--) {
            last.sum += runs[count - 1].sum;
            last.weight += runs[count - 1].weight;
        }
        runs[count++] = last;
    }
    for (int i = 0, k = 0; i < count; i++)
        for (; k < runs[i].end; k++)
            curve[k] = runs[i].sum / runs[i].weight;
}

/* The mean of the curve over the lowest frequencies that hold this share of the energy. */
static double mean_over(const cn_lens_evidence *evidence, int nodes, const double *curve,
                        double share)
{
    double all = 0, energy = 1e-20, sum = 0;
    for (int k = 0; k < nodes; k++)
        all += evidence[k].energy;
    for (int k = 0; k < nodes && energy < share * all; k++) {
        energy += evidence[k].energy;
        sum += evidence[k].energy * curve[k];
    }
    return sum / energy;
}

float cn_lens_learn(const cn_lens_evidence *evidence, int nodes, double total, float *passed)
{
    double curve[CN_MAX_NODES] = {0}, squares[CN_MAX_NODES] = {0};
    fit_falling(evidence, nodes, passed, curve);
    const double low = mean_over(evidence, nodes, curve, 0.1);
    if (!(low > 0.2 && low < 5))
        return 0;
    for (int k = 0; k < nodes; k++) {
        curve[k] = CN_CLAMP(curve[k] / low, LEAST_PASSED, 1);
        squares[k] = curve[k] * curve[k];
    }

    /* Judged on the light before the lens: one that is in use would hide the frequencies it cuts. */
    cn_lens_evidence before[CN_MAX_NODES];
    for (int k = 0; k < nodes; k++)
        before[k] = (cn_lens_evidence){.energy = evidence[k].energy / (passed[k] * passed[k])};
    const double mean = mean_over(before, nodes, curve, 1);
    const double effect = 1 - mean * mean / mean_over(before, nodes, squares, 1);
    const bool in_use = passed[nodes - 1] < 1;
    if (!in_use && effect < LEAST_EFFECT + 20 / total)
        return 0;

    /* Discs that have not settled can mimic a lens. It is given up when they no longer do. */
    const bool stays = effect > LEAST_EFFECT / 2;
    for (int k = 0; k < nodes; k++)
        passed[k] = stays ? (float)curve[k] : 1;
    return (float)(stays ? low : low * mean);
}
