#include "holo/fit/fit.h"

#include "core/arithmetic.h"
#include "holo/fit/objects.h"
#include "holo/fit/select/cost.h"
#include "holo/fit/solve/illumination.h"

#include <math.h>
#include <string.h>

enum { MAX_ROUNDS = 14, MAX_CHOICES = 3 };

/* Where a wave of astigmatism turns the phase by under a radian. */
static const float FIRST_TERM_BAND = 0.4f;

/* Below this, light that is scattered twice changes a strength by under a twentieth. */
static const float LEAST_SHADOW_DENSITY = 0.005f;

/* What explains less than a quarter of the round pattern at its place is not what made it. */
static const float WORST_MISFIT = 3;

/* When a fit has settled: so many times running, the shared step changes no more than this share of
 * the particles' energy, and the residual's variance falls by no more than the other. In a deep
 * shadow the steps fall far short. */
typedef struct tolerance {
    double change, fall;
    int times, most_passes;
} tolerance;
static const tolerance ROUGHLY = {4e-4, 0.3, 1, 10}, FINELY = {2e-5, 0.01, 1, 10},
                       IN_SHADOW = {2e-5, 0.002, 3, 40};

cornu_status cn_fit_create(cn_fit *fit, cn_arena *arena, const cn_fit_setup *setup, cn_error *error)
{
    CN_TRY(cn_layout_plan(setup, &fit->layout, error));
    cn_calibration *calibration = &fit->calibration;
    calibration->belief = cn_optics_belief_initial();
    calibration->log_amplitude =
        (float)(calibration->belief.pulls[CN_LOG_AMPLITUDE] /
                calibration->belief.precision[CN_LOG_AMPLITUDE][CN_LOG_AMPLITUDE]);
    calibration->pupil.aperture = (float)(setup->aperture * fit->layout.pixel);
    calibration->pupil.edge = calibration->pupil.aperture / 50;
    CN_TRY(cn_solver_create(&fit->solver, arena, &fit->layout, error));
    CN_TRY(cn_particles_reserve(&fit->model, 0, error));
    return cn_selector_create(&fit->selector, &fit->solver, &fit->learner, &fit->model, error);
}

void cn_fit_destroy(cn_fit *fit)
{
    cn_selector_destroy(&fit->selector);
    cn_solver_destroy(&fit->solver);
    cn_particles_free(&fit->particles);
    cn_particles_free(&fit->model);
}

static cornu_status set_model(cn_fit *fit, cn_error *error)
{
    return cn_solver_set_model(&fit->solver, &fit->model, error);
}

/* The model must be set, and is set again. */
static cornu_status refine(cn_fit *fit, cn_error *error)
{
    cn_solver *solver = &fit->solver;
    fit->learner.saving = 0;
    if (fit->model.count == 0)
        return CORNU_OK;
    CN_TRY(cn_learner_refine(&fit->learner, solver, &fit->model, error));
    cn_select_deaths(&fit->selector);
    cn_population_update(&fit->learner.population, &fit->model);
    cn_learner_send(&fit->learner, solver);
    CN_TRY(set_model(fit, error));
    return CORNU_OK;
}

static cornu_status settle(cn_fit *fit, tolerance allowed, cn_error *error)
{
    for (int pass = 0, calm = 0; pass < allowed.most_passes && calm < allowed.times; pass++) {
        const double variance = fit->solver.residual.variance;
        CN_TRY(refine(fit, error));
        const bool is_falling = fit->solver.residual.variance < (1 - allowed.fall) * variance;
        const bool is_changing = fit->learner.change > allowed.change && fit->learner.saving >= 1;
        calm = is_falling || is_changing ? 0 : calm + 1;
    }
    return CORNU_OK;
}

static float phase_spread(const cn_fit *fit)
{
    const cn_population *population = &fit->learner.population;
    int largest = 0;
    for (int material = 1; material < population->count; material++)
        largest = population->members[material] > population->members[largest] ? material : largest;
    return population->materials[largest].spread[CN_TRAIT_PHASE];
}

/* In each other's light, particles differ in strength and phase by about the root of half their
 * shadow density. Where they do, that light is tried, and kept if it lowers both the residual and
 * that spread. */
