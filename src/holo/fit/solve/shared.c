#include "holo/fit/solve/shared.h"

#include "core/arithmetic.h"

#include <math.h>
#include <string.h>

enum { OWN = CN_OWN_PARAMETERS, LOCAL = CN_ALL_PARAMETERS + CN_TRAITS, N = CN_SHARED_UNKNOWNS };

/* The spreads that instruments have: of a pupil term, and of the log of the amplitude factor, which
 * is 1 for a perfect one and about 0.7 for a microscope. */
static const double TERM_SPREAD = 2, LOG_AMPLITUDE = -0.1, LOG_AMPLITUDE_SPREAD = 0.25;

/* The precision that holds an unknown still, and that which keeps one without data finite. */
static const double FIXED = 1e18, LEAST_PRECISION = 1;

/* Steps that the linear model bears. */
static const double LONGEST_TERM_STEP = 0.6, LONGEST_TRAIT_STEP = 0.4;

cn_optics_belief cn_optics_belief_initial(void)
{
    cn_optics_belief belief = {0};
    for (int term = 0; term < CN_PUPIL_TERMS; term++)
        belief.precision[term][term] = 1 / (TERM_SPREAD * TERM_SPREAD);
    const double precision = 1 / (LOG_AMPLITUDE_SPREAD * LOG_AMPLITUDE_SPREAD);
    belief.precision[CN_LOG_AMPLITUDE][CN_LOG_AMPLITUDE] = precision;
    belief.pulls[CN_LOG_AMPLITUDE] = precision * LOG_AMPLITUDE;
    return belief;
}

/* One particle's equations, with its material's means as three more unknowns. */
typedef struct local_problem {
    double matrix[LOCAL][LOCAL], pulls[LOCAL];
    int places[LOCAL]; /* among the shared unknowns, or -1 */
} local_problem;

/* Gauss-Jordan elimination of one unknown. Its row then says how it follows the others. */
static void eliminate(double *matrix, double *pulls, int size, int pivot)
{
    double *row = matrix + (size_t)pivot * size;
    const double inverse = 1 / fmax(row[pivot], 1e-30);
    for (int j = 0; j < size; j++)
        row[j] *= inverse;
    pulls[pivot] *= inverse;
    for (int i = 0; i < size; i++) {
        const double share = i == pivot ? 0 : matrix[i * size + pivot];
        for (int j = 0; j < size && share != 0; j++)
            matrix[i * size + j] -= share * row[j];
        pulls[i] -= share * pulls[pivot];
    }
}

static void form_local(local_problem *local, const cn_particle *particle,
                       const cn_material *material, int number, const float *equations)
{
    const float *triangle = equations + CN_SUM_PULLS + CN_ALL_PARAMETERS;
    const double precision = 1 / particle->noise;
    memset(local, 0, sizeof *local);
    for (int i = 0; i < CN_ALL_PARAMETERS; i++) {
        local->places[i] = i - OWN;
        local->pulls[i] = precision * equations[CN_SUM_PULLS + i];
        for (int j = 0; j <= i; j++)
            local->matrix[i][j] = local->matrix[j][i] = precision * triangle[CN_TRIANGLE(i, j)];
        local->matrix[i][i] *= 1 + 4e-6; /* more than the sums' rounding */
    }
    local->matrix[CN_LOG_RADIUS][CN_LOG_RADIUS] += 1;

    const bool is_sphere = particle->model == CN_SPHERE;
    const double traits[CN_TRAITS] = {is_sphere ? particle->index : 0, logf(particle->strength),
                                      particle->phase};
    const int places[CN_TRAITS] = {is_sphere ? CN_FIRST_INDEX + number - 1 : -1,
                                   is_sphere ? CN_LOG_AMPLITUDE : CN_DISC_STRENGTH,
                                   is_sphere ? -1 : CN_DISC_PHASE};
    for (int trait = 0; trait < CN_TRAITS; trait++) {
        const int own = CN_INDEX + trait, mean = CN_ALL_PARAMETERS + trait;
        const double weight = particle->prior_weights[trait],
                     apart = traits[trait] - material->mean[trait];
        local->places[mean] = places[trait];
        local->matrix[own][own] += weight;
        local->matrix[mean][mean] = weight;
        local->matrix[own][mean] = local->matrix[mean][own] = -weight;
        local->pulls[own] -= weight * apart;
        local->pulls[mean] = weight * apart;
    }
    for (int pivot = 0; pivot < OWN; pivot++)
        eliminate(local->matrix[0], local->pulls, LOCAL, pivot);
}

