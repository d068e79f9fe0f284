#include "holo/fit/shapes.h"

#include "holo/fit/mask/from_particles.h"
#include "holo/fit/mask/from_shadows.h"
#include "holo/fit/settling.h"

#include <math.h>

/* The variance that is left in a shadow, and its ratio to that elsewhere. */
static const double SHADOW_VARIANCE = 0.005, SHADOW_CONTRAST = 3;

/* Where particles leave this share of a frame's variance, one object may cover all of it. */
static const double UNEXPLAINED = 0.8;

/* Its pattern is coarse, unlike that of a throng: its variance over that of the finest detail. */
static const double COARSE = 12;

enum { REFINEMENTS = 2, MOST_REFINEMENTS = 5 };

cornu_status cn_fit_judge_outlines(cn_fit *fit, cn_error *error)
{
    cn_solver *solver = &fit->solver;
    cn_particles *model = &fit->model;
    if (model->count == 0)
        return CORNU_OK;
    cn_solver_measure_model(solver, CN_MAX_LOBES, 1, 1);
    cn_solver_step(solver, &solver->modelled, 0, model->count);
    CN_TRY(cn_resident_list_fetch(&solver->modelled, solver->arena->device, model, error));
    cn_lobes *lobes = (cn_lobes *)model->spare;
    CN_TRY(cn_solver_lobes(solver, 1, lobes, error));
    for (int i = 0; i < model->count; i++) {
        float excess = 0;
        for (int each = 0; each < CN_MAX_LOBES - 1; each++)
            excess += lobes[i][each].excess;
        cn_particle *particle = &model->items[i];
        particle->outline =
            fmaxf(excess / particle->energy - cn_layout_undrawn_share(&fit->layout, particle), 0);
    }
    cn_select_deaths(&fit->selector);
    return CORNU_OK;
}

/* They would be out of date after the next step. */
static void forget_outlines(cn_particles *model)
{
    for (int i = 0; i < model->count; i++)
        model->items[i].outline = 0;
}

cornu_status cn_fit_add_large_masks(cn_fit *fit, cn_error *error)
{
    const cn_residual *residual = &fit->solver.residual;
    const bool may_fill_frame = residual->variance > UNEXPLAINED * residual->frame_variance &&
                                residual->variance > COARSE * residual->white_variance;
    const bool is_local = residual->worst.variance > SHADOW_CONTRAST * residual->typical_variance;
    if (residual->worst.variance < SHADOW_VARIANCE || !(is_local || may_fill_frame))
        return CORNU_OK;
    return cn_masks_from_shadows(&fit->masks, &fit->model, !is_local, error);
}

static cornu_status add_masks(cn_fit *fit, float least_length, cn_error *error)
{
    CN_TRY(cn_fit_judge_outlines(fit, error));
    CN_TRY(cn_masks_from_particles(&fit->masks, &fit->model, least_length, error));
    if (fit->masks.count == 0)
        return CORNU_OK;
    cn_masks_drop_covered(&fit->masks, &fit->model);
    forget_outlines(&fit->model);
    CN_TRY(cn_fit_set_model(fit, error));
    bool has_changed = false;
    for (int pass = 0; pass < (has_changed ? MOST_REFINEMENTS : REFINEMENTS); pass++)
        CN_TRY(cn_masks_refine(&fit->masks, pass == 0, &has_changed, error));
    return cn_fit_set_model(fit, error);
}

cornu_status cn_fit_renew_masks(cn_fit *fit, cn_error *error)
{
    return add_masks(fit, CN_LEAST_EARLY_MASK, error);
}

cornu_status cn_fit_add_masks(cn_fit *fit, cn_error *error)
{
    return add_masks(fit, 0, error);
}
