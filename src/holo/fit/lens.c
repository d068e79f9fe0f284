#include "holo/fit/lens.h"

#include "core/arithmetic.h"

#include <math.h>

/* Never zero, so that a frequency can still show that it was cut in error. */
static const double LEAST_PASSED = 0.02;

/* The share of the discs' energy that a lens must account for. Less is taken for chance, or for
 * the aliasing of fine fringes. */
static const double LEAST_EFFECT = 0.04;

/* Where the data say nothing, a lens that only ever dims still bounds the sizes about this well. */
static const double MOST_SIZE_DOUBT = 0.1;

/* Frequency times radius, well past the first zero of a disc's spectrum at 0.61. */
static const float SECOND_LOBE = 0.7f;

enum { MOST_SAMPLED = 200 };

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

    /* Judged on the light before the lens: one that is in use would hide the frequencies it cuts.
     */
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

/* Over a stretch of nodes the lens is free in its height and its slope. The last term is the common
 * log of the radius. */
enum { STRETCH = 6, STRETCHES = CN_MAX_NODES / STRETCH + 1, LENS_TERMS = 2, TERMS = 3 };

typedef double normal_matrix[TERMS][TERMS];

/* Adds one disc, `copies` times, to the matrix of each stretch. */
static void add_disc(const cn_radial_sample *nodes, int node_count, const cn_disc *disc, int copies,
                     normal_matrix *normals)
{
    double light[CN_MAX_NODES], growth[CN_MAX_NODES], energy = 1e-30;
    int count = 0;
    for (; count < node_count && nodes[count].frequency < disc->slab_band; count++) {
        const cn_radial_sample *node = &nodes[count];
        const double x = 2 * CN_PI * disc->radius * node->frequency;
        const double heard = sqrtf(node->area * node->weight) * node->lens * node->response;
        light[count] = heard * j1(x) / x;
        growth[count] = heard * j0(x);
        energy += light[count] * light[count];
    }
    const double scale = (double)copies * disc->energy / energy;
    for (int k = 0; k < count; k++) {
        const double change[TERMS] = {light[k], light[k] * (k % STRETCH), growth[k]};
        for (int i = 0; i < TERMS; i++)
            for (int j = 0; j < TERMS; j++)
                normals[k / STRETCH][i][j] += scale * change[i] * change[j];
    }
}

/* What is known of the radius once the lens has taken up all it can. Spoils the matrix. */
static double size_information(normal_matrix normal)
{
    for (int term = 0; term < LENS_TERMS; term++)
        for (int i = term + 1; i < TERMS; i++)
            for (int j = term + 1; j < TERMS; j++)
                normal[i][j] -= normal[i][term] * normal[term][j] / (normal[term][term] + 1e-9);
    return fmax(normal[LENS_TERMS][LENS_TERMS], 0);
}

/* Discs of one size show it only by the second lobe of their spectrum. If the lens cuts that, a
 * wide range of sizes fits alike, each with its own lens and strength. */
static bool is_size_hidden(const cn_radial_sample *nodes, int node_count, const cn_discs *discs)
{
    const cn_disc *const first = discs->items, *const end = first + discs->count;
    float sum = 0;
    int witnesses = 0, alike = 0;
    for (const cn_disc *disc = first; disc < end; disc++) {
        if (CN_SHOWS_LENS(disc)) {
            sum += logf(disc->radius);
            witnesses++;
        }
    }
    const float radius = expf(sum / (float)CN_MAX(witnesses, 1));
    for (const cn_disc *disc = first; disc < end; disc++)
        alike += CN_SHOWS_LENS(disc) && fabsf(disc->radius - radius) < 0.12f * radius;
    int lobe = 0;
    while (lobe < node_count - 1 && nodes[lobe].frequency * radius < SECOND_LOBE)
        lobe++;
    return alike >= 0.9 * witnesses && nodes[lobe].lens < 0.1f;
}

float cn_lens_size_doubt(const cn_radial_sample *nodes, int node_count, const cn_discs *discs)
{
    if (is_size_hidden(nodes, node_count, discs))
        return (float)MOST_SIZE_DOUBT;
    normal_matrix normals[STRETCHES] = {{{0}}};
    const int stride = discs->count / MOST_SAMPLED + 1;
    for (int i = 0; i < discs->count; i += stride)
        if (CN_SHOWS_LENS(&discs->items[i]))
            add_disc(nodes, node_count, &discs->items[i], stride, normals);
    double information = 1 / (MOST_SIZE_DOUBT * MOST_SIZE_DOUBT);
    for (int stretch = 0; stretch < STRETCHES; stretch++)
        information += size_information(normals[stretch]);
    return (float)(1 / sqrt(information));
}
