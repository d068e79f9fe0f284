#include "holo/fit/rounds.h"

#include "core/arithmetic.h"
#include "holo/fit/objects.h"
#include "holo/fit/select/cost.h"
#include "holo/fit/settling.h"
#include "holo/fit/shapes.h"
#include "holo/fit/solve/illumination.h"

#include <math.h>

enum { MAX_ROUNDS = 14, MAX_QUICK_ROUNDS = 3, MAX_CHOICES = 3, MAX_LENSES = 24, DEEP_BUNDLES = 20 };

/* Fringes have this many times more power in the lower third of the band than in the upper. */
static const double FRINGE_COLOUR = 10;

/* Of holograms whose shadows cover a twentieth of them, and a seventieth. */
static const double CROWDED_VARIANCE = 0.1, SPARSE_VARIANCE = 0.03;

/* `quick` searches again while this share of a frame's variance is left in fringes. Among few
 * particles, any fringes may be those of smaller ones. */
static const double CROWDED_FRINGES = 0.05;
enum { FEW_PARTICLES = 300 };

/* The radius from which a sphere's focus outshines the beam. */
static const float LEAST_LENS = 7;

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
    if (has_changed)
        fit->learnt_at_variance = INFINITY;
    return has_changed || is_audition ? cn_fit_set_model(fit, error) : CORNU_OK;
}

static cornu_status revise(cn_fit *fit, bool may_restart, int *changes, cn_error *error)
{
    CN_TRY(cn_select_revisions(&fit->selector, fit->needs_revising, changes, error));
    int restarts;
    CN_TRY(cn_select_restarts(&fit->selector, may_restart, &restarts, error));
    *changes += restarts;
    fit->needs_revising = false;
    fit->has_open_moves = restarts > 0 || *changes > fit->model.count / 200;
    CN_TRY(cn_fit_set_model(fit, error));
    return CORNU_OK;
}

/* Among a few particles, one in the wrong minimum would pass for a material of its own. Their
 * weights change too much for a particle to judge its restart, so the whole residual does. A
 * restart moves a particle's z by at most this factor. */
static cornu_status try_restarts(cn_fit *fit, float farthest, cn_error *error)
{
    cn_particles *model = &fit->model;
    if (model->count >= CN_FEWEST_MEMBERS)
        return CORNU_OK;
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
    for (cn_particle *each = model->items; each < model->items + model->count; each++)
        if (each->former.radius > 0)
            each->z = fminf(each->z, farthest * each->former.z);
    CN_TRY(cn_fit_set_model(fit, error));
    CN_TRY(cn_fit_settle(fit, CN_PATIENTLY, error));
    for (int i = 0; i < model->count; i++)
        model->items[i].former.radius = 0;
    if (fit->solver.residual.variance < variance)
        return CORNU_OK;
    model->count = 0;
    CN_TRY(cn_particles_append(model, before, count, error));
    return cn_fit_set_model(fit, error);
}

/* From about d^2 / 3 wavelengths, the true disc lies only a ninth beyond the false one, and the
 * first restart leaps over it. */
