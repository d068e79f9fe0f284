#include "holo/fit/fit.h"

#include "core/arithmetic.h"
#include "holo/fit/crowd.h"
#include "holo/fit/prior.h"
#include "holo/fit/restart.h"

#include <math.h>

enum { MAX_ROUNDS = 14, MAX_LENS_PASSES = 16, FEWEST_FOR_LENS = 6, MOST_AXES = 96 };

/* Significances, in deviations of the noise. Doubtful discs are modelled, because in a crowded
 * hologram they grow certain as the others are subtracted. Noise alone does not reach REPORTED. */
static const float MODELLED = 5.3f, ON_TRIAL = 3.7f, REPORTED = 7;

cornu_status cn_fit_create(cn_fit *fit, cn_arena *arena, const cn_fit_setup *setup, cn_error *error)
{
    const cn_layout *layout = &fit->layout;
    fit->device = arena->device;
    CN_TRY(cn_layout_plan(setup, &fit->layout, error));
    CN_TRY(cn_fft_create(arena, layout->limits.padded_width, layout->limits.padded_height,
                         &fit->fft, error));
    CN_TRY(cn_residual_create(&fit->residual, arena, layout, fit->fft, error));
    CN_TRY(cn_patches_create(&fit->patches, arena, layout, fit->fft, fit->residual.nodes, error));
    CN_TRY(cn_solver_create(&fit->solver, &fit->patches, &fit->residual, error));
    CN_TRY(cn_discs_reserve(&fit->model, 0, error));
    return cn_search_create(&fit->search, arena, layout, error);
}

void cn_fit_destroy(cn_fit *fit)
{
    cn_search_destroy(&fit->search);
    cn_patches_destroy(&fit->patches);
    cn_residual_destroy(&fit->residual);
    cn_fft_destroy(fit->fft);
    cn_discs_free(&fit->particles);
    cn_discs_free(&fit->model);
    cn_discs_free(&fit->candidates);
}

/* A particle takes light out of the beam, and about a pixel's worth at least. Fainter things in a
 * clean hologram are the ghosts of fringes too fine for the pixels. */
static bool is_plausible(const cn_disc *disc, float significance)
{
    return disc->significance > significance && disc->strength > CN_LEAST_STRENGTH &&
           4 * disc->radius * disc->radius * disc->strength > 1 && fabsf(disc->phase) < 2.3f;
}

/* In the sensor's plane, the twin image cancels the light of a clear disc. */
static bool is_invisible(const cn_layout *layout, const cn_disc *disc)
{
    return disc->z * layout->limits.wavelength < 0.2f * disc->radius * disc->radius &&
           fabsf(disc->phase) > 1.05f;
}

static void drop_implausible(const cn_layout *layout, cn_discs *discs, float significance)
{
    for (cn_disc *disc = discs->items; disc < discs->items + discs->count; disc++)
        if (!is_plausible(disc, significance) || is_invisible(layout, disc))
            disc->role = CN_DROPPED;
}

static float faint_strength(cn_prior prior)
{
    return 0.6f * expf(prior.log_strength - 3 * prior.log_spread);
}

/* How far the strength of a particle like the others may be from theirs; see cn_oddness. */
static float usual_oddness(cn_prior prior)
{
    return 0.3f + 3 * (prior.log_spread + prior.phase_spread);
}

/* Something far fainter than the particles that were found, or quite unlike them, is more often a
 * flaw of the background, and needs twice the evidence. */
static void drop_doubtful(cn_discs *discs, cn_prior prior)
{
    const float faint = faint_strength(prior);
    for (cn_disc *disc = discs->items; disc < discs->items + discs->count; disc++)
        if (disc->significance < 2 * REPORTED &&
            (disc->strength < faint || cn_oddness(prior, disc) > usual_oddness(prior)))
            disc->role = CN_DROPPED;
}

typedef struct progress {
    int certain, ill_fitting;
    double variance;
} progress;

static progress progress_of(const cn_fit *fit)
{
    progress now = {.variance = fit->residual.variance};
    for (int i = 0; i < fit->model.count; i++) {
        const bool fits = cn_fits_well(&fit->model.items[i]);
        now.certain += fits && fit->model.items[i].significance > REPORTED;
        now.ill_fitting += !fits;
    }
    return now;
}

