/* The birth of materials. Minima in size, index and depth are close in cost, and the optics can
 * make up for much of a wrong one. So each leading minimum is a hypothesis, which is fitted to a
 * sample of particles together with the optics. */
#include "holo/fit/select/selector.h"

#include "core/arithmetic.h"
#include "holo/fit/select/cost.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_SITES = 24, FEWEST_SITES = 6, MOST_HYPOTHESES = 13, MOST_INDICES = 2048, STEPS = 12 };

/* Nine in ten materials have an index between water's and heavy glass's, or are bubbles. */
static const float COMMON_LOW = 1.3f, COMMON_HIGH = 1.7f, BUBBLE = 1.02f, RARE_PRICE = 6.5f;

/* What a new index must gain to take an old one's place. */
static const float EXCHANGE_PRICE = 1;

/* Of belonging to a material that holds one particle in twenty. */
static const float MINORITY_PRICE = 6;

/* A sphere differs from a disc by a few hundredths of its energy or more. */
static const float LEAST_ENERGY = 200;

/* Radians between two indices, for the ray through the largest sphere's centre. */
static const float DELAY_STEP = 0.6f, WIDEST_INDEX_STEP = 0.008f;

/* Terms of the series in one scan's table: half a second of one core. */
static const double MOST_TERMS = 2e7;

/* What the coarse ladder loses of a particle's energy. */
static const float LADDER_LOSS = 0.003f;

/* Hypothesis 0 is that the particles are discs. The trials are a row of sites for each. */
typedef struct contest {
    cn_selector *selector;
    bool samples_all;
    int sites, count;
    cn_material materials[MOST_HYPOTHESES];
    int terms[MOST_HYPOTHESES]; /* of the pupil, that it uses */
    bool is_adopted[MOST_HYPOTHESES];
    float gains[MOST_HYPOTHESES][MOST_SITES];
    int leaders[MOST_SITES];      /* the hypothesis that was taken for each site, or -1 */
    int numbers[MOST_HYPOTHESES]; /* the material that it became */
} contest;

static int index_count(const cn_fit_setup *setup, float largest)
{
    const float step = fminf(DELAY_STEP / (2 * largest), WIDEST_INDEX_STEP);
    return CN_MIN((int)((setup->index_high - setup->index_low) / step) + 1, MOST_INDICES);
}

static double table_terms(float low, float high, int indices)
{
    return (double)indices * cn_sphere_rungs(low, high, CN_COARSE_LADDER) * ((low + high) / 2 + 20);
}

/* Small spheres show their index best, and cost least. The very smallest may be flaws. Gives the
 * number of indices to try. */
static cornu_status choose_sites(cn_selector *selector, bool samples_all, int *indices,
                                 cn_error *error)
{
    const cn_layout *layout = selector->solver->layout;
    const cn_particles *model = selector->model;
    const float poor = samples_all ? -1 : fmaxf(cn_poor_misfit(model), 0.01f);
    float low, high, lowest = INFINITY, highest = 0;
    int count = 0;
    for (int i = 0; i < model->count; i++) {
        const cn_particle *each = &model->items[i];
        if (each->saving > LEAST_ENERGY && each->flaws < each->saving / 20 && each->misfit > poor &&
            cn_is_in_view(&layout->limits, each) && cn_sphere_sizes(layout, each, &low, &high))
            model->keys[count++] = (cn_sort_key){cn_float_key(high), i};
    }
    const cn_sort_key *order = cn_sort_keys(model->keys, count);
    const int stride =
        count <= 2 * MOST_SITES ? CN_DIVIDE_UP(count, MOST_SITES) : count / (2 * MOST_SITES);
    selector->sites.count = *indices = 0;
    if (count * MOST_SITES < model->count && !samples_all)
        return CORNU_OK;
    for (int i = count > MOST_SITES ? count / 20 : 0;
         i < count && selector->sites.count < MOST_SITES; i += stride) {
        const cn_particle site = cn_trial_for(model, order[i].index);
        cn_sphere_sizes(layout, &site, &low, &high);
        if (selector->sites.count >= FEWEST_SITES &&
            table_terms(fminf(lowest, low), high, index_count(&layout->setup, high)) > MOST_TERMS)
            break;
        lowest = fminf(lowest, low);
        highest = high;
        CN_TRY(cn_particles_append(&selector->sites, &site, 1, error));
    }
    if (selector->sites.count > 0)
        *indices = (int)fmin(index_count(&layout->setup, highest),
                             1 + 2 * MOST_TERMS / table_terms(lowest, highest, 1));
    return CORNU_OK;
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

static float index_price(const cn_fit_setup *setup, float index)
{
    const float absolute = index * (float)setup->medium;
    const bool is_common = absolute < BUBBLE || (absolute > COMMON_LOW && absolute < COMMON_HIGH);
    return is_common || setup->has_index_hint ? 0 : RARE_PRICE;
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
            votes[i] + (wants_common && index_price(setup, indices[i]) == 0 ? MOST_SITES : 0);
        if (is_peak && !is_taken[i] && score > most) {
            best = i;
            most = score;
        }
    }
    if (best >= 0)
        is_taken[best] = true;
    return best;
}

