#include "holo/fit/settling.h"

#include "holo/fit/solve/illumination.h"

#include <math.h>
#include <string.h>

/* With fewer particles, one that moves changes what they share. */
enum { FEWEST_STEADY = 32 };

/* Below this, light that is scattered twice changes a strength by under a twentieth. */
static const float LEAST_SHADOW_DENSITY = 0.005f;

/* Where less of the light is recorded or shadowed, the rest being clipped, the beam and the
 * strengths find each other slowly. */
static const double CLIPPED_LIGHT = 0.93;

/* When a fit has settled: so many times running, the shared step changes no more than this share of
 * the particles' energy, and the residual's variance falls by no more than the other. In a deep
 * shadow or a clipped frame, the steps fall far short. A shared step is out of date once the
 * variance has fallen by the factor `staleness`. */
typedef struct tolerance {
    double change, fall, staleness;
    int times, most_passes;
} tolerance;
static const tolerance TOLERANCES[] = {[CN_ROUGHLY] = {4e-4, 0.3, 2, 1, 10},
                                       [CN_FINELY] = {2e-5, 0.01, 1.1, 1, 10},
                                       [CN_PATIENTLY] = {2e-5, 0.002, 1, 3, 40}};

/* Where a wave of astigmatism turns the phase by under a radian. */
static const float FIRST_TERM_BAND = 0.4f;

void cn_fit_begin(cn_fit *fit)
{
    cn_learner *learner = &fit->learner;
    const cn_calibration *calibration = &fit->calibration;
    fit->model.count = fit->particles.count = 0;
    fit->verdict = CN_FIT_SETTLED;
    fit->is_throng = false;
    fit->chosen_at_variance = fit->learnt_at_variance = INFINITY;
    fit->needs_revising = fit->has_open_moves = fit->has_tried_illumination =
        fit->solver.has_rescattered = false;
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

double cn_fit_recorded_share(const cn_fit *fit)
{
    const double share =
        fit->solver.residual.recorded_light + 2 * cn_shadow_density(&fit->layout, &fit->model);
    return share < CLIPPED_LIGHT ? share : 1;
}

cornu_status cn_fit_set_model(cn_fit *fit, cn_error *error)
{
    return cn_solver_set_model(&fit->solver, &fit->model, error);
}

cornu_status cn_fit_step(cn_fit *fit, cn_error *error)
{
    cn_solver *solver = &fit->solver;
    cn_solver_measure_model(solver, 1, 1, 1);
    cn_solver_step(solver, &solver->modelled, 0, fit->model.count);
    return cn_resident_list_fetch(&solver->modelled, solver->arena->device, &fit->model, error);
}

static cornu_status refine(cn_fit *fit, bool learns, cn_error *error)
{
    cn_solver *solver = &fit->solver;
    if (fit->model.count == 0) {
        fit->learner.saving = 0;
        return CORNU_OK;
    }
    CN_TRY(learns ? cn_learner_refine(&fit->learner, solver, &fit->model, error)
                  : cn_fit_step(fit, error));
    cn_select_deaths(&fit->selector);
    cn_population_update(&fit->learner.population, &fit->model);
    cn_learner_send(&fit->learner, solver);
    CN_TRY(cn_fit_set_model(fit, error));
    if (learns)
        fit->learnt_at_variance = solver->residual.variance;
    return CORNU_OK;
}

static bool is_changing(const cn_learner *learner, tolerance allowed)
{
    return learner->change > allowed.change && learner->saving >= 1;
}

/* What discs share needs no step while the last was small and little has been subtracted since. */
cornu_status cn_fit_settle(cn_fit *fit, cn_settling how, cn_error *error)
{
    const tolerance allowed = TOLERANCES[how];
    if (fit->solver.patches.list != &fit->solver.modelled)
        CN_TRY(cn_fit_set_model(fit, error));
    for (int pass = 0, calm = 0; pass < allowed.most_passes && calm < allowed.times; pass++) {
        const double variance = fit->solver.residual.variance;
        const bool learns = fit->model.count < FEWEST_STEADY || fit->learner.population.count > 1 ||
                            allowed.staleness * variance < fit->learnt_at_variance ||
                            is_changing(&fit->learner, allowed);
        CN_TRY(refine(fit, learns, error));
        const bool is_falling = fit->solver.residual.variance < (1 - allowed.fall) * variance;
        calm = is_falling || is_changing(&fit->learner, allowed) ? 0 : calm + 1;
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
cornu_status cn_fit_illuminate(cn_fit *fit, cn_error *error)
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
    CN_TRY(cn_fit_set_model(fit, error));
    if (!is_on_trial)
        return CORNU_OK;
    CN_TRY(refine(fit, true, error));
    CN_TRY(cn_illumination_update(solver, &fit->model, error));
    CN_TRY(cn_fit_set_model(fit, error));
    CN_TRY(refine(fit, true, error));
    solver->has_rescattered = solver->residual.variance < variance && phase_spread(fit) < spread;
    return solver->has_rescattered ? CORNU_OK : cn_fit_set_model(fit, error);
}