static cornu_status restart_few(cn_fit *fit, cn_error *error)
{
    cn_particles *model = &fit->model;
    if (model->count >= CN_FEWEST_MEMBERS)
        return CORNU_OK;
    if (fit->solver.shadow_count > 0)
        CN_TRY(cn_fit_settle(fit, CN_PATIENTLY, error));
    bool has_fresh = false;
    for (int i = 0; i < model->count; i++)
        has_fresh |= !model->items[i].was_restarted;
    CN_TRY(try_restarts(fit, INFINITY, error));
    if (!has_fresh || model->count >= CN_FEWEST_MEMBERS)
        return CORNU_OK;
    for (int i = 0; i < model->count; i++)
        model->items[i].was_restarted = false;
    return try_restarts(fit, 1.11f, error);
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
 * nearly all fit, the next would add nothing. Nor would it, nine times in ten, if the noise has
 * stayed and the additions go on shrinking as they have. */
static bool is_nearly_done(progress before, progress after)
{
    const int added = after.certain - before.certain;
    if (10 * added * added < before.certain && after.variance > 0.97 * before.variance &&
        after.ill_fitting + 3 > before.ill_fitting)
        return true;
    return added < before.certain / 80 && after.ill_fitting <= after.certain / 300 &&
           after.variance > 0.5 * before.variance;
}

/* In a deep volume, the finest level costs several times as much as all the others, and in a sparse
 * one it adds only the faintest particles. It then waits until the others have been subtracted, and
 * is searched again only if much has changed. */
static int finest_level(const cn_fit *fit, int round)
{
    const double variance = fit->solver.residual.variance;
    if (fit->layout.level_count < 2 || fit->layout.levels[0].bundles < DEEP_BUNDLES)
        return 0;
    if (round == 0)
        return variance < SPARSE_VARIANCE && fit->model.count == 0;
    return variance > 0.85 * fit->searched_at_variance;
}

static cornu_status add_births(cn_fit *fit, int finest, int *births, cn_error *error)
{
    const int before = fit->model.count;
    CN_TRY(cn_select_births(&fit->selector, finest, births, error));
    int fine = 0;
    for (int i = before; i < fit->model.count; i++)
        fine += fit->model.items[i].level == 0 &&
                fit->model.items[i].saving > 2 * fit->selector.place_price;
    if (finest == 0)
        fit->searched_at_variance = 20 * fine > before ? INFINITY : fit->solver.residual.variance;
    CN_TRY(cn_fit_set_model(fit, error));
    return *births > 0 ? cn_fit_settle(fit, CN_ROUGHLY, error) : CORNU_OK;
}

/* Large objects that are not round would pass for hundreds of particles, and teach false optics.
 * So they are looked for as soon as the round ones are out of the way, and if there are any, the
 * fit begins again without their light. */
static cornu_status first_births(cn_fit *fit, int finest, int *births, cn_error *error)
{
    CN_TRY(add_births(fit, finest, births, error));
    CN_TRY(cn_fit_add_large_masks(fit, error));
    if (fit->masks.count == 0)
        return CORNU_OK;
    cn_fit_begin(fit);
    CN_TRY(cn_fit_set_model(fit, error));
    return add_births(fit, finest, births, error);
}

static cornu_status run_rounds(cn_fit *fit, bool is_first, cn_error *error)
{
    progress before = progress_of(fit);
    fit->searched_at_variance = INFINITY;
    for (int round = 0; round < MAX_ROUNDS; round++) {
        const int finest = finest_level(fit, round);
        const bool is_partial = round == 0 && finest > 0;
        int births, changes;
        CN_TRY((is_first && round == 0 ? first_births : add_births)(fit, finest, &births, error));
        if (births == 0 && is_partial)
            continue;
        if (births == 0)
            return CORNU_OK;
        const int masks = fit->masks.count;
        if (masks > 0)
            CN_TRY(cn_fit_renew_masks(fit, error));
        CN_TRY(restart_few(fit, error));
        CN_TRY(choose_materials(fit, round == 0, error));
        const bool has_new_spheres = fit->needs_revising && fit->learner.population.count > 1;
        CN_TRY(revise(fit, true, &changes, error));
        if (changes > 0 || has_new_spheres)
            CN_TRY(cn_fit_settle(fit, CN_ROUGHLY, error));
        CN_TRY(cn_fit_illuminate(fit, error));
        const progress after = progress_of(fit);

        /* Some of what a mask leaves always passes for new particles. One that is gone leaves all.
         */
        const bool must_go_on =
            is_partial || (fit->masks.count < masks && after.variance > 1.25 * before.variance);
        const bool is_idle = fit->masks.count > 0 && after.variance > 0.9 * before.variance;
        if (!must_go_on &&
            (is_idle || !has_advanced(before, after) || is_nearly_done(before, after)))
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
        int changes = 0;
        CN_TRY(cn_fit_illuminate(fit, error));
        const bool has_spheres = fit->learner.population.count > 1;
        CN_TRY(choose_materials(fit, true, error));
        if (has_spheres && !fit->needs_revising)
            CN_TRY(choose_materials(fit, false, error));
        const bool has_changed = fit->needs_revising;
        fit->needs_revising |= has_spheres;
        if (fit->needs_revising || fit->has_open_moves)
            CN_TRY(revise(fit, false, &changes, error));
        const bool is_in_shadow =
            fit->solver.shadow_count > 0 && fit->model.count < CN_FEWEST_MEMBERS;
        const bool is_clipped = cn_fit_recorded_share(fit) < 1;
        CN_TRY(cn_fit_settle(fit, is_in_shadow || is_clipped ? CN_PATIENTLY : CN_FINELY, error));
        if (changes <= fit->model.count / 20 && !has_changed)
            break;
    }
    return CORNU_OK;
}

/* A wrong account of a lone, large particle near the sensor leaves less than a blot. */
static bool may_hide_lens(const cn_fit *fit)
{
    const cn_residual *residual = &fit->solver.residual;
    bool is_near = false;
    for (int i = 0; i < fit->model.count && fit->model.count < CN_FEWEST_MEMBERS; i++) {
        const cn_particle *each = &fit->model.items[i];
        is_near |= each->model == CN_SPHERE && each->lens_gain == 0 && each->radius > LEAST_LENS &&
                   each->z * fit->layout.limits.wavelength < 4 * each->radius * each->radius;
    }
    return cn_residual_has_blot(residual) ||
           (is_near && residual->variance > 4 * residual->white_variance);
}

/* What they hid is then looked for. */
static cornu_status add_lenses(cn_fit *fit, cn_error *error)
{
    const cn_layout *layout = &fit->layout;
    const float largest = 2 * (float)CN_PI * layout->limits.max_radius / layout->limits.wavelength;
    bool was_born =
        fit->masks.count == 0 && layout->limits.curvature == 0 && largest < CN_MAX_SIZE_PARAMETER;
    int count = 0;
    for (; was_born && count < MAX_LENSES && may_hide_lens(fit); count += was_born)
        CN_TRY(cn_select_lens(&fit->selector, &was_born, error));
    if (count == 0)
        return CORNU_OK;
    fit->chosen_at_variance = fit->learnt_at_variance = INFINITY;
    CN_TRY(cn_fit_settle(fit, CN_FINELY, error));
    CN_TRY(run_rounds(fit, false, error));
    return choose_last(fit, error);
}

/* The rounds go on if the masks have changed what is left by much. Sets the particles' outlines. */
static cornu_status add_masks(cn_fit *fit, cn_error *error)
{
    const double variance = fit->solver.residual.variance;
    const int before = fit->masks.count;
    CN_TRY(cn_fit_add_masks(fit, error));
    if (before + fit->masks.count == 0)
        return CORNU_OK;
    if (fabs(log(fit->solver.residual.variance / variance)) > 0.2) {
        CN_TRY(run_rounds(fit, false, error));
        CN_TRY(choose_last(fit, error));
        CN_TRY(cn_fit_add_masks(fit, error));
    }
    CN_TRY(cn_fit_settle(fit, CN_FINELY, error));
    return cn_fit_judge_outlines(fit, error);
}

cornu_status cn_fit_rounds(cn_fit *fit, cn_error *error)
{
    const cn_residual *residual = &fit->solver.residual;
    const double variance = residual->has_model ? residual->frame_variance : residual->variance;
    CN_TRY(run_rounds(fit, true, error));
    CN_TRY(choose_last(fit, error));
    CN_TRY(add_lenses(fit, error));
    CN_TRY(add_masks(fit, error));
    fit->explained = variance > 0 ? fmax(1 - residual->variance / variance, 0) : 0;
    if (fit->model.count == CN_MAX_PARTICLES)
        fit->verdict = CN_FIT_UNFINISHED;
    if (fit->explained < 1.0 / 3 && residual->colour > FRINGE_COLOUR && residual->variance > 1e-3)
        fit->verdict = CN_FIT_UNEXPLAINED;
    if (fit->verdict == CN_FIT_SETTLED && cn_residual_has_blot(residual))
        fit->verdict = CN_FIT_BLOTTED;
    return CORNU_OK;
}

cornu_status cn_fit_choose_materials(cn_fit *fit, cn_error *error)
{
    return choose_last(fit, error);
}

static cornu_status step_once(cn_fit *fit, cn_error *error)
{
    if (fit->model.count > 0)
        CN_TRY(cn_fit_step(fit, error));
    cn_select_deaths(&fit->selector);
    return CORNU_OK;
}

/* The share of the frame's variance that is left in fringes. */
static double fringes_left(const cn_residual *left, double frame_variance)
{
    return left->colour > FRINGE_COLOUR ? (left->variance - left->white_variance) / frame_variance
                                        : 0;
}

/* A search takes the side lobes of strong particles for weak ones, and misses what strong ones
 * hide. Subtracting what it found shows both. */
cornu_status cn_fit_quick_rounds(cn_fit *fit, cn_error *error)
{
    const double variance = fit->solver.residual.variance;
    double left = fringes_left(&fit->solver.residual, variance);
    bool is_crowded = false;
    for (int round = 0; round < MAX_QUICK_ROUNDS; round++) {
        if (round > 0)
            CN_TRY(cn_fit_set_model(fit, error));
        int births;
        CN_TRY(cn_select_births(&fit->selector, 0, &births, error));
        if (births > 0) {
            CN_TRY(cn_fit_set_model(fit, error));
            left = fringes_left(&fit->solver.residual, variance);
            CN_TRY(step_once(fit, error));
        }
        is_crowded = left > CROWDED_FRINGES && 6 * births > fit->model.count;
        const bool may_hide_faint =
            round == 0 && births > 0 && left > 0 && fit->model.count < FEW_PARTICLES;
        if (!is_crowded && !may_hide_faint)
            break;
    }
    if (is_crowded || (variance > CROWDED_VARIANCE && left > 1.0 / 3))
        fit->verdict = CN_FIT_UNFINISHED;
    return CORNU_OK;
}