void cn_shared_add_particle(cn_shared_problem *problem, const cn_particle *particle,
                            const cn_material *material, int number, const float *equations)
{
    local_problem local;
    form_local(&local, particle, material, number, equations);
    problem->energy += particle->energy / particle->noise;
    for (int i = OWN; i < LOCAL; i++) {
        if (local.places[i] < 0)
            continue;
        problem->pulls[local.places[i]] += local.pulls[i];
        for (int j = OWN; j < LOCAL; j++)
            if (local.places[j] >= 0)
                problem->matrix[local.places[i]][local.places[j]] += local.matrix[i][j];
    }
}

void cn_shared_variances(const cn_shared_problem *problem, const cn_particle *particle,
                         const cn_material *material, int number, const float *equations,
                         double *variances)
{
    local_problem local;
    form_local(&local, particle, material, number, equations);
    for (int own = 0; own <= CN_INDEX; own++) {
        variances[own] = 0;
        for (int i = OWN; i < LOCAL; i++)
            for (int j = OWN; j < LOCAL && local.places[i] >= 0; j++)
                if (local.places[j] >= 0)
                    variances[own] += local.matrix[own][i] * local.matrix[own][j] *
                                      problem->covariance[local.places[i]][local.places[j]];
    }
}

void cn_shared_add_lobes(cn_shared_problem *problem, const cn_particle *particle,
                         const cn_lobe_sums *lobes)
{
    for (int term = CN_COUPLED_TERMS; term < CN_PUPIL_TERMS; term++) {
        const cn_lobe_sums *sums = &lobes[(term - CN_COUPLED_TERMS) / 2];

        /* A particle that is not round has lobes of its own, in two modes or so. */
        const double precision = 1 / fmaxf(particle->noise, sums->excess / 8);
        problem->matrix[term][term] += precision * sums->stiffness;
        problem->pulls[term] += precision * sums->pulls[(term - CN_COUPLED_TERMS) % 2];
    }
}

void cn_shared_add_belief(cn_shared_problem *problem, const cn_optics_belief *belief)
{
    problem->energy += belief->energy;
    for (int i = 0; i < CN_OPTICS_UNKNOWNS; i++) {
        problem->pulls[i] += belief->pulls[i];
        for (int j = 0; j < CN_OPTICS_UNKNOWNS; j++) {
            problem->matrix[i][j] += belief->precision[i][j];
            problem->pulls[i] -= belief->precision[i][j] * problem->values[j];
        }
    }
}

/* With the unknowns in `is_zero` taken to 0. */
static void solve_with(cn_shared_problem *problem, const bool *is_zero, const bool *is_held)
{
    double work[N][2 * N] = {{0}};
    for (int i = 0; i < N; i++) {
        memcpy(work[i], problem->matrix[i], sizeof problem->matrix[i]);
        work[i][i] += is_zero[i] || is_held[i] ? FIXED
                      : i < CN_OPTICS_UNKNOWNS ? 0
                                               : LEAST_PRECISION;
        work[i][N + i] = 1;
    }
    for (int pivot = 0; pivot < N; pivot++) {
        const double inverse = 1 / fmax(work[pivot][pivot], 1e-9);
        for (int j = 0; j < 2 * N; j++)
            work[pivot][j] *= inverse;
        for (int i = 0; i < N; i++) {
            const double share = i == pivot ? 0 : work[i][pivot];
            for (int j = 0; j < 2 * N && share != 0; j++)
                work[i][j] -= share * work[pivot][j];
        }
    }
    for (int i = 0; i < N; i++) {
        problem->steps[i] = 0;
        for (int j = 0; j < N; j++) {
            problem->covariance[i][j] = work[i][N + j];
            problem->steps[i] += work[i][N + j] * (problem->pulls[j] -
                                                   (is_zero[j] ? FIXED * problem->values[j] : 0));
        }
    }
}