static cornu_status add_discs(contest *trial, cn_error *error)
{
    cn_selector *selector = trial->selector;
    selector->trials.count = 0;
    trial->materials[trial->count++] = selector->learner->population.materials[CN_DISCS];
    CN_TRY(cn_particles_append(&selector->trials, selector->sites.items, trial->sites, error));
    for (cn_particle *disc = selector->trials.items; disc < selector->trials.items + trial->sites;
         disc++) {
        disc->strength = fminf(hypotf(disc->forward[0], disc->forward[1]), CN_MAX_STRENGTH);
        disc->phase = atan2f(disc->forward[1], disc->forward[0]);
        disc->scanning = disc->model == CN_SPHERE ? CN_SCAN_WIDE : CN_SCAN_OVER;
        disc->model = CN_DISC;
        disc->material = 0;
    }
    return CORNU_OK;
}

static cornu_status add_spheres(contest *trial, int count, cn_sphere_match *matches,
                                cn_error *error)
{
    cn_selector *selector = trial->selector;
    const cn_learner *learner = selector->learner;
    const cn_fit_setup *setup = &selector->solver->layout->setup;
    float indices[MOST_INDICES], votes[MOST_INDICES];
    bool is_taken[MOST_INDICES] = {0};
    for (int i = 0; i < count; i++)
        indices[i] =
            (float)(setup->index_low + (setup->index_high - setup->index_low) * (i + 0.5) / count);
    const double precision = learner->before->belief.precision[CN_LOG_AMPLITUDE][CN_LOG_AMPLITUDE];
    const cn_sphere_query query = {&selector->sites,
                                   indices,
                                   count,
                                   CN_COARSE_LADDER,
                                   expf(learner->before->log_amplitude),
                                   (float)fmax(1 / sqrt(precision), 0.03)};
    CN_TRY(cn_sphere_scan_run(&selector->spheres, &query, matches, error));
    count_votes(&selector->sites, matches, count, votes);

    while (trial->count < MOST_HYPOTHESES) {
        const int peak = take_peak(setup, indices, votes, is_taken, count, trial->count % 3 == 0);
        if (peak < 0)
            break;
        cn_sort_key strengths[2 * MOST_SITES];
        for (int site = 0; site < trial->sites; site++) {
            const cn_particle sphere =
                cn_sphere_trial(&selector->sites.items[site], &matches[site * count + peak],
                                indices[peak], trial->count);
            strengths[site] = (cn_sort_key){cn_float_key(sphere.strength)};
            CN_TRY(cn_particles_append(&selector->trials, &sphere, 1, error));
        }
        const float strength =
            cn_key_float(cn_sort_keys(strengths, trial->sites)[trial->sites / 2].key);
        trial->materials[trial->count++] = cn_sphere_material(indices[peak], logf(strength));
    }
    return CORNU_OK;
}

static void step_hypothesis(contest *trial, int number, const cn_equations *equations)
{
    const cn_selector *selector = trial->selector;
    const int own = number > 0;
    cn_material materials[2] = {trial->materials[0], trial->materials[number]};
    cn_shared_problem problem;
    cn_learner_pose(selector->learner, materials, own + 1, &problem);
    for (int term = 0; term < CN_PUPIL_TERMS; term++)
        problem.is_held[term] = selector->learner->scope == CN_LEARN_MEANS || term >= CN_COMA_X;
    for (int i = number * trial->sites; i < (number + 1) * trial->sites; i++)
        if (selector->trials.items[i].misfit < 1)
            cn_shared_add_particle(&problem, &selector->trials.items[i], &materials[own], own,
                                   equations[i]);
    cn_shared_solve(&problem);
    cn_take_shared_step(&problem, materials, own + 1);
    trial->materials[number] = materials[own];
    trial->terms[number] = problem.terms_in_use;
}

/* The first step finds the priors' weights, and the last two let the particles settle. */
static cornu_status fit_hypotheses(contest *trial, cn_equations *equations, cn_error *error)
{
    cn_selector *selector = trial->selector;
    cn_solver *solver = selector->solver;
    cn_resident_list *list = &selector->trial_list;
    cn_resident_list_send(list, solver->arena, solver->layout, &selector->trials);
    cn_solver_set_materials(solver, trial->materials, trial->count);
    cn_disc_scan_trials(&selector->discs, list, &selector->trials);
    for (int step = 0; step < STEPS; step++) {
        cn_model_shape(&solver->model, list, 0, list->count);
        if (step > 0 && step < STEPS - 2) {
            CN_TRY(cn_solver_equations(solver, list, 1, equations, error));
            CN_TRY(cn_resident_list_fetch(list, solver->arena->device, &selector->trials, error));
            for (int number = 0; number < trial->count; number++)
                step_hypothesis(trial, number, (const cn_equations *)equations);
            cn_solver_set_materials(solver, trial->materials, trial->count);
        }
        cn_solver_step(solver, list, 0, list->count);
    }
    return cn_resident_list_fetch(list, solver->arena->device, &selector->trials, error);
}

