#include "holo/fit/fit.h"

#include "holo/fit/objects.h"
#include "holo/fit/rounds.h"
#include "holo/fit/select/cost.h"
#include "holo/fit/settling.h"

#include <math.h>
#include <string.h>

/* Where a wave of astigmatism turns the phase by under a radian. */
static const float FIRST_TERM_BAND = 0.4f;

/* In one round, the other particles are most of the noise. So this share of its rows may be false.
 */
static const double QUICK_FALSE_SHARE = 0.002;

/* What explains less than a quarter of the round pattern at its place is not what made it. */
static const float WORST_MISFIT = 3;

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

static void begin(cn_fit *fit)
{
    cn_learner *learner = &fit->learner;
    const cn_calibration *calibration = &fit->calibration;
    fit->model.count = fit->particles.count = 0;
    fit->verdict = CN_FIT_SETTLED;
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

static void add_common_errors(const cn_population *population, cn_particle *particle)
{
    const cn_common_errors *common = &population->errors[particle->material];
    for (int i = 0; i <= CN_INDEX; i++)
        particle->errors[i] =
            hypotf(particle->errors[i] * sqrtf(1 + common->shares[i]), common->ambiguity[i]);

    /* The delay through a sphere is well known, so its size makes up for an error in its index. */
    const float index = common->index_step / 2;
    if (particle->lens_gain > 0)
        particle->errors[CN_INDEX] =
            fmaxf(particle->errors[CN_INDEX], particle->ambiguity[1] * (particle->index - 1));
    particle->errors[CN_INDEX] = hypotf(particle->errors[CN_INDEX], index);
    particle->errors[CN_LOG_RADIUS] =
        hypotf(particle->errors[CN_LOG_RADIUS], index / fmaxf(particle->index - 1, 0.2f));
    for (int i = CN_Z; i <= CN_LOG_RADIUS; i++)
        particle->errors[i] = fmaxf(particle->errors[i], particle->ambiguity[i - CN_Z]);
}

/* A particle is listed if it would be worth its price in a frame that held no others, from the
 * share of the pattern at its place that it explains. */
static cornu_status list_particles(cn_fit *fit, cn_error *error)
{
    const double false_rows = fit->layout.setup.quick ? QUICK_FALSE_SHARE * fit->model.count : 0;
    const float price = cn_place_price(&fit->layout, CN_FALSE_ALARMS + false_rows);
    cn_particles *particles = &fit->particles;
    CN_TRY(cn_particles_append(particles, fit->model.items, fit->model.count, error));
    /* Clipped pixels hide their noise, and the beam's level with it. */
    const float clipping = (float)pow(fmax(cn_fit_recorded_share(fit), 0.2), -1.5);
    for (cn_particle *each = particles->items; each < particles->items + particles->count; each++) {
        for (int i = 0; i <= CN_INDEX; i++)
            each->errors[i] *= clipping;
        if (!fit->layout.setup.quick)
            add_common_errors(&fit->learner.population, each);
        cn_widen_errors_unless_round(&fit->layout, each);
        if (fit->verdict > CN_FIT_UNFINISHED)
            cn_widen_errors_in_blot(&fit->layout, &fit->solver.residual, each);
        const float doubt =
            fit->layout.setup.quick ? 0 : each->saving * each->misfit / (1 + each->misfit);
        const bool is_doubtful =
            !(cn_profit(each, price) > doubt) || each->misfit > WORST_MISFIT || cn_adds_light(each);
        if (is_doubtful && each->lens_gain == 0)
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
    CN_TRY(cn_fit_set_model(fit, error));
    CN_TRY(fit->layout.setup.quick ? cn_fit_quick_rounds(fit, error) : cn_fit_rounds(fit, error));
    return list_particles(fit, error);
}

cornu_status cn_fit_residual(cn_fit *fit, cn_buffer *image, cn_error *error)
{
    CN_TRY(cn_fit_set_model(fit, error));
    cn_residual_export(&fit->solver.residual, image);
    return cn_device_status(fit->solver.arena->device, error);
}