static cornu_status illuminate(cn_fit *fit, cn_error *error)
{
    cn_solver *solver = &fit->solver;
    const float density = cn_shadow_density(&fit->layout, &fit->model), spread = phase_spread(fit);
    const bool is_on_trial = !solver->has_rescattered;
    if (fit->model.count < CN_FEWEST_MEMBERS ||
        (is_on_trial && (fit->has_tried_illumination || density < LEAST_SHADOW_DENSITY ||
                         spread * spread < density / 50)))
        return CORNU_OK;
    const double variance = solver->residual.variance;
    fit->has_tried_illumination = true;
    CN_TRY(cn_illumination_update(solver, &fit->model, error));
    CN_TRY(set_model(fit, error));
    if (!is_on_trial)
        return CORNU_OK;
    CN_TRY(refine(fit, error));
    CN_TRY(cn_illumination_update(solver, &fit->model, error));
    CN_TRY(set_model(fit, error));
    CN_TRY(refine(fit, error));
    solver->has_rescattered = solver->residual.variance < variance && phase_spread(fit) < spread;
    return solver->has_rescattered ? CORNU_OK : set_model(fit, error);
}

/* A choice among all particles that changed nothing holds until much more has been subtracted. */
static cornu_status choose_materials(cn_fit *fit, bool samples_all, cn_error *error)
{
    const double variance = fit->solver.residual.variance;
    const bool is_audition = cn_needs_audition(&fit->selector);
    if ((samples_all || is_audition) && 2 * variance > fit->chosen_at_variance)
        return CORNU_OK;
    bool has_changed;
    CN_TRY(is_audition ? cn_select_by_audition(&fit->selector, &has_changed, error)
                       : cn_select_materials(&fit->selector, samples_all, &has_changed, error));
    if (has_changed || samples_all || is_audition)
        fit->chosen_at_variance = has_changed ? INFINITY : variance;
    if (fit->learner.scope == CN_LEARN_APERTURE)
        fit->learner.scope = CN_LEARN_ALL;
    fit->needs_revising |= has_changed;
    return has_changed || is_audition ? set_model(fit, error) : CORNU_OK;
}

static cornu_status revise(cn_fit *fit, bool may_restart, int *changes, cn_error *error)
{
    CN_TRY(cn_select_revisions(&fit->selector, fit->needs_revising, changes, error));
    int restarts;
    CN_TRY(cn_select_restarts(&fit->selector, may_restart, &restarts, error));
    *changes += restarts;
    fit->needs_revising = false;
    CN_TRY(set_model(fit, error));
    return CORNU_OK;
}

/* Among a few particles, one in the wrong minimum would pass for a material of its own. Their
 * weights change too much for a particle to judge its restart, so the whole residual does. */
static cornu_status restart_few(cn_fit *fit, cn_error *error)
{
    cn_particles *model = &fit->model;
    if (model->count >= CN_FEWEST_MEMBERS)
        return CORNU_OK;
    if (fit->solver.shadow_count > 0)
        CN_TRY(settle(fit, IN_SHADOW, error));
    cn_particle before[CN_FEWEST_MEMBERS];
    const int count = model->count;
    const double variance = fit->solver.residual.variance;
    for (int i = 0; i < count; i++) {
        before[i] = model->items[i];
        before[i].was_restarted = true;
    }
    int changes;
    CN_TRY(cn_select_restarts(&fit->selector, true, &changes, error));
    if (changes == 0)
        return CORNU_OK;
    CN_TRY(set_model(fit, error));
    CN_TRY(settle(fit, IN_SHADOW, error));
    for (int i = 0; i < model->count; i++)
        model->items[i].former.radius = 0;
    if (fit->solver.residual.variance < variance)
        return CORNU_OK;
    model->count = 0;
    CN_TRY(cn_particles_append(model, before, count, error));
    return set_model(fit, error);
}

typedef struct progress {
    int certain, ill_fitting;
    double variance;
} progress;

