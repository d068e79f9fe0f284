/* The birth of materials, and the exchange of one index for another. */
#include "holo/fit/select/hypotheses.h"

#include "holo/fit/select/cost.h"

#include <math.h>

/* What a new index must gain to take an old one's place. */
static const float EXCHANGE_PRICE = 1;

/* Of belonging to a material that holds one particle in twenty. */
static const float MINORITY_PRICE = 6;

/* Between indices this close, all of a material's members decide, and not a sample. */
static const float NEARBY_INDEX = 0.006f;

/* Steps can make so small a change of an index, and of spherical aberration in waves. */
static const float SAME_INDEX = 0.002f, SAME_SPHERICAL = 0.05f;

typedef struct contest {
    cn_selector *selector;
    bool samples_all;
    cn_hypotheses fitted;
    float material_price;
    float gains[CN_MOST_HYPOTHESES][CN_MOST_SITES];
    bool is_adopted[CN_MOST_HYPOTHESES];
    int leaders[CN_MOST_SITES];      /* the hypothesis that was taken for each site, or -1 */
    int numbers[CN_MOST_HYPOTHESES]; /* the material that each became */
} contest;

/* In units of the least noise that any hypothesis leaves at the site. */
static void find_gains(contest *trial)
{
    const cn_selector *selector = trial->selector;
    for (int site = 0; site < trial->fitted.sites; site++) {
        float noise = INFINITY;
        for (int number = -1; number < trial->fitted.count; number++)
            noise = fminf(noise, cn_hypothesis_at(trial->selector, number, site)->noise);
        if (noise < CN_SMOOTH_NOISE || trial->samples_all)
            trial->material_price = CN_MATERIAL_PRICE;
        const cn_particle *rival = cn_hypothesis_at(trial->selector, -1, site);
        const float membership = selector->learner->population.materials[rival->material].price;
        for (int number = 0; number < trial->fitted.count; number++) {
            const float gain =
                cn_trial_gain(cn_hypothesis_at(trial->selector, number, site), selector->model,
                              &selector->learner->population, 0, noise) /
                noise;
            trial->gains[number][site] =
                isfinite(gain) ? gain - membership + trial->fitted.materials[number].price : -1e30f;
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
    return leader < 0 ? cn_hypothesis_at(trial->selector, -1, site)->material
                      : trial->numbers[leader];
}

/* The spheres' material that holds most sites, and would lose its members with them; or 0. */
static int exchanged_material(const contest *trial)
{
    int counts[CN_MAX_MATERIALS] = {0};
    for (int site = 0; site < trial->fitted.sites; site++)
        counts[material_at(trial, site)]++;
    for (int material = 1; material < CN_MAX_MATERIALS; material++)
        if (10 * counts[material] >= 8 * trial->fitted.sites && trial->samples_all)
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
    for (int site = 0; site < trial->fitted.sites; site++) {
        all += gain_over_leader(trial, number, site);
        some += fmaxf(gain_over_leader(trial, number, site) - MINORITY_PRICE, 0);
    }
    const float price =
        (float)CN_TERM_PRICE * (float)(trial->fitted.terms[number] - terms) +
        (number > 0 ? cn_material_rarity(learner, &trial->fitted.materials[number]) : 0);
    const bool is_hinted = number > 0 && learner->setup->has_index_hint && population->count == 1;
    const verdict added = {number, 0,
                           fmaxf(all, some) - fmaxf(price, 0) -
                               (number == 0 ? 0
                                : is_hinted ? -CN_MATERIAL_PRICE
                                            : trial->material_price)};
    const int old = number > 0 ? exchanged_material(trial) : 0;
    const verdict exchanged = {number, old,
                               all - price +
                                   cn_material_rarity(learner, &population->materials[old]) -
                                   EXCHANGE_PRICE * (float)trial->fitted.sites};
    const cn_material *own = &trial->fitted.materials[number];
    const bool is_same = old &&
                         fabsf(own->mean[CN_TRAIT_INDEX] -
                               population->materials[old].mean[CN_TRAIT_INDEX]) < SAME_INDEX &&
                         fabsf(own->pupil_change[CN_SPHERICAL]) < SAME_SPHERICAL;
    return is_same ? (verdict){number} : old && exchanged.gain > added.gain ? exchanged : added;
}

static verdict best_verdict(const contest *trial)
{
    verdict best = {-1};
    for (int number = 0; number < trial->fitted.count; number++) {
        const verdict each = trial->is_adopted[number] ? best : judge(trial, number);
        best = each.gain > best.gain ? each : best;
    }
    return best;
}

/* Discs that have had the optics to themselves can gain nothing but noise and better minima, which
 * are the revisions' to find. Spheres must still beat them. */
static bool defer_discs(contest *trial, verdict best)
{
    const cn_learner *learner = trial->selector->learner;
    const bool may_be_new = learner->scope == CN_LEARN_APERTURE || learner->population.count > 1;
    if (best.number > 0 || (may_be_new && best.gain > CN_MATERIAL_PRICE))
        return false;
    trial->is_adopted[0] = true;
    for (int site = 0; site < trial->fitted.sites; site++)
        if (material_at(trial, site) == CN_DISCS && gain_over_leader(trial, 0, site) > 0)
            trial->leaders[site] = 0;
    return true;
}

/* The sites that it suits take their trials. The first one that is adopted brings its optics. */
static void adopt(contest *trial, verdict best, bool is_first)
{
    cn_learner *learner = trial->selector->learner;
    cn_population *population = &learner->population;
    const cn_material *material = &trial->fitted.materials[best.number];
    const int number = best.number == 0 ? CN_DISCS
                       : best.exchanged ? best.exchanged
                                        : population->count++;
    for (int site = 0; site < trial->fitted.sites; site++) {
        const bool is_displaced = best.exchanged && material_at(trial, site) == best.exchanged;
        if (!is_displaced && !(gain_over_leader(trial, best.number, site) > 0))
            continue;
        trial->leaders[site] = best.number;
        cn_hypothesis_enter(trial->selector, best.number, site, number);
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
    const cn_learner *learner = trial->selector->learner;
    const bool is_sample = trial->selector->model->count > 2 * trial->fitted.sites;
    double total = 1, squares[CN_INDEX + 1] = {0};
    int members = 0;
    for (int number = 1; number < trial->fitted.count; number++) {
        const float apart = trial->fitted.materials[number].mean[CN_TRAIT_INDEX] -
                            learner->population.materials[material].mean[CN_TRAIT_INDEX];
        if (is_sample && fabsf(apart) < NEARBY_INDEX)
            continue;
        double gain = 0, sums[CN_INDEX + 1] = {0};
        int ill_fitting = members = 0;
        for (int site = 0; site < trial->fitted.sites; site++) {
            if (material_at(trial, site) != material)
                continue;
            const cn_particle *own = cn_hypothesis_at(trial->selector, trial->leaders[site], site),
                              *other = cn_hypothesis_at(trial->selector, number, site);
            gain += gain_over_leader(trial, number, site);
            cn_add_differences(own, other, 1, sums);
            members++;
            ill_fitting += own->misfit > CN_GROSS_MISFIT;
        }
        /* A misfit that all members share is one piece of evidence, however many show it. */
        gain /= 2 * ill_fitting > members ? members : 1;
        gain += cn_material_rarity(learner, &learner->population.materials[material]) -
                cn_material_rarity(learner, &trial->fitted.materials[number]);
        const double likelihood = exp(fmin(gain, 0) / 2);
        total += likelihood;
        for (int i = 0; i <= CN_INDEX && members > 0; i++)
            squares[i] += likelihood * sums[i] / members;
    }
    for (int i = 0; i <= CN_INDEX && members > 0; i++)
        trial->selector->learner->population.errors[material].ambiguity[i] =
            (float)sqrt(squares[i] / total);
}

cornu_status cn_select_materials(cn_selector *selector, bool samples_all, bool *has_changed,
                                 cn_error *error)
{
    *has_changed = false;
    if (selector->model->count == 0)
        return CORNU_OK;
    CN_TRY(cn_sample_sites(
        selector, samples_all ? -1 : fmaxf(cn_poor_misfit(selector->model), 0.01f), error));
    if (selector->sites.count == 0)
        return CORNU_OK;
    const cn_population *population = &selector->learner->population;
    contest trial = {selector, samples_all, .material_price = CN_SMOOTH_MATERIAL_PRICE};
    CN_TRY(cn_hypotheses_fit(&trial.fitted, selector, samples_all, error));
    find_gains(&trial);
    const int first_new = population->count;
    while (population->count < CN_MAX_MATERIALS) {
        const verdict best = best_verdict(&trial);
        if (best.number < 0)
            break;
        if (defer_discs(&trial, best))
            continue;
        adopt(&trial, best, !*has_changed);
        *has_changed = true;
    }
    /* A few that fit badly say nothing of the materials that there were. */
    for (int material = samples_all ? 1 : first_new; material < population->count; material++)
        find_ambiguity(&trial, material);
    cn_learner_send(selector->learner, selector->solver);
    return CORNU_OK;
}
