#include "holo/fit/mask/births.h"

#include "holo/fit/mask/light.h"
#include "holo/fit/objects.h"

/* A seed has this share of its energy in lobes, and more than chance could put there. */
static const float SEED_OUTLINE = 0.08f, SEED_ENERGY = 40;

bool cn_is_seed(const cn_fit_limits *limits, const cn_particle *particle)
{
    return particle->outline > SEED_OUTLINE && particle->outline * particle->energy > SEED_ENERGY &&
           cn_is_in_view(limits, particle) && !cn_adds_light(particle) &&
           !cn_is_smear(limits, particle);
}

void cn_masks_find_change_with(cn_masks *masks, const cn_mask *mask)
{
    cn_mask_shine(masks->solver, mask, 1);
    cn_masks_find_change(masks->solver);
    cn_mask_shine(masks->solver, mask, -1);
}

cornu_status cn_mask_settle(cn_masks *masks, cn_mask *mask, float reach, float most_misfit,
                            bool *is_kept, cn_error *error)
{
    cn_masks_find_change_with(masks, mask);
    float rise;
    CN_TRY(cn_mask_step(masks, mask, reach, &rise, error));
    *is_kept = cn_mask_is_worthy(masks, mask) && mask->misfit < most_misfit &&
               (reach == 0 || rise > CN_LEAST_RISE);
    if (*is_kept)
        cn_mask_shine(masks->solver, mask, 1);
    return CORNU_OK;
}

void cn_masks_decide(cn_masks *masks, bool is_accepted, int *patience)
{
    *patience += is_accepted ? 1 : -1;
    if (is_accepted)
        masks->count++;
    else
        cn_mask_free(&masks->items[masks->count]);
}

static uint32_t by_falling_saving(const cn_particle *particle)
{
    return ~cn_float_key(particle->saving);
}

/* Moves the particles that may stand for something else from the model to `suspects`. */
static cornu_status set_aside(cn_masks *masks, cn_particles *model, cn_particles *suspects,
                              cn_error *error)
{
    for (cn_particle *each = model->items; each < model->items + model->count; each++) {
        if (cn_fits_well(each) && !cn_is_seed(&masks->solver->layout->limits, each))
            continue;
        CN_TRY(cn_particles_append(suspects, each, 1, error));
        each->role = CN_DROPPED;
    }
    cn_particles_compact(model);
    if (suspects->count > 0)
        cn_particles_sort(suspects, by_falling_saving);
    return cn_solver_set_model(masks->solver, model, error);
}

static cornu_status refine_newborn(cn_masks *masks, cn_particles *trial, cn_particles *suspects,
                                   cn_error *error)
{
    cn_masks_drop_covered(masks, trial);
    CN_TRY(cn_solver_set_model(masks->solver, trial, error));
    bool has_changed;
    CN_TRY(cn_masks_refine(masks, true, &has_changed, error));
    cn_masks_drop_covered(masks, suspects);
    return cn_particles_append(trial, suspects->items, suspects->count, error);
}

cornu_status cn_masks_try_births(cn_masks *masks, cn_particles *model, cn_particles *trial,
                                 cn_mask_proposer *propose, const void *argument, cn_error *error)
{
    const int before = masks->count;
    cn_particles suspects = {0};
    cornu_status status = set_aside(masks, trial, &suspects, error);
    cn_device_stage(masks->solver->arena->device, "masks");
    if (status == CORNU_OK)
        status = propose(masks, &suspects, argument, error);
    if (status == CORNU_OK && masks->count > before)
        status = refine_newborn(masks, trial, &suspects, error);
    cn_particles_free(&suspects);
    CN_TRY(status);
    if (masks->count > before) {
        model->count = 0;
        CN_TRY(cn_particles_append(model, trial->items, trial->count, error));
    }
    masks->solver->has_masks = masks->count > 0;
    return cn_solver_set_model(masks->solver, model, error);
}