/* The term that saves least, if that is less than its price, or else -1. An MTF cannot rise. */
static int cheapest_term(const cn_shared_problem *problem, const bool *is_zero, double price)
{
    int cheapest = -1;
    for (int term = 0; term < CN_PUPIL_TERMS; term++) {
        const double value = problem->values[term] + problem->steps[term];
        const bool brightens =
            (term == CN_MTF_2 || (term == CN_MTF_4 && is_zero[CN_MTF_2])) && value > 0;
        const double saving = brightens ? 0 : value * value / problem->covariance[term][term];
        if (!is_zero[term] && !problem->is_held[term] && saving < price) {
            price = saving;
            cheapest = term;
        }
    }
    return cheapest;
}

static void shorten(cn_shared_problem *problem, const bool *is_zero)
{
    double excess = 1;
    for (int i = 0; i < N; i++)
        excess = fmax(excess, fabs(problem->steps[i]) /
                                  (i < CN_PUPIL_TERMS ? LONGEST_TERM_STEP : LONGEST_TRAIT_STEP));
    problem->saving = 0;
    for (int i = 0; i < N; i++) {
        const double step = is_zero[i] ? -problem->values[i] : problem->steps[i];
        problem->steps[i] = problem->is_held[i] ? 0 : step / excess;
    }
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            problem->saving += problem->steps[i] * problem->matrix[i][j] * problem->steps[j];
}

void cn_shared_solve(cn_shared_problem *problem)
{
    const double price = CN_TERM_PRICE + CN_MODEL_PRECISION * problem->energy;
    bool is_zero[N] = {0};
    for (int dropped = 0; dropped >= 0;) {
        solve_with(problem, is_zero, problem->is_held);
        dropped = cheapest_term(problem, is_zero, price);
        if (dropped >= 0)
            is_zero[dropped] = true;
    }
    shorten(problem, is_zero);
    problem->terms_in_use = 0;
    for (int term = 0; term < CN_PUPIL_TERMS; term++)
        problem->terms_in_use += problem->values[term] + problem->steps[term] != 0;

    /* What is held is still uncertain, unless it is a term that was not worth its price. */
    bool is_still[N] = {0}, any_is_held = false;
    for (int i = 0; i < N; i++) {
        is_still[i] = is_zero[i] || (problem->is_held[i] && problem->values[i] == 0);
        any_is_held |= problem->is_held[i] && !is_still[i];
    }
    if (any_is_held) {
        cn_shared_problem freed = *problem;
        solve_with(&freed, (bool[N]){0}, is_still);
        memcpy(problem->covariance, freed.covariance, sizeof freed.covariance);
    }
}

cn_optics_belief cn_shared_belief(const cn_shared_problem *problem)
{
    cn_shared_problem reduced = *problem;
    for (int pivot = CN_OPTICS_UNKNOWNS; pivot < N; pivot++) {
        reduced.matrix[pivot][pivot] += problem->is_held[pivot] ? FIXED : LEAST_PRECISION;
        eliminate(reduced.matrix[0], reduced.pulls, N, pivot);
    }
    cn_optics_belief belief = {.energy = problem->energy};
    for (int i = 0; i < CN_OPTICS_UNKNOWNS; i++) {
        belief.pulls[i] = reduced.pulls[i];
        for (int j = 0; j < CN_OPTICS_UNKNOWNS; j++) {
            belief.precision[i][j] = reduced.matrix[i][j];
            belief.pulls[i] += reduced.matrix[i][j] * problem->values[j];
        }
    }
    return belief;
}
