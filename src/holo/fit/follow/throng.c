#include "holo/fit/follow/throng.h"

#include "core/arithmetic.h"
#include "holo/fit/fit.h"
#include "holo/fit/rounds.h"
#include "holo/fit/select/cost.h"
#include "holo/fit/select/trials.h"
#include "holo/fit/settling.h"
#include "holo/fit/shapes.h"

#include <math.h>

enum { MOST_ROUNDS = 40, MOST_IDLE_ROUNDS = 3, PROBING_STEPS = 3, STEPS = 2 };

/* Fringes of a tenth of the beam, and this share of the frame's variance. */
static const double LEAST_VARIANCE = 0.01, LEAST_SHARE = 0.08;

/* Prices lie so far under that of a place among one particle for so many pixels, as each particle
 * has yet to be fitted with its neighbours. The search's is its threshold squared. */
enum { PIXELS_EACH = 25 };
static const float PEAK_DISCOUNT = 4.6f, BIRTH_DISCOUNT = 6, DEATH_DISCOUNT = 3;

/* Of the priors, at least: the logarithms of radius and strength, and the phase. */
static const float SIZE_SPREAD = 0.04f;
static const float TRAIT_SPREAD = 0.05f;

/* The factor and the angle by which a disc may differ from its material. */
static const float STRENGTH_REACH = 1.2f, PHASE_REACH = 0.2f;

static const float GREATEST_GAIN = 0.6f;

/* A particle is large from this many times the usual radius. The throng's own speckle passes for
 * such particles, but saves less than this many prices of a place. */
static const float LARGE = 1.8f, LARGE_SAVING = 4;

/* Two in line look larger than one by at least this logarithm, and leave this misfit. */
static const float LEAST_DOUBLE = 0.16f, DOUBLE_MISFIT = 0.003f;

/* A model that only fits the noise has a median saving near the price of a place, and discs that
 * tile a larger object fit badly. */
static const float SOLVED_SAVING = 4, SOLVED_MISFIT = 0.1f;

/* Rounds are idle until together they have brought the variance down to this share. */
static const double IDLE_SHARE = 0.93;

/* A fit that leaves more than this share of its neighbour's variance has stopped improving. */
static const double STEADY_SHARE = 0.8;

/* Of the discs' variance, what spheres may leave. */
static const double SPHERES_SHARE = 0.8;

bool cn_fit_leaves_throng(const cn_fit *fit)
{
    const cn_residual *left = &fit->solver.residual;
    return left->typical_variance - left->white_variance >
           fmax(LEAST_VARIANCE, LEAST_SHARE * left->frame_variance);
}

static float price_less(const cn_layout *layout, float discount)
{
    const double expected = (double)layout->limits.width * layout->limits.height / PIXELS_EACH;
    return fmaxf(cn_place_price(layout, expected), 2 * BIRTH_DISCOUNT) - discount;
}

static float median_of(const cn_particles *model, float (*value)(const cn_particle *, float),
                       float centre)
{
    for (int i = 0; i < model->count; i++)
        model->keys[i] = (cn_sort_key){cn_float_key(value(&model->items[i], centre)), i};
    return cn_key_float(cn_sort_keys(model->keys, model->count)[model->count / 2].key);
}

static float log_radius_from(const cn_particle *particle, float centre)
{
    return logf(particle->radius) - centre;
}

static float size_distance(const cn_particle *particle, float centre)
{
    return fabsf(log_radius_from(particle, centre));
}

static float phase_from(const cn_particle *particle, float centre)
{
    return particle->free_traits[CN_TRAIT_PHASE] - centre;
}

static float misfit_over(const cn_particle *particle, float limit)
{
    return particle->misfit / limit;
}

static float saving_over(const cn_particle *particle, float price)
{
    return particle->saving / price;
}

float cn_median_radius(const cn_particles *particles)
{
    return particles->count < CN_FEWEST_MEMBERS ? 0
                                                : expf(median_of(particles, log_radius_from, 0));
}

