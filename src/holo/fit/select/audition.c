/* The choice of a model for a strong particle that nothing fits well. Its light is then too far
 * from the model's for a site to tell the cost, so each hypothesis is put into the model in turn.
 */
#include "holo/fit/select/hypotheses.h"

#include "core/arithmetic.h"
#include "holo/fit/select/cost.h"
#include "holo/fit/select/neighbours.h"

#include <math.h>
#include <stdlib.h>

/* A site tells a disc from a sphere while the misfit is less than the first, and one index from
 * another while it is less than the second. */
static const float LEAST_MISFITS[] = {[CN_DISC] = 0.02f, [CN_SPHERE] = 0.004f};

/* What a frame's few particles leave beyond white noise has about this many modes. */
static const double SMOOTH_MODES = 20;

/* A sphere that leaves this share of a disc's variance takes its place at once. The next audition
 * then has a better site to choose its index from. */
static const double CLEAR_WIN = 0.45;

/* The padded pixels of all hypotheses together, though a few are always tried. */
enum { MOST_PIXELS = 2 << 20, FEWEST_TRIED = 3, PASSES = 3 };

typedef struct outcome {
    cn_particle particles[CN_FEWEST_MEMBERS];
    int count;
    cn_calibration optics;
    cn_population population;
    cn_particle strongest;
    double variance, price;
} outcome;

static void keep(const cn_selector *selector, outcome *kept)
{
    kept->count = selector->model->count;
    for (int i = 0; i < kept->count; i++)
        kept->particles[i] = selector->model->items[i];
    kept->optics = selector->learner->now;
    kept->population = selector->learner->population;
}

static void restore(cn_selector *selector, const outcome *kept)
{
    selector->model->count = kept->count;
    for (int i = 0; i < kept->count; i++)
        selector->model->items[i] = kept->particles[i];
    selector->learner->now = kept->optics;
    selector->learner->population = kept->population;
    cn_learner_send(selector->learner, selector->solver);
}

/* The site of the strongest particle, whose model is in question. */
static int leading_site(const cn_selector *selector)
{
    const cn_particles *sites = &selector->sites;
    int leading = 0;
    for (int site = 1; site < sites->count; site++)
        leading = sites->items[site].saving > sites->items[leading].saving ? site : leading;
    return leading;
}

static bool takes_part(const cn_selector *selector, int number, int site)
{
    return site == leading_site(selector) || cn_hypothesis_at(selector, number, site)->saving > 0;
}

/* The weaker particles on their axes go, as they may have made up for flaws. */
static void enter(cn_selector *selector, const cn_hypotheses *fitted, int number)
{
    cn_population *population = &selector->learner->population;
    cn_particles *model = selector->model;
    const int material = number > 0 ? population->count++ : CN_DISCS;
    for (int site = 0; site < fitted->sites; site++)
        if (takes_part(selector, number, site))
            cn_hypothesis_enter(selector, number, site, material);
    for (int site = 0; site < fitted->sites; site++) {
        const cn_particle *host = cn_hypothesis_at(selector, -1, site);
        for (int i = 0; i < model->count && takes_part(selector, number, site); i++)
            if (i != host->replaces[0] && model->items[i].saving < host->saving &&
                cn_is_on_axis(host, &model->items[i]))
                model->items[i].role = CN_DROPPED;
    }
    cn_particles_compact(model);
    population->materials[material] = fitted->materials[number];
    for (int each = 1; each < population->count && number > 0; each++)
        population->materials[each].mean[CN_TRAIT_STRENGTH] =
            fitted->materials[number].mean[CN_TRAIT_STRENGTH];
    cn_population_update(population, model);

    /* The sites were spared the frequencies that hold no light. So is the first step, until an
     * aperture is learnt. */
    cn_learner *learner = selector->learner;
    if (learner->lit_band > 0 && learner->now.pupil.aperture == 0) {
        learner->now.pupil.aperture = learner->lit_band;
        learner->now.pupil.edge = learner->lit_band / 50;
    }
    cn_learner_send(selector->learner, selector->solver);
}

static cornu_status try_out(cn_selector *selector, const cn_particle *site, outcome *result,
                            cn_error *error)
{
    cn_particles *model = selector->model;
    const cn_population *population = &selector->learner->population;
    for (int pass = 0; pass < PASSES; pass++) {
        CN_TRY(cn_solver_set_model(selector->solver, model, error));
        CN_TRY(cn_learner_refine(selector->learner, selector->solver, model, error));
    }
    CN_TRY(cn_solver_set_model(selector->solver, model, error));
    keep(selector, result);
    result->variance = selector->solver->residual.variance;
    result->price = 0;
    float nearest = INFINITY;
    for (const cn_particle *each = model->items; each < model->items + model->count; each++) {
        result->price += selector->place_price + cn_plate_price(population, each);
        const float apart = cn_squared_distance(site, each) / fmaxf(each->saving, 1);
        result->strongest = apart < nearest ? *each : result->strongest;
        nearest = fminf(nearest, apart);
    }
    for (int material = 1; material < population->count; material++)
        result->price += CN_SMOOTH_MATERIAL_PRICE +
                         cn_material_rarity(selector->learner, &population->materials[material]);
    return CORNU_OK;
}