static const cn_particle *trial_at(const contest *trial, int number, int site)
{
    const cn_selector *selector = trial->selector;
    return number < 0 ? &selector->sites.items[site]
                      : &selector->trials.items[number * trial->sites + site];
}

/* In units of the least noise that any hypothesis leaves at the site. */
static void find_gains(contest *trial)
{
    const cn_selector *selector = trial->selector;
    for (int site = 0; site < trial->sites; site++) {
        float noise = INFINITY;
        for (int number = -1; number < trial->count; number++)
            noise = fminf(noise, trial_at(trial, number, site)->noise);
        const cn_particle *rival = trial_at(trial, -1, site);
        const float membership = selector->learner->population.materials[rival->material].price;
        for (int number = 0; number < trial->count; number++) {
            const float gain =
                cn_trial_gain(trial_at(trial, number, site), selector->model, 0, noise) / noise;
            trial->gains[number][site] =
                isfinite(gain) ? gain - membership + trial->materials[number].price : -1e30f;
        }
        trial->leaders[site] = -1;
    }
}

static float gain_over_leader(const contest *trial, int number, int site)
{
    const int leader = trial->leaders[site];
    return (number < 0 ? 0 : trial->gains[number][site]) -
           (leader < 0 ? 0 : trial->gains[leader][site]);
}

static int material_at(const contest *trial, int site)
{
    const int leader = trial->leaders[site];
    return leader < 0 ? trial_at(trial, -1, site)->material : trial->numbers[leader];
}

static float material_price(const cn_learner *learner, const cn_material *material)
{
    const double precision = learner->before->belief.precision[CN_LOG_AMPLITUDE][CN_LOG_AMPLITUDE];
    const float apart = material->mean[CN_TRAIT_STRENGTH] - learner->before->log_amplitude;
    return index_price(learner->setup, material->mean[CN_TRAIT_INDEX]) +
           (float)precision * apart * apart;
}

/* The spheres' material that holds most sites, and would lose its members with them; or 0. */
static int exchanged_material(const contest *trial)
{
    int counts[CN_MAX_MATERIALS] = {0};
    for (int site = 0; site < trial->sites; site++)
        counts[material_at(trial, site)]++;
    for (int material = 1; material < CN_MAX_MATERIALS; material++)
        if (10 * counts[material] >= 8 * trial->sites && trial->samples_all)
            return material;
    return 0;
}

/* What a hypothesis lowers the cost by, if it takes all sites, or only those that it suits. */
typedef struct verdict {
    int number, exchanged;
    float gain;
} verdict;

static verdict judge(const contest *trial, int number)
{
    const cn_learner *learner = trial->selector->learner;
    const cn_population *population = &learner->population;
    int terms = 0;
    for (int term = 0; term < CN_PUPIL_TERMS; term++)
        terms += learner->now.pupil.terms[term] != 0;
    float all = 0, some = 0;
    for (int site = 0; site < trial->sites; site++) {
        all += gain_over_leader(trial, number, site);
        some += fmaxf(gain_over_leader(trial, number, site) - MINORITY_PRICE, 0);
    }
    const float price = (float)CN_TERM_PRICE * (float)(trial->terms[number] - terms) +
                        (number > 0 ? material_price(learner, &trial->materials[number]) : 0);
    const bool is_hinted = number > 0 && learner->setup->has_index_hint && population->count == 1;
    const verdict added = {number, 0,
                           fmaxf(all, some) - fmaxf(price, 0) -
                               (is_hinted ? -CN_MATERIAL_PRICE : CN_MATERIAL_PRICE)};
    const int old = number > 0 ? exchanged_material(trial) : 0;
    const verdict exchanged = {number, old,
                               all - price + material_price(learner, &population->materials[old]) -
                                   EXCHANGE_PRICE * (float)trial->sites};
    return old && exchanged.gain > added.gain ? exchanged : added;
}

static verdict best_verdict(const contest *trial)
{
    verdict best = {-1};
    for (int number = 0; number < trial->count; number++) {
        const verdict each = trial->is_adopted[number] ? best : judge(trial, number);
        best = each.gain > best.gain ? each : best;
    }
    return best;
}