/* An unresolved disc shows only strength times area, so its strength stays the material's. */
static void learn_priors(cn_fit *fit)
{
    const cn_particles *model = &fit->model;
    cn_material *discs = &fit->learner.population.materials[CN_DISCS];
    discs->spread[CN_TRAIT_STRENGTH] = discs->spread[CN_TRAIT_PHASE] = TRAIT_SPREAD;
    discs->size_weight = 0;
    if (model->count >= CN_FEWEST_MEMBERS) {
        discs->log_radius = median_of(model, log_radius_from, 0);
        const float spread = fmaxf(median_of(model, size_distance, discs->log_radius), SIZE_SPREAD);
        discs->size_weight = 1 / (spread * spread);
        discs->mean[CN_TRAIT_PHASE] = median_of(model, phase_from, 0);
    }
    cn_learner_send(&fit->learner, &fit->solver);
}

static int level_for(const cn_layout *layout, float radius)
{
    int level = 0;
    while (level + 1 < layout->level_count && layout->levels[level + 1].diameter < 2.8 * radius)
        level++;
    return level;
}

/* With the size known, a few steps do for a scan. */
static cornu_status probe(cn_selector *selector, float radius, cn_error *error)
{
    cn_solver *solver = selector->solver;
    cn_particles *candidates = &selector->sites;
    cn_resident_list *list = &selector->site_list;
    for (int i = 0; i < candidates->count; i++) {
        cn_particle *peak = &candidates->items[i];
        *peak = cn_usual_disc(selector, peak, peak->z, radius);
        peak->band = fminf(0.3f, CN_FIRST_BAND / radius);
    }
    CN_TRY(cn_solver_place(solver, candidates, list, error));
    for (cn_batch batch = {0};
         cn_patches_next(&solver->patches, solver->residual.spectrum, &batch);)
        for (int step = 0; step < PROBING_STEPS; step++) {
            cn_solver_measure_candidates(solver, batch);
            cn_model_shape(&solver->model, list, batch.first, batch.count);
            cn_solver_step(solver, list, batch.first, batch.count);
        }
    CN_TRY(cn_resident_list_fetch(list, solver->arena->device, candidates, error));
    for (int i = 0; i < candidates->count; i++)
        candidates->items[i].role = CN_PROBED;
    return CORNU_OK;
}

static cornu_status add_births(cn_fit *fit, float hint, cn_error *error)
{
    cn_selector *selector = &fit->selector;
    cn_solver *solver = &fit->solver;
    cn_particles *model = &fit->model, *candidates = &selector->sites;
    const cn_material *discs = &fit->learner.population.materials[CN_DISCS];
    const float radius = discs->size_weight > 0 ? expf(discs->log_radius) : 0;
    cn_device_stage(solver->arena->device, "search");
    CN_TRY(cn_search_level(&selector->search, solver->residual.whitened,
                           level_for(&fit->layout, radius > 0 ? radius : hint),
                           sqrtf(price_less(&fit->layout, PEAK_DISCOUNT)), candidates, error));
    cn_device_stage(solver->arena->device, "probe");
    CN_TRY(radius > 0
               ? probe(selector, radius, error)
               : cn_disc_scan_probe(&selector->discs, candidates, &selector->site_list, error));
    const int before = model->count;
    CN_TRY(cn_particles_append(model, candidates->items, candidates->count, error));
    cn_drop_unprofitable(&fit->layout, &solver->residual.pupil, model,
                         price_less(&fit->layout, BIRTH_DISCOUNT), false);
    model->count = CN_MIN(model->count, CN_MAX_PARTICLES);
    for (cn_particle *born = model->items + before; born < model->items + model->count; born++) {
        born->role = CN_MODELLED;
        born->scanning = CN_SCAN_OVER;
        cn_forget_steps(born);
    }
    return cn_fit_set_model(fit, error);
}

