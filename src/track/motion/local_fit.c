#include "track/motion/local_fit.h"

#include "core/arithmetic.h"
#include "core/random.h"

#include <math.h>

enum {
    MOST_TERMS = 20,
    PROBES = 600,
    TRACERS_PER_TERM = 2,
    /* A place is among the tracers if the nearest is nearer than so many of its own neighbours. */
    COMPANY = 16
};

static const int sizes[] = {8, 12, 20, 32, 48, 72, 110, 170, 280, 440};
enum { SIZES = CN_COUNT(sizes) };

/* Of the weight. It settles the terms that tracers in a plane or on a line leave open. */
#define RIDGE 1e-9
/* Beyond this gain the polynomial is extrapolating. */
#define MOST_GAIN 12.0
/* Of a smoothed velocity's error. At its best, a spline of order 4 has a ninth of the square as
 * bias. */
#define BIAS_SHARE (1.0 / 3)

/* The terms are in order of degree, so one factorisation serves all lower degrees too. */
typedef struct equations {
    const cn_swarm *swarm;
    const cn_neighbour *near;
    const double *at;
    int count, axes, terms;
    double radius;
    double factor[MOST_TERMS][MOST_TERMS]; /* Cholesky's, below the diagonal */
    double sums[3][MOST_TERMS];            /* over the factor */
} equations;

static int term_count(int axes, int degree)
{
    return (degree + 1) * (degree + 2) * (axes == 3 ? degree + 3 : 3) / 6;
}

/* Gives the neighbour's weight. */
static double terms_of(const equations *self, int neighbour, double terms[MOST_TERMS])
{
    const cn_tracer *tracer = &self->swarm->items[self->near[neighbour].index];
    double offset[3];
    for (int axis = 0; axis < 3; axis++)
        offset[axis] = (tracer->at[axis] - self->at[axis]) / self->radius;
    /* Each axis multiplies the terms of the last degree that have no earlier axis in them. */
    int starts[3] = {0}, count = 1;
    terms[0] = 1;
    while (count < self->terms)
        for (int axis = 0, end = count; axis < self->axes; axis++) {
            const int first = starts[axis];
            starts[axis] = count;
            for (int i = first; i < end; i++)
                terms[count++] = offset[axis] * terms[i];
        }
    const double room = 1 - self->near[neighbour].distance2 / (self->radius * self->radius);
    return tracer->weight * room * room;
}

static void divide_by_factor(const equations *self, double vector[MOST_TERMS])
{
    for (int i = 0; i < self->terms; i++) {
        for (int j = 0; j < i; j++)
            vector[i] -= self->factor[i][j] * vector[j];
        vector[i] /= self->factor[i][i];
    }
}