/* The sites that it suits take their trials. The first one that is adopted brings its optics. */
static void adopt(contest *trial, verdict best, bool is_first)
{
    cn_learner *learner = trial->selector->learner;
    cn_population *population = &learner->population;
    const cn_material *material = &trial->materials[best.number];
    const int number = best.number == 0 ? CN_DISCS
                       : best.exchanged ? best.exchanged
                                        : population->count++;
    for (int site = 0; site < trial->sites; site++) {
        const bool is_displaced = best.exchanged && material_at(trial, site) == best.exchanged;
        if (!is_displaced && !(gain_over_leader(trial, best.number, site) > 0))
            continue;
        trial->leaders[site] = best.number;
        cn_particle made = *trial_at(trial, best.number, site);
        made.saving += trial_at(trial, -1, site)->saving;
        made.material = number;
        made.role = CN_MODELLED;
        trial->selector->model->items[made.replaces[0]] = made;
    }
    for (int term = 0; term < CN_COUPLED_TERMS && is_first; term++)
        learner->now.pupil.terms[term] += material->pupil_change[term];
    trial->is_adopted[best.number] = true;
    trial->numbers[best.number] = number;
    population->materials[number] = *material;
    population->errors[number] = (cn_common_errors){0};
    if (is_first && number != CN_DISCS)
        learner->now.log_amplitude = material->mean[CN_TRAIT_STRENGTH];
    for (int each = 1; each < population->count; each++)
        population->materials[each].mean[CN_TRAIT_STRENGTH] = learner->now.log_amplitude;
}

/* Where the choice stays open, a material's errors span it: the rival hypotheses of spheres count
 * by their likelihood. */
static void find_ambiguity(const contest *trial, int material)
{
    double total = 1, squares[CN_INDEX + 1] = {0};
    int members = 0;
    for (int number = 1; number < trial->count; number++) {
        double gain = 0, sums[CN_INDEX + 1] = {0};
        members = 0;
        for (int site = 0; site < trial->sites; site++) {
            if (material_at(trial, site) != material)
                continue;
            const cn_particle *own = trial_at(trial, trial->leaders[site], site),
                              *other = trial_at(trial, number, site);
            gain += gain_over_leader(trial, number, site);
            sums[CN_Z] += powf(other->z - own->z, 2);
            sums[CN_LOG_RADIUS] += powf(logf(other->radius / own->radius), 2);
            sums[CN_INDEX] += powf(other->index - own->index, 2);
            members++;
        }
        const cn_learner *learner = trial->selector->learner;
        gain += material_price(learner, &learner->population.materials[material]) -
                material_price(learner, &trial->materials[number]);
        const double likelihood = exp(fmin(gain, 0) / 2);
        total += likelihood;
        for (int i = 0; i <= CN_INDEX && members > 0; i++)
            squares[i] += likelihood * sums[i] / members;
    }
    for (int i = 0; i <= CN_INDEX && members > 0; i++)
        trial->selector->learner->population.errors[material].ambiguity[i] =
            (float)sqrt(squares[i] / total);
}

static cornu_status hold_contest(contest *trial, int indices, cn_sphere_match *matches,
                                 cn_equations *equations, bool *has_changed, cn_error *error)
{
    cn_selector *selector = trial->selector;
    const cn_population *population = &selector->learner->population;
    CN_TRY(cn_solver_place(selector->solver, &selector->sites, &selector->site_list, error));
    cn_solver_measure_trials(selector->solver);
    CN_TRY(add_discs(trial, error));
    CN_TRY(add_spheres(trial, indices, matches, error));
    CN_TRY(fit_hypotheses(trial, equations, error));
    find_gains(trial);
    while (population->count < CN_MAX_MATERIALS) {
        const verdict best = best_verdict(trial);
        if (best.number < 0)
            break;
        adopt(trial, best, !*has_changed);
        *has_changed = true;
    }
    for (int material = 1; material < population->count; material++)
        find_ambiguity(trial, material);
    cn_learner_send(selector->learner, selector->solver);
    return CORNU_OK;
}

cornu_status cn_select_materials(cn_selector *selector, bool samples_all, bool *has_changed,
                                 cn_error *error)
{
    *has_changed = false;
    if (selector->model->count == 0)
        return CORNU_OK;
    cn_device_stage(selector->solver->arena->device, "materials");
    int indices;
    CN_TRY(choose_sites(selector, samples_all, &indices, error));
    contest trial = {selector, samples_all, selector->sites.count};
    if (trial.sites == 0)
        return CORNU_OK;
    cn_sphere_match *matches = malloc(sizeof *matches * trial.sites * indices);
    cn_equations *equations = malloc(sizeof *equations * trial.sites * MOST_HYPOTHESES);
    const cornu_status status =
        matches && equations ? hold_contest(&trial, indices, matches, equations, has_changed, error)
                             : cn_out_of_memory(error);
    free(matches);
    free(equations);
    return status;
}