static bool stands_out(const cn_fit *fit)
{
    const float price = cn_place_price(&fit->layout, CN_FALSE_ALARMS);
    return fit->model.count >= CN_FEWEST_MEMBERS && !cn_fit_leaves_throng(fit) &&
           median_of(&fit->model, saving_over, price) > SOLVED_SAVING &&
           median_of(&fit->model, misfit_over, SOLVED_MISFIT) < 1;
}

static bool is_large(const cn_material *discs, const cn_particle *particle)
{
    return discs->size_weight > 0 && particle->radius > LARGE * expf(discs->log_radius);
}

/* A prior lets go of an outlier. A ghost would use that to grow without bound, and spoil the frame.
 */
static void restrain(const cn_material *discs, cn_particle *disc)
{
    const float strength = expf(discs->mean[CN_TRAIT_STRENGTH]),
                phase = discs->mean[CN_TRAIT_PHASE];
    disc->strength = CN_CLAMP(disc->strength, strength / STRENGTH_REACH, strength * STRENGTH_REACH);
    disc->phase = CN_CLAMP(disc->phase, phase - PHASE_REACH, phase + PHASE_REACH);
}

/* All particles correct the same errors at once, so none may hasten. */
static cornu_status prune(cn_fit *fit, cn_error *error)
{
    cn_particles *model = &fit->model;
    const cn_material *discs = &fit->learner.population.materials[CN_DISCS];
    for (int step = 0; step < STEPS && model->count > 0; step++) {
        CN_TRY(cn_fit_step(fit, error));
        for (cn_particle *each = model->items; each < model->items + model->count; each++) {
            each->gain = fminf(each->gain, GREATEST_GAIN);
            if (each->model == CN_DISC && !is_large(discs, each))
                restrain(discs, each);
        }
        if (step == STEPS - 1)
            cn_drop_unprofitable(&fit->layout, &fit->solver.residual.pupil, model,
                                 price_less(&fit->layout, DEATH_DISCOUNT), true);
        CN_TRY(cn_fit_set_model(fit, error));
    }
    return CORNU_OK;
}

/* Two particles in line pass for one of twice the area. Its halves start a depth of focus apart,
 * and one of them dies if it was whole after all. */
static cornu_status split_doubles(cn_fit *fit, cn_error *error)
{
    cn_particles *model = &fit->model;
    const cn_fit_limits *limits = &fit->layout.limits;
    const cn_material *discs = &fit->learner.population.materials[CN_DISCS];
    const float radius = cn_median_radius(model);
    const float depth = 2 * radius * radius / limits->wavelength;
    const float least =
        expf(fmaxf(LEAST_DOUBLE, 3 * median_of(model, size_distance, logf(radius))));
    for (int i = 0, before = model->count; i < before && model->count < CN_MAX_PARTICLES; i++) {
        cn_particle half = model->items[i];
        const float strength =
            half.model == CN_DISC ? half.strength / expf(discs->mean[CN_TRAIT_STRENGTH]) : 1;
        const float size = half.radius / radius * sqrtf(strength);
        if (half.was_split || size < least || size > 2 || half.misfit < DOUBLE_MISFIT)
            continue;
        const float z = half.z;
        half.strength /= strength;
        half.radius = radius;
        half.was_split = true;
        cn_forget_steps(&half);
        half.z = fminf(z + depth, limits->z_high);
        model->items[i] = half;
        half.z = fmaxf(z - depth, limits->z_low);
        CN_TRY(cn_particles_append(model, &half, 1, error));
    }
    return cn_fit_set_model(fit, error);
}

