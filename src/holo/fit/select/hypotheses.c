#include "holo/fit/select/hypotheses.h"

#include "core/arithmetic.h"
#include "holo/fit/select/cost.h"

#include <math.h>
#include <stdlib.h>

enum { FEWEST_SITES = 6, MOST_INDICES = 2048, STEPS = 12 };

/* A sphere differs from a disc by a few hundredths of its energy or more. */
static const float LEAST_ENERGY = 200;

/* Radians between two indices, for the ray through the largest sphere's centre. */
static const float DELAY_STEP = 0.6f, WIDEST_INDEX_STEP = 0.008f;

/* Terms of the series in one scan's table: a quarter of a second of one core. */
static const double MOST_TERMS = 1e7;

/* What the coarse ladder loses of a particle's energy. */
static const float LADDER_LOSS = 0.003f;

/* The size parameter up to which spherical aberration can make one index pass for another. */
static const float LARGEST_MIMIC = 40;

static int index_count(const cn_fit_setup *setup, float largest)
{
    const float step = fminf(DELAY_STEP / (2 * largest), WIDEST_INDEX_STEP);
    return CN_MIN((int)((setup->index_high - setup->index_low) / step) + 1, MOST_INDICES);
}

static double table_terms(float low, float high, int indices)
{
    return (double)indices * cn_sphere_rungs(low, high, CN_COARSE_LADDER) * ((low + high) / 2 + 20);
}

/* Small spheres show their index best, and cost least. The very smallest may be flaws. */
cornu_status cn_sample_sites(cn_selector *selector, float least_misfit, cn_error *error)
{
    const cn_layout *layout = selector->solver->layout;
    const cn_particles *model = selector->model;
    float low, high, lowest = INFINITY;
    int count = 0;
    for (int i = 0; i < model->count; i++) {
        const cn_particle *each = &model->items[i];
        if (each->saving > LEAST_ENERGY && each->flaws < each->saving / 20 &&
            each->misfit > least_misfit && each->lens_gain == 0 &&
            cn_is_in_view(&layout->limits, each) && cn_sphere_sizes(layout, each, &low, &high))
            model->keys[count++] = (cn_sort_key){cn_float_key(high), i};
    }
    const cn_sort_key *order = cn_sort_keys(model->keys, count);
    const int stride = count <= 2 * CN_MOST_SITES ? CN_DIVIDE_UP(count, CN_MOST_SITES)
                                                  : count / (2 * CN_MOST_SITES);
    selector->sites.count = 0;
    if (count * CN_MOST_SITES < model->count && least_misfit >= 0 &&
        selector->learner->population.count == 1)
        return CORNU_OK;
    for (int i = count > CN_MOST_SITES ? count / 20 : 0;
         i < count && selector->sites.count < CN_MOST_SITES; i += stride) {
        const cn_particle site = cn_trial_for(model, order[i].index);
        cn_sphere_sizes(layout, &site, &low, &high);
        lowest = fminf(lowest, low);
        const double terms = table_terms(lowest, high, index_count(&layout->setup, high));
        if (selector->sites.count > 0 &&
            terms > MOST_TERMS * (selector->sites.count < FEWEST_SITES ? 4 : 1))
            break;
        CN_TRY(cn_particles_append(&selector->sites, &site, 1, error));
    }
    return CORNU_OK;
}

/* Spheres too large for all indices to be tried show none anyway, and a few serve to tell them from
 * discs. */
static int affordable_indices(const cn_selector *selector)
{
    const cn_layout *layout = selector->solver->layout;
    float lowest = INFINITY, highest = 0;
    for (int i = 0; i < selector->sites.count; i++) {
        float low, high;
        cn_sphere_sizes(layout, &selector->sites.items[i], &low, &high);
        lowest = fminf(lowest, low);
        highest = fmaxf(highest, high);
    }
    const int wanted = index_count(&layout->setup, highest);
    const double each = table_terms(lowest, highest, 1);
    return wanted * each <= 4 * MOST_TERMS ? wanted : (int)fmin(wanted, 8 + MOST_TERMS / 4 / each);
}

/* How many sites each index suits, about as well as their best does. */
static void count_votes(const cn_particles *sites, const cn_sphere_match *matches, int indices,
                        float *votes)
{
    for (int i = 0; i < indices; i++)
        votes[i] = 0;
    for (int site = 0; site < sites->count; site++) {
        const cn_sphere_match *row = matches + (size_t)site * indices;
        float best = 0, mean = 0;
        for (int i = 0; i < indices; i++) {
            best = fmaxf(best, row[i].saving);
            mean += row[i].saving / (float)indices;
        }
        const float slack = fmaxf(fminf(LADDER_LOSS * best, (best - mean) / 2), 1e-3f);
        for (int i = 0; i < indices; i++)
            votes[i] += 1 / (1 + (best - row[i].saving) / slack);
    }
}