static double dot(const double *a, const double *b, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void solve(equations *self)
{
    self->radius = 1.1 * sqrt(self->near[self->count - 1].distance2) + 1e-9;
    for (int neighbour = 0; neighbour < self->count; neighbour++) {
        double terms[MOST_TERMS] = {0};
        const double weight = terms_of(self, neighbour, terms);
        const double *velocity = self->swarm->items[self->near[neighbour].index].velocity;
        for (int i = 0; i < self->terms; i++) {
            const double weighted = weight * terms[i];
            for (int j = 0; j <= i; j++)
                self->factor[i][j] += weighted * terms[j];
            for (int axis = 0; axis < 3; axis++)
                self->sums[axis][i] += weighted * velocity[axis];
        }
    }
    const double ridge = RIDGE * self->factor[0][0];
    for (int i = 0; i < self->terms; i++) {
        double *row = self->factor[i];
        for (int j = 0; j < i; j++)
            row[j] = (row[j] - dot(row, self->factor[j], j)) / self->factor[j][j];
        row[i] = sqrt(fmax(row[i] - dot(row, row, i), 0) + (i > 0 ? ridge : 0));
    }
    for (int axis = 0; axis < 3; axis++)
        divide_by_factor(self, self->sums[axis]);
}

/* Its product with the sums is this term's coefficient. */
static void picker_of(const equations *self, int term, double picker[MOST_TERMS])
{
    for (int i = 0; i < MOST_TERMS; i++)
        picker[i] = i == term;
    divide_by_factor(self, picker);
}

static int highest_degree(int axes, int count)
{
    int degree = CN_MOST_DEGREE;
    while (degree > 0 && count < TRACERS_PER_TERM * term_count(axes, degree))
        degree--;
    return degree;
}

typedef struct trial {
    double cost, squares[3];
} trial;

/* A swarm that is too small for a model is fitted as cn_local_flow_at would. */
static bool probe(const cn_swarm *swarm, const cn_tracer *tracer, int axes,
                  trial trials[SIZES][CN_MOST_DEGREE])
{
    cn_neighbour near[CN_MOST_FITTED];
    int others = 0;
    for (int i = 0, found = cn_swarm_nearest(swarm, tracer->at, CN_MOST_FITTED, near); i < found;
         i++)
        if (swarm->items[near[i].index].group != tracer->group)
            near[others++] = near[i];
    if (highest_degree(axes, others) == 0)
        return false;
    for (int size = 0; size < SIZES; size++) {
        const int count = CN_MIN(sizes[size], others), highest = highest_degree(axes, count);
        equations fit = {swarm, near, tracer->at, count, axes, term_count(axes, highest)};
        solve(&fit);
        double picker[MOST_TERMS];
        picker_of(&fit, 0, picker);
        for (int degree = 1; degree <= CN_MOST_DEGREE; degree++) {
            trial *tried = &trials[size][degree - 1];
            double square = 0;
            for (int axis = 0; axis < 3; axis++) {
                const double miss =
                    tracer->velocity[axis] -
                    dot(picker, fit.sums[axis], term_count(axes, CN_MIN(degree, highest)));
                tried->squares[axis] += miss * miss;
                square += miss * miss;
            }
            /* Distances, not their squares, so that a few wrong links do not decide. */
            tried->cost += sqrt(tracer->weight * square);
        }
    }
    return true;
}

cn_local_model cn_local_model_of(const cn_swarm *swarms, int32_t count, int axes, double tick)
{
    double total = 0, probes = 0, least = INFINITY;
    for (int32_t i = 0; i < count; i++)
        total += swarms[i].tree.count;
    trial trials[SIZES][CN_MOST_DEGREE] = {0};
    uint64_t seen = 0;
    for (const cn_swarm *swarm = swarms; swarm < swarms + count; swarm++)
        for (int i = 0; i < swarm->tree.count; i++)
            if (cn_random_share(0, seen++) * total < PROBES)
                probes += probe(swarm, &swarm->items[i], axes, trials);
    cn_local_model best = {axes};
    for (int size = 0; size < SIZES && probes > 0; size++)
        for (int degree = 1; degree <= highest_degree(axes, sizes[size]); degree++) {
            const trial *tried = &trials[size][degree - 1];
            if (tried->cost >= least)
                continue;
            least = tried->cost;
            best = (cn_local_model){axes,
                                    degree,
                                    sizes[size],
                                    tick,
                                    {tried->squares[0] / probes, tried->squares[1] / probes,
                                     tried->squares[2] / probes}};
        }
    return best;
}

static bool is_among_tracers(const cn_swarm *swarm, cn_neighbour nearest, double cell)
{
    cn_neighbour company[COMPANY];
    const int count = cn_swarm_nearest(swarm, swarm->items[nearest.index].at, COMPANY, company);
    return sqrt(nearest.distance2) <= sqrt(company[count - 1].distance2) + cell;
}

/* From the scatter between the groups' shares in the velocity. Each residual is widened by what the
 * fit has taken from it. */
static void find_errors(const equations *fit, const double *picker, cn_local_flow *flow)
{
    double shares[CN_TRACER_GROUPS][3] = {0};
    for (int neighbour = 0; neighbour < fit->count; neighbour++) {
        const cn_tracer *tracer = &fit->swarm->items[fit->near[neighbour].index];
        double terms[MOST_TERMS] = {0};
        const double weight = terms_of(fit, neighbour, terms);
        divide_by_factor(fit, terms);
        const double influence = weight * dot(picker, terms, fit->terms);
        const double freedom = fmax(1 - weight * dot(terms, terms, fit->terms), 0.01);
        flow->gain += influence * influence;
        for (int axis = 0; axis < 3; axis++)
            shares[tracer->group][axis] +=
                influence / freedom *
                (tracer->velocity[axis] - dot(fit->sums[axis], terms, fit->terms));
    }
    for (int axis = 0; axis < 3; axis++) {
        double variance = 0;
        for (int group = 0; group < CN_TRACER_GROUPS; group++)
            variance += shares[group][axis] * shares[group][axis];
        flow->errors[axis] = sqrt(variance * CN_TRACER_GROUPS / (CN_TRACER_GROUPS - 1));
    }
}

/* What a fit flattens grows as a power of its radius, so a wider fit shows how much that is. */
static void add_flattening(const equations *fit, int degree, int wider_count, cn_local_flow *flow)
{
    equations wider = {fit->swarm, fit->near, fit->at, wider_count, fit->axes, fit->terms};
    solve(&wider);
    double picker[MOST_TERMS];
    picker_of(&wider, 0, picker);
    const double ratio = (double)wider_count / fit->count;
    const double growth = pow(ratio, (degree == 1 ? 2.0 : 4.0) / fit->axes) - 1;
    for (int axis = 0; axis < 3; axis++) {
        const double change = dot(picker, wider.sums[axis], wider.terms) - flow->velocity[axis];
        const double variance = flow->errors[axis] * flow->errors[axis];
        const double beyond_noise = fmax(change * change - variance * (1 - 1 / ratio), 0);
        flow->errors[axis] = sqrt(variance + beyond_noise / (growth * growth));
    }
}

/* The smoother straightens all tracks that pass a place alike, so that part of their errors does
 * not show as scatter. It cannot pass the change of velocity in a frame. */
static void add_straightening(const equations *fit, double tick, cn_local_flow *flow)
{
    double change = 0, errors[3] = {0};
    for (int axis = 0; axis < 3; axis++) {
        change = hypot(change, tick * dot(flow->gradient[axis], flow->velocity, 3));
        for (int i = 0; i < fit->count; i++)
            errors[axis] += fit->swarm->items[fit->near[i].index].errors[axis] / (double)fit->count;
    }
    for (int axis = 0; axis < 3; axis++)
        flow->errors[axis] = hypot(flow->errors[axis], fmin(BIAS_SHARE * errors[axis], change));
}

bool cn_local_flow_at(const cn_swarm *swarm, const cn_local_model *model, double cell,
                      const double at[3], cn_local_flow *flow)
{
    cn_neighbour near[CN_MOST_FITTED * 3 / 2];
    const int wider_count = cn_swarm_nearest(swarm, at, model->neighbours * 3 / 2, near);
    const int count = CN_MIN(wider_count, model->neighbours);
    const int degree = CN_MIN(model->degree, highest_degree(model->axes, count));
    if (degree == 0 || !is_among_tracers(swarm, near[0], cell))
        return false;
    equations fit = {swarm, near, at, count, model->axes, term_count(model->axes, degree)};
    solve(&fit);
    *flow = (cn_local_flow){0};
    double picker[MOST_TERMS];
    for (int along = 0; along < model->axes; along++) {
        picker_of(&fit, 1 + along, picker);
        for (int axis = 0; axis < 3; axis++)
            flow->gradient[axis][along] = dot(picker, fit.sums[axis], fit.terms) / fit.radius;
    }
    picker_of(&fit, 0, picker);
    for (int axis = 0; axis < 3; axis++)
        flow->velocity[axis] = dot(picker, fit.sums[axis], fit.terms);
    find_errors(&fit, picker, flow);
    if (wider_count == count * 3 / 2)
        add_flattening(&fit, degree, wider_count, flow);
    add_straightening(&fit, model->tick, flow);
    return flow->gain <= MOST_GAIN;
}