static progress progress_of(const cn_fit *fit)
{
    const float price = cn_place_price(&fit->layout, CN_FALSE_ALARMS);
    progress now = {.variance = fit->solver.residual.variance};
    for (int i = 0; i < fit->model.count; i++) {
        if (!cn_is_in_view(&fit->layout.limits, &fit->model.items[i]))
            continue;
        const bool fits = cn_fits_well(&fit->model.items[i]);
        now.certain += fits && cn_profit(&fit->model.items[i], price) > 0;
        now.ill_fitting += !fits;
    }
    return now;
}

/* Particles that stand for light from outside the volume come and go, and a fit must not take the
 * regaining of lost ground for progress. */
static progress best_of(progress best, progress now)
{
    return (progress){CN_MAX(best.certain, now.certain), now.ill_fitting,
                      fmin(best.variance, now.variance)};
}

/* Whether a round did enough to expect something of the next. */
static bool has_advanced(progress before, progress after)
{
    return after.certain - before.certain > before.certain / 500 ||
           after.variance < 0.9 * before.variance ||
           (after.ill_fitting > 3 && after.ill_fitting < 0.8 * before.ill_fitting);
}

/* Each round finds most of what is left. After one that added about a hundredth to particles that
 * nearly all fit, the next would add nothing. */
static bool is_nearly_done(progress before, progress after)
{
    return after.certain - before.certain < before.certain / 80 &&
           after.ill_fitting <= after.certain / 300 && after.variance > 0.5 * before.variance;
}

static cornu_status run_rounds(cn_fit *fit, cn_error *error)
{
    progress before = progress_of(fit);
    for (int round = 0; round < MAX_ROUNDS; round++) {
        int births, changes;
        CN_TRY(cn_select_births(&fit->selector, &births, error));
        CN_TRY(set_model(fit, error));
        if (births == 0)
            return CORNU_OK;
        CN_TRY(settle(fit, ROUGHLY, error));
        CN_TRY(restart_few(fit, error));
        CN_TRY(choose_materials(fit, round == 0, error));
        CN_TRY(revise(fit, true, &changes, error));
        if (changes > 0)
            CN_TRY(settle(fit, ROUGHLY, error));
        CN_TRY(illuminate(fit, error));
        const progress after = progress_of(fit);
        if (!has_advanced(before, after) || is_nearly_done(before, after))
            return CORNU_OK;
        before = best_of(before, after);
    }
    fit->verdict = CN_FIT_UNFINISHED;
    return CORNU_OK;
}

/* Minima that are close in cost can be told apart only once all else is subtracted. */
static cornu_status choose_last(cn_fit *fit, cn_error *error)
{
    for (int choice = 0; choice < MAX_CHOICES && fit->model.count > 0; choice++) {
        int changes;
        CN_TRY(illuminate(fit, error));
        const bool has_spheres = fit->learner.population.count > 1;
        CN_TRY(choose_materials(fit, true, error));
        const bool has_changed = fit->needs_revising;
        fit->needs_revising |= has_spheres;
        CN_TRY(revise(fit, false, &changes, error));
        const bool is_in_shadow =
            fit->solver.shadow_count > 0 && fit->model.count < CN_FEWEST_MEMBERS;
        CN_TRY(settle(fit, is_in_shadow ? IN_SHADOW : FINELY, error));
        if (changes <= fit->model.count / 20 && !has_changed)
            break;
    }
    return CORNU_OK;
}

static cornu_status judge_outlines(cn_fit *fit, cn_error *error)
{
    cn_solver *solver = &fit->solver;
    cn_particles *model = &fit->model;
    cn_solver_measure_model(solver, CN_MAX_LOBES, 1, 1);
    cn_solver_step(solver, &solver->modelled, 0, model->count);
    CN_TRY(cn_resident_list_fetch(&solver->modelled, solver->arena->device, model, error));
    cn_lobes *lobes = (cn_lobes *)model->spare;
    CN_TRY(cn_solver_lobes(solver, 1, lobes, error));
    for (int i = 0; i < model->count; i++) {
        model->items[i].outline = 0;
        for (int each = 0; each < CN_MAX_LOBES - 1; each++)
            model->items[i].outline += lobes[i][each].excess / model->items[i].energy;
    }
    cn_select_deaths(&fit->selector);
    return CORNU_OK;
}

