#include "holo/fit/mask/from_particles.h"

#include "holo/fit/mask/births.h"
#include "holo/fit/mask/light.h"
#include "holo/fit/mask/refocus.h"
#include "holo/fit/objects.h"

#include <math.h>

enum { MOST_FAILURES = 8 };

/* What a mask may leave that grew from a seed. */
static const float SEED_MISFIT = 0.5f;

/* A hexagon leaves many times the noise's variance. Among more than a few particles, a misfit must
 * show that it is its own. */
enum { FEW = 40 };
static const float POLYGON_RADIUS = 8, POLYGON_MISFIT = 0.005f, FRINGES = 5;

/* The share of its depth by which a round particle may misplace the object that it stands for. */
static const float PARTICLE_SHARE = 0.3f;

static bool is_smear(const cn_masks *masks, const cn_mask *mask)
{
    return mask->silhouette.area > 0 && mask->level < CN_SMEAR_LEVEL &&
           cn_silhouette_is_cut(&masks->solver->layout->limits, &mask->silhouette);
}

static cornu_status grow_from(cn_masks *masks, const cn_particle *seed, float least_length,
                              cn_mask *mask, bool *is_accepted, cn_error *error)
{
    const float radius = 1.5f * seed->radius + 6;

    /* What passes for an opaque disc is most likely flat and opaque. */
    *mask =
        (cn_mask){.z = seed->z, .mean = seed->forward[0] + I * seed->forward[1], .is_flat = true};
    mask->is_flat = seed->radius > POLYGON_RADIUS && cn_mask_is_opaque(mask);
    *is_accepted = false;
    CN_TRY(
        cn_mask_move(mask,
                     cn_window_round(&masks->solver->layout->limits, seed->x - radius,
                                     seed->y - radius, seed->x + radius, seed->y + radius, seed->z),
                     error));
    cn_mask_mark_disc(mask, seed->x, seed->y, radius);
    float rise;
    CN_TRY(cn_mask_step(masks, mask,
                        cn_first_reach(&masks->solver->layout->limits, mask->z, PARTICLE_SHARE),
                        &rise, error));
    bool was_joined;
    CN_TRY(cn_masks_join(masks, mask, 0, &was_joined, error));
    if (was_joined) {
        cn_masks_keep(masks, masks->count);
        cn_masks_find_change(masks->solver);
        return CORNU_OK;
    }
    if (is_smear(masks, mask) || !cn_mask_is_promising(masks, mask) || rise < CN_LEAST_RISE ||
        mask->silhouette.longest < least_length || cn_mask_is_double(masks, mask, 0))
        return CORNU_OK;
    CN_TRY(cn_mask_settle(
        masks, mask, cn_first_reach(&masks->solver->layout->limits, mask->z, PARTICLE_SHARE) / 3,
        SEED_MISFIT, is_accepted, error));
    cn_masks_find_change(masks->solver);
    return CORNU_OK;
}

static cornu_status add_seeds(cn_masks *masks, const cn_particles *suspects, const void *argument,
                              cn_error *error)
{
    const float least_length = *(const float *)argument;
    cn_masks_find_change(masks->solver);
    int patience = MOST_FAILURES;
    for (int i = 0; i < suspects->count && patience > 0 && masks->count < CN_MAX_MASKS; i++) {
        const cn_particle *seed = &suspects->items[i];
        if (!cn_is_seed(&masks->solver->layout->limits, seed) || cn_masks_cover(masks, seed))
            continue;
        bool is_accepted;
        const cornu_status status =
            grow_from(masks, seed, least_length, &masks->items[masks->count], &is_accepted, error);

        /* One thing beyond the edge makes many seeds. */
        patience += !is_accepted && is_smear(masks, &masks->items[masks->count]);
        cn_masks_decide(masks, is_accepted, &patience);
        CN_TRY(status);
    }
    return CORNU_OK;
}

/* A few round particles can pass for one object, and a disc for a polygon, whose lobes are too many
 * to be measured. */
static bool flag_seeds(const cn_solver *solver, cn_particles *particles)
{
    const cn_residual *residual = &solver->residual;
    const bool has_fringes = residual->worst.variance > FRINGES * residual->white_variance;
    cn_flag_clusters(solver->layout, particles);
    bool has_seed = false;
    for (cn_particle *each = particles->items; each < particles->items + particles->count; each++) {
        if (has_fringes && each->radius > POLYGON_RADIUS &&
            (each->misfit > POLYGON_MISFIT || particles->count < FEW) && each->lens_gain == 0)
            each->outline = 1;
        has_seed |= cn_is_seed(&solver->layout->limits, each);
    }
    return has_seed;
}

cornu_status cn_masks_from_particles(cn_masks *masks, cn_particles *model, float least_length,
                                     cn_error *error)
{
    if (model->count == 0)
        return CORNU_OK;
    cn_particles trial = {0};
    cornu_status status = cn_particles_append(&trial, model->items, model->count, error);
    if (status == CORNU_OK && flag_seeds(masks->solver, &trial))
        status = cn_masks_try_births(masks, model, &trial, add_seeds, &least_length, error);
    cn_particles_free(&trial);
    return status;
}