/* What is much larger stands out from the start, and would otherwise be tiled with small discs. */
static cornu_status add_large(cn_fit *fit, float radius, cn_error *error)
{
    cn_particles *model = &fit->model;
    const int level = level_for(&fit->layout, radius) + 1, before = model->count;
    if (level == fit->layout.level_count)
        return CORNU_OK;
    int births;
    CN_TRY(cn_select_births(&fit->selector, level, &births, error));
    const float least = LARGE_SAVING * cn_place_price(&fit->layout, CN_FALSE_ALARMS);
    for (cn_particle *born = model->items + before; born < model->items + model->count; born++)
        if (born->saving < least || born->radius < LARGE * radius)
            born->role = CN_DROPPED;
    cn_particles_compact(model);
    CN_TRY(cn_fit_set_model(fit, error));
    return model->count > before ? prune(fit, error) : CORNU_OK;
}

/* Once the particles stand out, the rounds go on: unlike the usual ones, they hold the sizes of
 * particles that overlap. */
cornu_status cn_fit_throng(cn_fit *fit, cn_throng_hints hints, bool *is_solved, cn_error *error)
{
    const cn_residual *left = &fit->solver.residual;
    learn_priors(fit);
    CN_TRY(prune(fit, error));
    CN_TRY(add_large(fit, hints.radius, error));
    double least = left->variance;
    for (int round = 0, idle = 0; round < MOST_ROUNDS && idle < MOST_IDLE_ROUNDS; round++) {
        learn_priors(fit);
        if (stands_out(fit))
            CN_TRY(split_doubles(fit, error));
        CN_TRY(add_births(fit, hints.radius, error));
        CN_TRY(prune(fit, error));
        const bool is_idle = left->variance > IDLE_SHARE * least;
        idle = is_idle ? idle + 1 : 0;
        least = is_idle ? least : left->variance;
        if (is_idle && IDLE_SHARE * left->variance < hints.variance)
            break;
    }
    *is_solved = stands_out(fit);
    fit->learner.population.materials[CN_DISCS].size_weight = 0;
    cn_learner_send(&fit->learner, &fit->solver);
    return CORNU_OK;
}

/* The misfit of pairs can pass for spheres at the sites that are tried, so the whole residual
 * judges the first of those. */
static cornu_status try_spheres(cn_fit *fit, cn_particles *discs, cn_error *error)
{
    cn_learner *learner = &fit->learner;
    const cn_population population = learner->population;
    const cn_calibration optics = learner->now;
    const double variance = fit->solver.residual.variance;
    CN_TRY(cn_particles_append(discs, fit->model.items, fit->model.count, error));
    CN_TRY(cn_fit_choose_materials(fit, error));
    if (learner->population.count == 1 || fit->solver.residual.variance < SPHERES_SHARE * variance)
        return CORNU_OK;
    learner->population = population;
    learner->now = optics;
    fit->chosen_at_variance = variance;
    fit->model.count = 0;
    CN_TRY(cn_particles_append(&fit->model, discs->items, discs->count, error));
    cn_learner_send(learner, &fit->solver);
    return cn_fit_set_model(fit, error);
}

static cornu_status settle(cn_fit *fit, bool is_steady, cn_error *error)
{
    if (fit->learner.population.count > 1)
        return cn_fit_choose_materials(fit, error);
    CN_TRY(cn_fit_illuminate(fit, error));
    CN_TRY(cn_fit_settle(fit, CN_FINELY, error));
    if (!is_steady || 2 * fit->solver.residual.variance > fit->chosen_at_variance)
        return CORNU_OK;
    cn_particles discs = {0};
    const cornu_status status = try_spheres(fit, &discs, error);
    cn_particles_free(&discs);
    return status;
}

cornu_status cn_fit_finish_throng(cn_fit *fit, cn_throng_hints hints, cn_error *error)
{
    const cn_residual *left = &fit->solver.residual;
    fit->is_throng = true;
    CN_TRY(
        settle(fit, left->variance > STEADY_SHARE * hints.variance && hints.variance > 0, error));
    CN_TRY(cn_fit_judge_outlines(fit, error));
    fit->explained = 1 - left->variance / left->frame_variance;
    return cn_fit_list(fit, error);
}