static cornu_status fit_model(cn_fit *fit, cn_error *error)
{
    const cn_residual *residual = &fit->solver.residual;
    const double variance = residual->variance;
    CN_TRY(run_rounds(fit, error));
    CN_TRY(choose_last(fit, error));
    fit->explained = variance > 0 ? fmax(1 - residual->variance / variance, 0) : 0;
    if (fit->model.count == CN_MAX_PARTICLES)
        fit->verdict = CN_FIT_UNFINISHED;
    if (fit->explained < 1.0 / 3 && residual->colour > 10 && residual->variance > 1e-3)
        fit->verdict = CN_FIT_UNEXPLAINED;
    return fit->model.count > 0 ? judge_outlines(fit, error) : CORNU_OK;
}

static void begin(cn_fit *fit)
{
    cn_learner *learner = &fit->learner;
    const cn_calibration *calibration = &fit->calibration;
    fit->model.count = fit->particles.count = 0;
    fit->verdict = CN_FIT_SETTLED;
    fit->chosen_at_variance = INFINITY;
    fit->needs_revising = fit->has_tried_illumination = fit->solver.has_rescattered = false;
    learner->scope = fit->is_calibrated ? CN_LEARN_MEANS : CN_LEARN_APERTURE;
    learner->setup = &fit->layout.setup;
    learner->term_band = calibration->particles > 0 ? 1 : FIRST_TERM_BAND;
    learner->haste = 1;
    learner->lit_band = 0;
    memset(learner->last_steps, 0, sizeof learner->last_steps);
    learner->before = calibration;
    learner->now = *calibration;
    learner->population = cn_population_initial();
    cn_learner_send(learner, &fit->solver);
}

static void add_common_errors(const cn_population *population, cn_particle *particle)
{
    const cn_common_errors *common = &population->errors[particle->material];
    for (int i = 0; i <= CN_INDEX; i++)
        particle->errors[i] =
            hypotf(particle->errors[i] * sqrtf(1 + common->shares[i]), common->ambiguity[i]);

    /* The delay through a sphere is well known, so its size makes up for an error in its index. */
    const float index = common->index_step / 2;
    particle->errors[CN_INDEX] = hypotf(particle->errors[CN_INDEX], index);
    particle->errors[CN_LOG_RADIUS] =
        hypotf(particle->errors[CN_LOG_RADIUS], index / fmaxf(particle->index - 1, 0.2f));
    for (int i = CN_Z; i <= CN_LOG_RADIUS; i++)
        particle->errors[i] = fmaxf(particle->errors[i], particle->ambiguity[i - CN_Z]);
}

/* A particle is listed if it would be worth its price in a frame that held no others. */
static cornu_status list_particles(cn_fit *fit, cn_error *error)
{
    const float price = cn_place_price(&fit->layout, CN_FALSE_ALARMS);
    cn_particles *particles = &fit->particles;
    CN_TRY(cn_particles_append(particles, fit->model.items, fit->model.count, error));
    for (cn_particle *each = particles->items; each < particles->items + particles->count; each++) {
        if (!fit->layout.setup.quick)
            add_common_errors(&fit->learner.population, each);
        cn_widen_errors_unless_round(&fit->layout, each);
        if (!(cn_profit(each, price) > 0) || each->misfit > WORST_MISFIT)
            each->role = CN_DROPPED;
    }
    cn_particles_compact(particles);
    cn_join_clusters(&fit->layout, particles);
    return CORNU_OK;
}

cornu_status cn_fit_run(cn_fit *fit, const cn_buffer *contrast, const cn_buffer *raw,
                        cn_error *error)
{
    begin(fit);
    cn_residual_load(&fit->solver.residual, contrast, raw);
    CN_TRY(set_model(fit, error));
    int births;
    CN_TRY(fit->layout.setup.quick ? cn_select_births(&fit->selector, &births, error)
                                   : fit_model(fit, error));
    return list_particles(fit, error);
}

cornu_status cn_fit_residual(cn_fit *fit, cn_buffer *image, cn_error *error)
{
    CN_TRY(set_model(fit, error));
    cn_residual_export(&fit->solver.residual, image);
    return cn_device_status(fit->solver.arena->device, error);
}