/* Discs that stand for light from outside the volume come and go, and a fit must not take the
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

/* Each round finds most of what is left. After one that added about a hundredth to discs that
 * nearly all fit, the next would add nothing. */
static bool is_nearly_done(progress before, progress after)
{
    return after.certain - before.certain < before.certain / 80 &&
           after.ill_fitting <= after.certain / 300 && after.variance > 0.5 * before.variance;
}

/* A large disc throws bright spots on its axis that outshine its own peak. So the strongest sharp
 * peaks are also tried as such spots. The list must be in order of significance. */
static cornu_status add_axes(const cn_layout *layout, cn_discs *candidates, cn_error *error)
{
    const int peaks = layout->level_count > 1 ? candidates->count : 0;
    for (int i = 0; i < peaks && candidates->count < peaks + MOST_AXES; i++) {
        cn_disc spot = candidates->items[i];
        spot.scanning = CN_SCAN_AXIS;
        if (spot.origin < 2 && spot.significance > REPORTED)
            CN_TRY(cn_discs_append(candidates, &spot, 1, error));
    }
    return CORNU_OK;
}

/* The peaks worth probing, and copies of the modelled discs that fit badly. */
static cornu_status list_candidates(cn_fit *fit, cn_error *error)
{
    cn_discs *candidates = &fit->candidates;
    cn_device_stage(fit->device, "search");
    CN_TRY(cn_search_run(&fit->search, fit->residual.whitened, candidates, error));
    CN_TRY(cn_discs_append(candidates, fit->model.items, fit->model.count, error));
    cn_crowd_thin(&fit->layout, candidates);
    for (int i = 0; i < candidates->count; i++)
        if (candidates->items[i].role == CN_MODELLED)
            candidates->items[i].role = CN_DROPPED;
    cn_discs_compact(candidates);
    CN_TRY(add_axes(&fit->layout, candidates, error));
    const float faint = faint_strength(fit->solver.prior);
    for (int i = 0; i < fit->model.count; i++) {
        cn_disc doubted = fit->model.items[i];
        doubted.role = CN_DOUBTED;
        doubted.scanning = CN_SCAN_WIDE;
        doubted.origin = i;
        if (doubted.misfit > 0.05f || doubted.strength < faint)
            CN_TRY(cn_discs_append(candidates, &doubted, 1, error));
    }
    candidates->count = CN_MIN(candidates->count, CN_MAX_DISCS);
    return CORNU_OK;
}

/* A revision that gains by taking on an odd strength has swallowed a neighbour not yet found. */
static void keep_one(cn_prior prior, cn_disc *modelled, cn_disc *revised)
{
    const float allowed = fmaxf(cn_oddness(prior, modelled), usual_oddness(prior));
    (cn_oddness(prior, revised) > allowed ? revised : modelled)->role = CN_DROPPED;
}

/* Makes modelled discs of the candidates in a list, and counts them. */
static int enrol(cn_discs *model)
{
    int count = 0;
    model->count = CN_MIN(model->count, CN_MAX_DISCS);
    for (cn_disc *disc = model->items; disc < model->items + model->count; disc++) {
        if (disc->role != CN_MODELLED) {
            disc->role = CN_MODELLED;
            disc->scanning = CN_SCAN_OVER;
            disc->gain = CN_FULL_GAIN;
            count++;
        }
    }
    return count;
}

/* Adds what the residual holds to the model, and counts the changes. */
static cornu_status recruit(cn_fit *fit, int *changes, cn_error *error)
{
    cn_discs *candidates = &fit->candidates, *model = &fit->model;
    CN_TRY(list_candidates(fit, error));
    cn_device_stage(fit->device, "probe");
    CN_TRY(cn_solver_probe(&fit->solver, candidates, error));
    drop_implausible(&fit->layout, candidates, MODELLED);
    for (cn_disc *disc = candidates->items; disc < candidates->items + candidates->count; disc++)
        if (disc->role == CN_REVISED)
            keep_one(fit->solver.prior, &model->items[disc->origin], disc);
    CN_TRY(cn_discs_append(model, candidates->items, candidates->count, error));
    cn_crowd_drop_spots(&fit->layout, model);
    cn_crowd_thin(&fit->layout, model);

    *changes = enrol(model);
    return CORNU_OK;
}

static void subtract_model(cn_fit *fit)
{
    if (fit->patches.count > 0)
        cn_patches_project(&fit->patches, fit->residual.spectrum);
    cn_residual_subtract(&fit->residual, fit->patches.count > 0);
}

