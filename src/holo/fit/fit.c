#include "holo/fit/fit.h"

#include "core/arithmetic.h"
#include "holo/fit/objects.h"
#include "holo/fit/rounds.h"
#include "holo/fit/select/cost.h"
#include "holo/fit/settling.h"

#include <math.h>

/* In one round, the other particles are most of the noise. So this share of its rows may be false.
 */
static const double QUICK_FALSE_SHARE = 0.002;

/* What explains less than a quarter of the round pattern at its place is not what made it. */
static const float WORST_MISFIT = 3;

/* This much of a mask's energy is left even by a good one, and passes for particles that fit badly.
 * Within its first fringe, a tenth as much may even pass for one that fits well. */
static const float MASK_FLAW_SHARE = 5e-4f, NEAR_FLAW_SHARE = 5e-5f;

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
    fit->masks.solver = &fit->solver;
    fit->masks.viewer.arena = arena;
    CN_TRY(cn_solver_create(&fit->solver, arena, &fit->layout, error));
    CN_TRY(cn_particles_reserve(&fit->model, 0, error));
    return cn_selector_create(&fit->selector, &fit->solver, &fit->learner, &fit->model, error);
}

void cn_fit_destroy(cn_fit *fit)
{
    cn_masks_destroy(&fit->masks);
    cn_selector_destroy(&fit->selector);
    cn_solver_destroy(&fit->solver);
    cn_particles_free(&fit->particles);
    cn_particles_free(&fit->model);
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

/* An outline is good to about a third of a pixel, and it draws the focus to itself by up to a 200th
 * of z. A hologram has twice its mask's energy. */
static cn_particle particle_of_mask(const cn_fit *fit, int number)
{
    const cn_mask *mask = &fit->masks.items[number];
    const cn_silhouette *shape = &mask->silhouette;
    const float edge_error = 0.3f;
    const float energy = 2 * mask->energy / (float)fit->solver.residual.variance;
    return (cn_particle){.x = shape->x,
                         .y = shape->y,
                         .z = mask->z,
                         .radius = sqrtf(shape->area / (float)CN_PI),
                         .model = CN_MASK,
                         .site = number,
                         .forward = {crealf(mask->mean), cimagf(mask->mean)},
                         .energy = energy,
                         .saving = energy,
                         .misfit = mask->misfit,
                         .errors = {edge_error, edge_error, hypotf(mask->z_error, mask->z / 200),
                                    edge_error * shape->perimeter / (2 * shape->area), INFINITY}};
}

static bool is_flaw_of_mask(const cn_fit *fit, const cn_particle *particle)
{
    for (int i = 0; i < fit->masks.count; i++) {
        const cn_mask *mask = &fit->masks.items[i];
        const float share = particle->saving / particle_of_mask(fit, i).saving;
        const float fringe = sqrtf(mask->z * fit->layout.limits.wavelength);
        if (share < MASK_FLAW_SHARE && !cn_fits_well(particle))
            return true;
        if (share < NEAR_FLAW_SHARE &&
            cn_mask_is_near(mask, CN_MARGIN, particle->x, particle->y, fringe))
            return true;
    }
    return false;
}

/* A particle is listed if it would be worth its price in a frame that held no others, from the
 * share of the pattern at its place that it explains. */
cornu_status cn_fit_list(cn_fit *fit, cn_error *error)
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
        cn_widen_errors_in_own_shadow(&fit->layout, each);
        if (fit->verdict > CN_FIT_UNFINISHED)
            cn_widen_errors_in_blot(&fit->layout, &fit->solver.residual, each);
        const float doubt =
            fit->layout.setup.quick ? 0 : each->saving * each->misfit / (1 + each->misfit);
        const bool is_doubtful = is_flaw_of_mask(fit, each) || !(cn_profit(each, price) > doubt) ||
                                 each->misfit > WORST_MISFIT || cn_adds_light(each) ||
                                 cn_is_smear(&fit->layout.limits, each);
        if (is_doubtful && each->lens_gain == 0)
            each->role = CN_DROPPED;
    }
    cn_masks_drop_covered(&fit->masks, particles);
    if (!fit->is_throng)
        cn_join_clusters(&fit->layout, particles);
    for (int i = 0; i < fit->masks.count; i++) {
        const cn_particle listed = particle_of_mask(fit, i);
        if (!cn_adds_light(&listed))
            CN_TRY(cn_particles_append(particles, &listed, 1, error));
    }
    return CORNU_OK;
}

cornu_status cn_fit_load(cn_fit *fit, const cn_buffer *contrast, const cn_buffer *raw,
                         cn_error *error)
{
    cn_masks_keep(&fit->masks, 0);
    cn_fit_begin(fit);
    cn_residual_load(&fit->solver.residual, contrast, raw);
    return cn_fit_set_model(fit, error);
}

cornu_status cn_fit_finish(cn_fit *fit, cn_error *error)
{
    CN_TRY(fit->layout.setup.quick ? cn_fit_quick_rounds(fit, error) : cn_fit_rounds(fit, error));
    return cn_fit_list(fit, error);
}

bool cn_fit_is_round(const cn_fit *fit, const cn_particle *particle)
{
    return particle->model == CN_MASK ? cn_mask_is_round(&fit->masks.items[particle->site])
                                      : cn_is_round(particle);
}

cn_silhouette cn_fit_silhouette(const cn_fit *fit, const cn_particle *particle)
{
    if (particle->model == CN_MASK) {
        cn_silhouette shape = fit->masks.items[particle->site].silhouette;
        shape.angle = cn_fit_is_round(fit, particle) ? NAN : shape.angle;
        return shape;
    }
    const float radius = particle->radius, half_turn = (float)CN_PI * radius;
    return (cn_silhouette){.x = particle->x,
                           .y = particle->y,
                           .area = half_turn * radius,
                           .perimeter = 2 * half_turn,
                           .longest = 2 * radius,
                           .shortest = 2 * radius,
                           .angle = NAN,
                           .left = particle->x - radius,
                           .top = particle->y - radius,
                           .right = particle->x + radius,
                           .bottom = particle->y + radius};
}

cornu_status cn_fit_residual(cn_fit *fit, cn_buffer *image, cn_error *error)
{
    CN_TRY(cn_fit_set_model(fit, error));
    cn_residual_export(&fit->solver.residual, image);
    return cn_device_status(fit->solver.arena->device, error);
}

cornu_status cn_fit_hologram(cn_fit *fit, cn_buffer *image, cn_error *error)
{
    CN_TRY(cn_fit_set_model(fit, error));
    cn_residual_export_model(&fit->solver.residual, image);
    return cn_device_status(fit->solver.arena->device, error);
}