/* Gives the best, and its material's errors span the others by their likelihood. */
static int choose(const cn_selector *selector, outcome *outcomes, int count, double white_variance)
{
    const cn_fit_limits *limits = &selector->solver->layout->limits;
    const double pixels = (double)limits->width * limits->height;
    double least = INFINITY, costs[CN_MOST_HYPOTHESES + 1];
    for (int i = 0; i < count; i++)
        least = fmin(least, outcomes[i].variance);
    const double unit = white_variance / pixels + fmax(least - white_variance, 0) / SMOOTH_MODES;
    int best = 0;
    for (int i = 0; i < count; i++) {
        costs[i] = outcomes[i].variance / unit + outcomes[i].price;
        best = costs[i] < costs[best] ? i : best;
    }
    const cn_particle *own = &outcomes[best].strongest;
    double total = 0, squares[CN_INDEX + 1] = {0};
    for (int i = 0; i < count; i++) {
        const cn_particle *other = &outcomes[i].strongest;
        const double likelihood =
            other->model == own->model ? exp((costs[best] - costs[i]) / 2) : 0;
        total += likelihood;
        cn_add_differences(own, other, likelihood, squares);
    }
    for (int i = 0; i <= CN_INDEX && own->model == CN_SPHERE; i++)
        outcomes[best].population.errors[own->material].ambiguity[i] =
            (float)sqrt(squares[i] / total);
    return best;
}

static bool is_tried(const cn_selector *selector, const bool *was_tried, int number)
{
    const int site = leading_site(selector);
    const cn_particle *own = cn_hypothesis_at(selector, number, site);
    for (int other = 1; other < CN_MOST_HYPOTHESES && number > 0; other++) {
        const cn_particle *tried =
            was_tried[other] ? cn_hypothesis_at(selector, other, site) : NULL;
        if (tried &&
            fabsf(tried->index - own->index) + fabsf(tried->radius / own->radius - 1) < 0.02f)
            return true;
    }
    return was_tried[number];
}

/* The hypothesis that the sites favour most among those not tried, or -1. */
static int next_hypothesis(const cn_selector *selector, const cn_hypotheses *fitted,
                           const bool *was_tried)
{
    int best = -1;
    float most = -INFINITY;
    for (int number = 0; number < fitted->count; number++) {
        float gain =
            number > 0 ? -cn_material_rarity(selector->learner, &fitted->materials[number]) : 0;
        for (int site = 0; site < fitted->sites; site++)
            if (takes_part(selector, number, site))
                gain += cn_hypothesis_at(selector, number, site)->saving /
                        cn_hypothesis_at(selector, -1, site)->noise;
        if (gain > most && !is_tried(selector, was_tried, number)) {
            best = number;
            most = gain;
        }
    }
    return best;
}

static cornu_status hold_audition(cn_selector *selector, outcome *outcomes, bool *has_changed,
                                  cn_error *error)
{
    const cn_fit_limits *limits = &selector->solver->layout->limits;
    const int most = CN_CLAMP(MOST_PIXELS / limits->padded_width / limits->padded_height,
                              FEWEST_TRIED, CN_MOST_HYPOTHESES);
    cn_hypotheses fitted;
    CN_TRY(cn_hypotheses_fit(&fitted, selector, false, error));
    const cn_particle site = selector->sites.items[leading_site(selector)];
    outcome *before = &outcomes[CN_MOST_HYPOTHESES + 1];
    keep(selector, before);
    restore(selector, before);
    CN_TRY(try_out(selector, &site, &outcomes[0], error));

    double white_variance = selector->solver->residual.white_variance;
    bool was_tried[CN_MOST_HYPOTHESES] = {0};
    int count = 1;
    for (int number;
         count <= most && (number = next_hypothesis(selector, &fitted, was_tried)) >= 0;) {
        was_tried[number] = true;
        restore(selector, before);
        enter(selector, &fitted, number);
        CN_TRY(try_out(selector, &site, &outcomes[count++], error));
        white_variance = fmin(white_variance, selector->solver->residual.white_variance);
        if (site.model == CN_DISC && number > 0 &&
            outcomes[count - 1].variance < CLEAR_WIN * outcomes[0].variance)
            break;
    }
    const outcome *best = &outcomes[choose(selector, outcomes, count, white_variance)];
    *has_changed = best->strongest.model != site.model ||
                   fabsf(best->strongest.radius / site.radius - 1) > 0.03f ||
                   best->count < before->count;
    restore(selector, best);
    return CORNU_OK;
}

static bool is_ill_fitting(const cn_layout *layout, const cn_particle *particle)
{
    float low, high;
    return particle->misfit > LEAST_MISFITS[particle->model] && particle->lens_gain == 0 &&
           cn_is_in_view(&layout->limits, particle) &&
           cn_sphere_sizes(layout, particle, &low, &high);
}

bool cn_needs_audition(const cn_selector *selector)
{
    const cn_particles *model = selector->model;
    if (model->count == 0 || model->count >= CN_FEWEST_MEMBERS)
        return false;
    const cn_particle *strongest = model->items;
    for (int i = 1; i < model->count; i++)
        strongest = model->items[i].saving > strongest->saving ? &model->items[i] : strongest;
    return is_ill_fitting(selector->solver->layout, strongest);
}

cornu_status cn_select_by_audition(cn_selector *selector, bool *has_changed, cn_error *error)
{
    selector->sites.count = 0;
    for (int i = 0; i < selector->model->count; i++) {
        const cn_particle site = cn_trial_for(selector->model, i);
        if (is_ill_fitting(selector->solver->layout, &site) && site.flaws < site.saving / 20)
            CN_TRY(cn_particles_append(&selector->sites, &site, 1, error));
    }
    *has_changed = false;
    if (selector->sites.count == 0)
        return CORNU_OK;
    outcome *outcomes = calloc(CN_MOST_HYPOTHESES + 2, sizeof *outcomes);
    const cornu_status status =
        outcomes ? hold_audition(selector, outcomes, has_changed, error) : cn_out_of_memory(error);
    free(outcomes);
    return status;
}