/* Places the model, and learns the noise from what it leaves. */
static cornu_status update_residual(cn_fit *fit, cn_error *error)
{
    cn_device_stage(fit->device, "model");
    CN_TRY(cn_patches_place(&fit->patches, &fit->model, error));
    subtract_model(fit);
    return cn_residual_weigh(&fit->residual, true, error);
}

/* The residual must be up to date, and is out of date afterwards. */
static cornu_status take_steps(cn_fit *fit, int steps, bool judge_outlines, cn_error *error)
{
    cn_solver_look(&fit->solver);
    for (int step = 0; step < steps; step++) {
        if (step > 0) {
            subtract_model(fit);
            CN_TRY(cn_residual_weigh(&fit->residual, false, error));
        }
        cn_solver_step(&fit->solver, judge_outlines && step == steps - 1);
    }
    return cn_patches_fetch(&fit->patches, &fit->model, error);
}

/* Follows a step. A few discs cannot tell a lens from their own shapes. */
static cornu_status learn_lens(cn_fit *fit, cn_error *error)
{
    cn_disc *const first = fit->model.items, *const end = first + fit->model.count;
    double total = 0;
    int witnesses = 0;
    for (const cn_disc *disc = first; disc < end; disc++) {
        if (CN_SHOWS_LENS(disc)) {
            total += disc->energy;
            witnesses++;
        }
    }
    if (witnesses < FEWEST_FOR_LENS)
        return CORNU_OK;
    cn_lens_evidence evidence[CN_MAX_NODES];
    CN_TRY(cn_solver_lens_evidence(&fit->solver, evidence, error));
    const float growth =
        cn_lens_learn(evidence, fit->layout.limits.nodes, total, fit->residual.passed);
    if (growth == 0)
        return CORNU_OK;
    cn_residual_set_lens(&fit->residual);
    fit->solver.prior.log_strength += logf(growth);
    for (cn_disc *disc = first; disc < end; disc++) {
        disc->strength = fminf(disc->strength * growth, CN_MAX_STRENGTH);
        disc->free_log_strength += logf(growth);
    }
    return CORNU_OK;
}

static cornu_status refine(cn_fit *fit, float significance, cn_error *error)
{
    CN_TRY(update_residual(fit, error));
    CN_TRY(take_steps(fit, 2, false, error));
    CN_TRY(learn_lens(fit, error));
    drop_implausible(&fit->layout, &fit->model, significance);
    cn_crowd_merge_doubles(&fit->layout, fit->solver.prior, &fit->model);
    return CORNU_OK;
}

/* The residual is up to date throughout. */
static cornu_status run_rounds(cn_fit *fit, cn_error *error)
{
    progress before = progress_of(fit);
    for (int round = 0; round < MAX_ROUNDS; round++) {
        int changes;
        CN_TRY(recruit(fit, &changes, error));
        if (changes == 0) {
            /* The residual stands, but the candidates took the model's place on the device. */
            CN_TRY(cn_patches_place(&fit->patches, &fit->model, error));
            cn_patches_shape(&fit->patches, 0, fit->patches.count);
            return CORNU_OK;
        }
        CN_TRY(refine(fit, ON_TRIAL, error));
        CN_TRY(refine(fit, MODELLED, error));
        cn_crowd_drop_fragments(&fit->layout, &fit->model);
        fit->solver.prior = cn_prior_learn(&fit->model);
        CN_TRY(cn_restart_discs(&fit->layout, fit->solver.prior, &fit->model, error));
        CN_TRY(update_residual(fit, error));
        const progress after = progress_of(fit);
        if (!has_advanced(before, after) || is_nearly_done(before, after))
            return CORNU_OK;
        before = best_of(before, after);
    }
    fit->verdict = CN_FIT_UNFINISHED;
    return CORNU_OK;
}

/* How far the radii moved together, in standard errors. The lists hold the same discs. */
static float common_growth(const cn_discs *before, const cn_discs *after)
{
    float sum = 0;
    for (int i = 0; i < after->count; i++) {
        const cn_disc *disc = &after->items[i];
        const float growth = logf(disc->radius / before->items[i].radius) / disc->log_radius_error;
        sum += fminf(fmaxf(growth, -1), 1);
    }
    return sum / (float)after->count;
}

