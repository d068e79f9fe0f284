#include "linking/flow.h"

#include "linking/statistics.h"

#include <math.h>

enum { NEIGHBOURS = 12, REFITS = 2 };

/* Holds the gradient back where few guides, or guides on one side, leave it open. */
#define GRADIENT_DAMPING 0.02

typedef struct neighbourhood {
    int count;
    double terms[NEIGHBOURS][4]; /* 1, and the offset over the neighbourhood's radius */
    const double *steps[NEIGHBOURS];
} neighbourhood;

static void gather(const cn_tree *tree, const cn_guide *guides, const double at[3],
                   neighbourhood *near)
{
    static const double unscaled[3] = {1, 1, 1};
    cn_neighbour found[NEIGHBOURS];
    const int count = cn_tree_nearest(tree, at, unscaled, INFINITY, NEIGHBOURS, found);
    near->count = 0;
    for (int i = 0; i < count; i++) {
        if (found[i].distance2 == 0)
            continue;
        const cn_guide *guide = &guides[found[i].index];
        const double radius = sqrt(found[count - 1].distance2);
        double *terms = near->terms[near->count];
        terms[0] = 1;
        for (int axis = 0; axis < 3; axis++)
            terms[1 + axis] = (guide->at[axis] - at[axis]) / radius;
        near->steps[near->count++] = guide->step;
    }
}

/* Fits again, with less weight on guides that are far away or that the last fit explains badly. */
static cn_regression refit(const neighbourhood *near, const cn_regression *last)
{
    double misfits[NEIGHBOURS] = {0}, sorted[NEIGHBOURS];
    for (int i = 0; i < near->count; i++) {
        for (int axis = 0; axis < 3; axis++) {
            double difference = near->steps[i][axis];
            for (int term = 0; term < 4; term++)
                difference -= last->sums[axis][term] * near->terms[i][term];
            misfits[i] += difference * difference;
        }
        sorted[i] = misfits[i];
    }
    const double tolerated = 3 * cn_quantile(sorted, near->count, 0.5) + 1e-30;
    cn_regression fit = {.terms = 4, .values = 3};
    for (int i = 0; i < near->count; i++) {
        const double *terms = near->terms[i];
        const double distance2 = terms[1] * terms[1] + terms[2] * terms[2] + terms[3] * terms[3];
        const double uncertainty = (1 + misfits[i] / tolerated) * (1 + 2 * distance2);
        cn_regression_add(&fit, terms, near->steps[i], 1 / (uncertainty * uncertainty));
    }
    for (int term = 1; term < 4; term++)
        fit.matrix[term][term] += fit.matrix[0][0] * (near->count < 6 ? 1 : GRADIENT_DAMPING);
    cn_regression_solve(&fit);
    return fit;
}

bool cn_flow_at(const cn_tree *tree, const cn_guide *guides, const double at[3], double step[3])
{
    neighbourhood near;
    gather(tree, guides, at, &near);
    if (near.count == 0)
        return false;
    cn_regression fit = {0};
    for (int axis = 0; axis < 3; axis++) {
        double steps[NEIGHBOURS];
        for (int i = 0; i < near.count; i++)
            steps[i] = near.steps[i][axis];
        fit.sums[axis][0] = cn_quantile(steps, near.count, 0.5);
    }
    for (int round = 0; round < REFITS; round++)
        fit = refit(&near, &fit);
    for (int axis = 0; axis < 3; axis++)
        step[axis] = fit.sums[axis][0];
    return true;
}