/* Of the peaks that are left, the one with most votes; or -1. `wants_common` puts those first. */
static int take_peak(const cn_fit_setup *setup, const float *indices, const float *votes,
                     bool *is_taken, int count, bool wants_common)
{
    int best = -1;
    float most = 0;
    for (int i = 0; i < count; i++) {
        const bool is_peak =
            (i == 0 || votes[i] > votes[i - 1]) && (i + 1 == count || votes[i] >= votes[i + 1]);
        const float score =
            votes[i] + (wants_common && cn_index_price(setup, indices[i]) == 0 ? CN_MOST_SITES : 0);
        if (is_peak && !is_taken[i] && score > most) {
            best = i;
            most = score;
        }
    }
    if (best >= 0)
        is_taken[best] = true;
    return best;
}

static cornu_status add_discs(cn_hypotheses *hypotheses, cn_selector *selector, cn_error *error)
{
    selector->trials.count = 0;
    hypotheses->materials[hypotheses->count++] = selector->learner->population.materials[CN_DISCS];
    CN_TRY(cn_particles_append(&selector->trials, selector->sites.items, hypotheses->sites, error));
    for (cn_particle *disc = selector->trials.items;
         disc < selector->trials.items + hypotheses->sites; disc++) {
        disc->strength = fminf(hypotf(disc->forward[0], disc->forward[1]), CN_MAX_STRENGTH);
        disc->phase = atan2f(disc->forward[1], disc->forward[0]);
        disc->scanning = disc->model == CN_SPHERE || disc->misfit > 0 ? CN_SCAN_WIDE : CN_SCAN_OVER;
        disc->model = CN_DISC;
        disc->material = 0;
    }
    return CORNU_OK;
}

static cornu_status add_spheres(cn_hypotheses *hypotheses, cn_selector *selector, int count,
                                cn_sphere_match *matches, cn_error *error)
{
    const cn_learner *learner = selector->learner;
    const cn_fit_setup *setup = &selector->solver->layout->setup;
    float indices[MOST_INDICES], votes[MOST_INDICES];
    bool is_taken[MOST_INDICES] = {0};
    for (int i = 0; i < count; i++)
        indices[i] =
            (float)(setup->index_low + (setup->index_high - setup->index_low) * (i + 0.5) / count);
    const double precision = learner->before->belief.precision[CN_LOG_AMPLITUDE][CN_LOG_AMPLITUDE];
    cn_material start = cn_sphere_material(0, 0);
    for (int term = 0; term < CN_COMA_X && hypotheses->starts_afresh; term++)
        start.pupil_change[term] =
            learner->before->pupil.terms[term] - learner->now.pupil.terms[term];
    const cn_sphere_query query = {&selector->sites,
                                   indices,
                                   count,
                                   CN_COARSE_LADDER,
                                   expf(learner->before->log_amplitude),
                                   (float)fmax(1 / sqrt(precision), 0.03),
                                   start.pupil_change};
    CN_TRY(cn_sphere_scan_run(&selector->spheres, &query, matches, error));
    count_votes(&selector->sites, matches, count, votes);

    while (hypotheses->count < CN_MOST_HYPOTHESES) {
        const int peak =
            take_peak(setup, indices, votes, is_taken, count, hypotheses->count % 3 == 0);
        if (peak < 0)
            break;
        cn_sort_key strengths[2 * CN_MOST_SITES];
        for (int site = 0; site < hypotheses->sites; site++) {
            const cn_particle sphere =
                cn_sphere_trial(&selector->sites.items[site], &matches[site * count + peak],
                                indices[peak], hypotheses->count);
            strengths[site] = (cn_sort_key){cn_float_key(sphere.strength)};
            CN_TRY(cn_particles_append(&selector->trials, &sphere, 1, error));
        }
        const float strength =
            cn_key_float(cn_sort_keys(strengths, hypotheses->sites)[hypotheses->sites / 2].key);
        start.mean[CN_TRAIT_INDEX] = indices[peak];
        start.mean[CN_TRAIT_STRENGTH] = logf(strength);
        hypotheses->materials[hypotheses->count++] = start;
    }
    return CORNU_OK;
}