/* A softer lens looks much like larger discs, so the two settle slowly, long after all particles
 * are found. The residual is up to date before and after. */
static cornu_status settle_lens(cn_fit *fit, cn_error *error)
{
    cn_discs *model = &fit->model, *before = &fit->candidates;
    bool moving = model->count > 0;
    for (int pass = 0; pass < MAX_LENS_PASSES && moving && fit->residual.has_lens; pass++) {
        before->count = 0;
        CN_TRY(cn_discs_append(before, model->items, model->count, error));
        CN_TRY(take_steps(fit, 2, false, error));
        moving = pass == 0 || fabsf(common_growth(before, model)) > 0.05f;
        CN_TRY(learn_lens(fit, error));
        drop_implausible(&fit->layout, model, MODELLED);
        cn_crowd_merge_doubles(&fit->layout, fit->solver.prior, model);
        cn_crowd_drop_fragments(&fit->layout, model);
        moving = (moving || model->count < before->count) && model->count > 0;
        fit->solver.prior = cn_prior_learn(model);
        CN_TRY(update_residual(fit, error));
    }
    return CORNU_OK;
}

static void add_lens_doubt(cn_fit *fit)
{
    const float doubt =
        cn_lens_size_doubt(fit->residual.host_nodes, fit->layout.limits.nodes, &fit->model);
    for (cn_disc *disc = fit->model.items; disc < fit->model.items + fit->model.count; disc++)
        disc->log_radius_error = hypotf(disc->log_radius_error, doubt);
}

static cornu_status fit_model(cn_fit *fit, cn_error *error)
{
    const double variance = fit->residual.variance;
    CN_TRY(run_rounds(fit, error));
    CN_TRY(settle_lens(fit, error));
    fit->explained = variance > 0 ? fmax(1 - fit->residual.variance / variance, 0) : 0;
    if (fit->model.count == CN_MAX_DISCS)
        fit->verdict = CN_FIT_UNFINISHED;
    if (fit->explained < 1.0 / 3 && fit->residual.colour > 10 && fit->residual.variance > 1e-3)
        fit->verdict = CN_FIT_UNEXPLAINED;
    if (fit->model.count > 0)
        CN_TRY(take_steps(fit, 3, true, error));
    if (fit->residual.has_lens)
        add_lens_doubt(fit);
    return CORNU_OK;
}

/* With one level of search, few peaks are the light of others, and probing those costs
 * less than sorting them out. */
static cornu_status look_once(cn_fit *fit, cn_error *error)
{
    cn_discs *found = &fit->model;
    cn_device_stage(fit->device, "search");
    CN_TRY(cn_search_run(&fit->search, fit->residual.whitened, found, error));
    if (fit->layout.level_count > 1)
        cn_crowd_thin(&fit->layout, found);
    CN_TRY(add_axes(&fit->layout, found, error));
    cn_device_stage(fit->device, "probe");
    CN_TRY(cn_solver_probe(&fit->solver, found, error));
    drop_implausible(&fit->layout, found, MODELLED);
    cn_crowd_drop_spots(&fit->layout, found);
    cn_crowd_thin_at_once(&fit->layout, found);
    enrol(found);
    return CORNU_OK;
}

cornu_status cn_fit_run(cn_fit *fit, const cn_buffer *contrast, const cn_buffer *raw,
                        cn_error *error)
{
    fit->model.count = fit->particles.count = 0;
    fit->verdict = CN_FIT_SETTLED;
    fit->solver.prior = cn_prior_initial();
    cn_residual_load(&fit->residual, contrast, raw);
    CN_TRY(update_residual(fit, error));
    CN_TRY(fit->layout.setup.quick ? look_once(fit, error) : fit_model(fit, error));

    CN_TRY(cn_discs_append(&fit->particles, fit->model.items, fit->model.count, error));
    drop_implausible(&fit->layout, &fit->particles, REPORTED);
    drop_doubtful(&fit->particles, fit->solver.prior);
    cn_crowd_join_heaps(&fit->layout, &fit->particles);
    return CORNU_OK;
}

cornu_status cn_fit_residual(cn_fit *fit, cn_buffer *image, cn_error *error)
{
    CN_TRY(cn_patches_place(&fit->patches, &fit->model, error));
    subtract_model(fit);
    cn_residual_export(&fit->residual, image);
    return cn_device_status(fit->device, error);
}
