/* Splits, and restarts near the sensor. */
#include "holo/fit/select/trials.h"

#include "core/arithmetic.h"
#include "holo/fit/objects.h"

#include <math.h>

/* Among particles of one size, a larger one that fits badly may be two in line. */
static cornu_status propose_splits(cn_selector *selector, int *changes, cn_error *error)
{
    const cn_fit_limits *limits = &selector->solver->layout->limits;
    cn_particles *model = selector->model;
    const float common = cn_common_radius(model), poor = cn_poor_misfit(model);
    for (int i = 0, before = model->count; i < before && model->count < CN_MAX_PARTICLES; i++) {
        cn_particle half = model->items[i];
        const float depth = 1.3f * half.radius * half.radius / limits->wavelength, z = half.z;
        const bool hides_pair =
            (half.radius > 1.15f * common || half.strength > 1.3f) && half.radius < 2.3f * common;
        if (half.was_split || !hides_pair || half.misfit < poor || z < depth)
            continue;
        half = cn_usual_disc(selector, &half, z + depth, common);
        half.was_split = true;
        half.saving /= 2;
        cn_forget_steps(&half);
        model->items[i] = half;
        half.z = fmaxf(z - depth, limits->z_low);
        CN_TRY(cn_particles_append(model, &half, 1, error));
        (*changes)++;
    }
    return CORNU_OK;
}

/* The part of the cost that is this particle's to change. */
static float local_cost(const cn_particle *particle)
{
    return particle->misfit * particle->energy + particle->price * CN_WEIGHING_NOISE(particle);
}

/* In its own shadow and with its twin image, a disc passes for one that is larger, fainter and
 * nearer. A site takes the beam for whole there, and so overstates what the way back would cost. */
static bool propose_restart(const cn_selector *selector, float common, cn_particle *disc)
{
    const cn_fit_limits *limits = &selector->solver->layout->limits;
    const float focus = disc->radius * disc->radius / limits->wavelength;
    const float usual =
        expf(selector->learner->population.materials[CN_DISCS].mean[CN_TRAIT_STRENGTH]);

    /* Among a few particles a restart costs little, and the whole residual judges it. */
    const float faint = selector->model->count < CN_FEWEST_MEMBERS ? 0.93f : CN_SHADED_STRENGTH;
    if (disc->was_restarted || disc->model != CN_DISC || disc->z > CN_OWN_SHADOW * focus ||
        disc->strength > faint * usual)
        return false;
    const float share = disc->strength / usual;
    const float z = fmaxf(disc->z / fmaxf(share, 0.7f), focus / 2);
    const cn_particle old = *disc;
    *disc = cn_usual_disc(selector, disc, z, common > 0 ? common : disc->radius * sqrtf(share));
    disc->was_restarted = true;
    disc->former.z = old.z;
    disc->former.radius = old.radius;
    disc->former.strength = old.strength;
    disc->former.phase = old.phase;
    disc->former.cost = local_cost(&old);
    cn_forget_steps(disc);
    return true;
}

static bool undo_restart(cn_particle *disc)
{
    const bool has_failed =
        disc->former.radius > 0 && disc->model == CN_DISC && local_cost(disc) > disc->former.cost;
    if (has_failed) {
        disc->z = disc->former.z;
        disc->radius = disc->former.radius;
        disc->strength = disc->former.strength;
        disc->phase = disc->former.phase;
        cn_forget_steps(disc);
    }
    disc->former.radius = 0;
    return has_failed;
}

cornu_status cn_select_restarts(cn_selector *selector, bool may_propose, int *changes,
                                cn_error *error)
{
    cn_particles *model = selector->model;
    *changes = 0;
    if (model->count == 0)
        return CORNU_OK;
    const float common = cn_common_radius(model);
    for (cn_particle *each = model->items; each < model->items + model->count; each++)
        *changes += undo_restart(each) || (may_propose && propose_restart(selector, common, each));
    return may_propose ? propose_splits(selector, changes, error) : CORNU_OK;
}