static void step_hypothesis(cn_hypotheses *hypotheses, cn_selector *selector, int number,
                            const cn_equations *equations)
{
    const int own = number > 0;
    cn_material materials[2] = {hypotheses->materials[0], hypotheses->materials[number]};
    cn_shared_problem problem;
    cn_learner_pose(selector->learner, materials, own + 1, &problem);
    const bool has_lens = selector->learner->setup->source_distance == 0;
    for (int term = 0; term < CN_PUPIL_TERMS; term++)
        problem.is_held[term] = selector->learner->scope == CN_LEARN_MEANS || term >= CN_COMA_X ||
                                (term == CN_SPHERICAL && !has_lens);
    for (int i = number * hypotheses->sites; i < (number + 1) * hypotheses->sites; i++)
        if (selector->trials.items[i].misfit < 1)
            cn_shared_add_particle(&problem, &selector->trials.items[i], &materials[own], own,
                                   equations[i]);
    cn_shared_solve(&problem);
    cn_take_shared_step(&problem, materials, own + 1);
    hypotheses->materials[number] = materials[own];
    hypotheses->terms[number] = problem.terms_in_use;
}

/* The first step finds the priors' weights, and the last two let the particles settle. */
static cornu_status fit_hypotheses(cn_hypotheses *hypotheses, cn_selector *selector,
                                   cn_equations *equations, cn_error *error)
{
    cn_solver *solver = selector->solver;
    cn_resident_list *list = &selector->trial_list;
    cn_resident_list_send(list, solver->arena, solver->layout, &selector->trials);
    cn_solver_set_materials(solver, hypotheses->materials, hypotheses->count);
    cn_disc_scan_trials(&selector->discs, list, &selector->trials);
    for (int step = 0; step < STEPS; step++) {
        cn_model_shape(&solver->model, list, 0, list->count);
        if (step > 0 && step < STEPS - 2) {
            CN_TRY(cn_solver_equations(solver, list, 1, equations, error));
            CN_TRY(cn_resident_list_fetch(list, solver->arena->device, &selector->trials, error));
            for (int number = 0; number < hypotheses->count; number++)
                step_hypothesis(hypotheses, selector, number, (const cn_equations *)equations);
            cn_solver_set_materials(solver, hypotheses->materials, hypotheses->count);
        }
        cn_solver_step(solver, list, 0, list->count);
    }
    return cn_resident_list_fetch(list, solver->arena->device, &selector->trials, error);
}

static cornu_status fit_all(cn_hypotheses *hypotheses, cn_selector *selector, int indices,
                            cn_sphere_match *matches, cn_equations *equations, cn_error *error)
{
    CN_TRY(cn_measure_sites(selector, error));
    CN_TRY(add_discs(hypotheses, selector, error));
    CN_TRY(add_spheres(hypotheses, selector, indices, matches, error));
    return fit_hypotheses(hypotheses, selector, equations, error);
}

cornu_status cn_hypotheses_fit(cn_hypotheses *hypotheses, cn_selector *selector, bool starts_afresh,
                               cn_error *error)
{
    cn_device_stage(selector->solver->arena->device, "materials");
    const float size =
        CN_SIZE_PARAMETER(&selector->sites.items[0], selector->solver->layout->limits);
    *hypotheses = (cn_hypotheses){starts_afresh && size < LARGEST_MIMIC, selector->sites.count};
    const int indices = affordable_indices(selector);
    cn_sphere_match *matches = malloc(sizeof *matches * hypotheses->sites * indices);
    cn_equations *equations = malloc(sizeof *equations * hypotheses->sites * CN_MOST_HYPOTHESES);
    const cornu_status status =
        matches && equations ? fit_all(hypotheses, selector, indices, matches, equations, error)
                             : cn_out_of_memory(error);
    free(matches);
    free(equations);
    return status;
}

const cn_particle *cn_hypothesis_at(const cn_selector *selector, int number, int site)
{
    return number < 0 ? &selector->sites.items[site]
                      : &selector->trials.items[number * selector->sites.count + site];
}

void cn_hypothesis_enter(cn_selector *selector, int number, int site, int material)
{
    cn_particle made = *cn_hypothesis_at(selector, number, site);
    made.saving += cn_hypothesis_at(selector, -1, site)->saving;
    made.material = material;
    made.role = CN_MODELLED;
    selector->model->items[made.replaces[0]] = made;
}

float cn_material_rarity(const cn_learner *learner, const cn_material *material)
{
    const double precision = learner->before->belief.precision[CN_LOG_AMPLITUDE][CN_LOG_AMPLITUDE];
    const float apart = material->mean[CN_TRAIT_STRENGTH] - learner->before->log_amplitude;
    return cn_index_price(learner->setup, material->mean[CN_TRAIT_INDEX]) +
           (float)precision * apart * apart;
}

void cn_add_differences(const cn_particle *a, const cn_particle *b, double weight, double *squares)
{
    squares[CN_Z] += weight * powf(a->z - b->z, 2);
    squares[CN_LOG_RADIUS] += weight * powf(logf(a->radius / b->radius), 2);
    squares[CN_INDEX] += weight * powf(a->index - b->index, 2);
}
