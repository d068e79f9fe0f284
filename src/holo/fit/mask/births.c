#include "holo/fit/mask/births.h"

#include "core/arithmetic.h"
#include "holo/fit/mask/light.h"
#include "holo/fit/mask/refocus.h"
#include "holo/fit/mask/shadows.h"
#include "holo/fit/objects.h"

#include <math.h>
#include <stdlib.h>

/* Proposals end after so many failures, and one more for each success. */
enum { SHADOW_FAILURES = 4, PARTICLE_FAILURES = 8 };

/* A seed has this share of its energy in lobes, and more than chance could put there. */
static const float SEED_OUTLINE = 0.08f, SEED_ENERGY = 40;

/* What a mask may leave that grew from one, or from a short shadow, which two spheres may throw. */
static const float SEED_MISFIT = 0.5f, SHORT_MISFIT = 0.2f;

/* Lengths in pixels. A poor lens spreads a round particle over less than the first, and a shadow
 * without a sharp focus that is shorter than the second is more likely that of two. */
static const float LEAST_FLAT = 16, LEAST_THICK = 48;

/* A hexagon leaves many times the noise's variance. Among more than a few particles, a misfit must
 * show that it is its own. */
enum { FEW = 40 };
static const float POLYGON_RADIUS = 8, POLYGON_MISFIT = 0.005f, FRINGES = 5;

/* The share of its depth by which a round particle may misplace the object that it stands for. */
static const float PARTICLE_SHARE = 0.3f;

/* At the frame's edge, a mask under this level is more likely the smear of something beyond it. */
static const float FAINT = 0.1f;

/* What is in focus has edges whose cubed slope falls by this factor over that search. */
static const float LEAST_RISE = 1.3f, FAR_RISE = 1.35f, SURE_RISE = 4;

static float first_reach(const cn_masks *masks, const cn_mask *mask, float share)
{
    return cn_first_reach(&masks->solver->layout->limits, mask->z, share);
}

/* As if a mask that is not listed were in the model. */
static void find_change_with(cn_masks *masks, const cn_mask *mask)
{
    cn_mask_shine(masks->solver, mask, 1);
    cn_masks_find_change(masks->solver);
    cn_mask_shine(masks->solver, mask, -1);
}

/* Puts a mask into the model and takes a step with it there. It is left out again if it is then
 * unworthy, leaves too much, or has no focus where one is sought. */
static cornu_status settle(cn_masks *masks, cn_mask *mask, float reach, float most_misfit,
                           bool *is_kept, cn_error *error)
{
    find_change_with(masks, mask);
    float rise;
    CN_TRY(cn_mask_step(masks, mask, reach, &rise, error));
    *is_kept =
        cn_mask_is_worthy(masks, mask) && mask->misfit < most_misfit && (reach == 0 || rise > LEAST_RISE);
    if (*is_kept)
        cn_mask_shine(masks->solver, mask, 1);
    return CORNU_OK;
}

/* Tries the mask's place for an opaque, flat object at any depth, without the light that it has. */
static cornu_status seek_far(cn_masks *masks, cn_mask *far, bool *is_found, cn_error *error)
{
    for (size_t at = 0; at < cn_window_pixels(far->window); at++)
        far->light[at] = 0;
    const float area = far->silhouette.area;
    far->energy = 0;
    far->is_flat = true;
    far->mean = 1;
    cn_masks_find_change(masks->solver);
    float rise;
    CN_TRY(cn_mask_step(masks, far, INFINITY, &rise, error));
    *is_found = rise > FAR_RISE && far->silhouette.area > area / 4 && cn_mask_is_opaque(far) &&
                !cn_mask_is_double(masks, far, 0);
    return CORNU_OK;
}

/* A shadow that two objects share misplaces one of them, and a mask in the wrong plane makes itself
 * a weak focus there. So one that is not very sharp gives way to an object that is, elsewhere. */
static cornu_status focus_shadow(cn_masks *masks, cn_mask *mask, cn_error *error)
{
    find_change_with(masks, mask);
    cn_mask far;
    CN_TRY(cn_mask_copy(mask, &far, error));
    float rise;
    bool is_found = false;
    const float reach = first_reach(masks, mask, CN_SHADOW_SHARE);
    cornu_status status = cn_mask_step(masks, mask, reach, &rise, error);
    if (status == CORNU_OK && rise < SURE_RISE)
        status = seek_far(masks, &far, &is_found, error);
    if (is_found && fabsf(far.z - mask->z) > reach / 8) {
        const cn_mask near = *mask;
        *mask = far;
        far = near;
    }
    cn_mask_free(&far);
    return status;
}

static cornu_status grow_shadow(cn_masks *masks, cn_mask *mask, bool *is_accepted, cn_error *error)
{
    CN_TRY(focus_shadow(masks, mask, error));
    const bool is_large = mask->silhouette.longest > LEAST_THICK;
    if (cn_mask_is_worthy(masks, mask) && (mask->is_flat || is_large) &&
        !cn_mask_is_double(masks, mask, 0))
        CN_TRY(settle(masks, mask, 0, is_large ? INFINITY : SHORT_MISFIT, is_accepted, error));
    cn_solver_subtract_model(masks->solver);
    return CORNU_OK;
}

/* The list's next place holds the proposal. */
static void decide(cn_masks *masks, bool is_accepted, int *patience)
{
    *patience += is_accepted ? 1 : -1;
    if (is_accepted)
        masks->count++;
    else
        cn_mask_free(&masks->items[masks->count]);
}

static cornu_status add_shadows(cn_masks *masks, cn_tried_places *tried, cn_error *error)
{
    bool has_tried = true;
    for (int patience = SHADOW_FAILURES;
         patience > 0 && has_tried && masks->count < CN_MAX_MASKS;) {
        cn_mask *mask = &masks->items[masks->count];
        *mask = (cn_mask){0};
        const cn_tried_places before = *tried;
        cornu_status status = cn_mask_of_shadow(masks, tried, mask, &has_tried, error);
        bool is_accepted = false;
        if (status == CORNU_OK && mask->silhouette.area > 0 &&
            mask->silhouette.longest >= LEAST_FLAT && !cn_mask_is_double(masks, mask, 0))
            status = grow_shadow(masks, mask, &is_accepted, error);
        decide(masks, is_accepted, &patience);
        CN_TRY(status);

        /* Another object may have shared its pattern. */
        if (is_accepted)
            *tried = before;
    }
    return CORNU_OK;
}

static bool is_seed(const cn_fit_limits *limits, const cn_particle *particle)
{
    return particle->outline > SEED_OUTLINE && particle->outline * particle->energy > SEED_ENERGY &&
           cn_is_in_view(limits, particle) && !cn_adds_light(particle);
}

static bool is_smear(const cn_masks *masks, const cn_mask *mask)
{
    return mask->silhouette.area > 0 && mask->level < FAINT &&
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
    CN_TRY(cn_mask_step(masks, mask, first_reach(masks, mask, PARTICLE_SHARE), &rise, error));
    if (is_smear(masks, mask) || !cn_mask_is_promising(masks, mask) || rise < LEAST_RISE ||
        mask->silhouette.longest < least_length || cn_mask_is_double(masks, mask, 0))
        return CORNU_OK;
    CN_TRY(settle(masks, mask, first_reach(masks, mask, PARTICLE_SHARE) / 3, SEED_MISFIT,
                  is_accepted, error));
    cn_masks_find_change(masks->solver);
    return CORNU_OK;
}

/* The suspects are in order of their light. */
static cornu_status add_seeds(cn_masks *masks, const cn_particles *suspects, float least_length,
                              cn_error *error)
{
    cn_masks_find_change(masks->solver);
    int patience = PARTICLE_FAILURES;
    for (int i = 0; i < suspects->count && patience > 0 && masks->count < CN_MAX_MASKS; i++) {
        const cn_particle *seed = &suspects->items[i];
        if (!is_seed(&masks->solver->layout->limits, seed) || cn_masks_cover(masks, seed))
            continue;
        bool is_accepted;
        const cornu_status status =
            grow_from(masks, seed, least_length, &masks->items[masks->count], &is_accepted, error);

        /* One thing beyond the edge makes many seeds. */
        patience += !is_accepted && is_smear(masks, &masks->items[masks->count]);
        decide(masks, is_accepted, &patience);
        CN_TRY(status);
    }
    return CORNU_OK;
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
        if (cn_fits_well(each) && !is_seed(&masks->solver->layout->limits, each))
            continue;
        CN_TRY(cn_particles_append(suspects, each, 1, error));
        each->role = CN_DROPPED;
    }
    cn_particles_compact(model);
    if (suspects->count > 0)
        cn_particles_sort(suspects, by_falling_saving);
    return cn_solver_set_model(masks->solver, model, error);
}

/* A length of NaN asks for shadows. */
static cornu_status propose(cn_masks *masks, cn_particles *model, cn_particles *suspects,
                            float least_length, cn_error *error)
{
    const int before = masks->count;
    CN_TRY(set_aside(masks, model, suspects, error));
    cn_device_stage(masks->solver->arena->device, "masks");
    if (isnan(least_length))
        CN_TRY(add_shadows(masks, &(cn_tried_places){0}, error));
    else
        CN_TRY(add_seeds(masks, suspects, least_length, error));
    if (masks->count == before)
        return CORNU_OK;
    cn_masks_drop_covered(masks, model);
    CN_TRY(cn_solver_set_model(masks->solver, model, error));
    bool has_changed;
    CN_TRY(cn_masks_refine(masks, true, &has_changed, error));
    cn_masks_drop_covered(masks, suspects);
    return cn_particles_append(model, suspects->items, suspects->count, error);
}

/* Goes on with `trial` as the model. Where no mask is born, the model is left just as it was. */
static cornu_status try_masks(cn_masks *masks, cn_particles *model, cn_particles *trial,
                              float least_length, cn_error *error)
{
    const int before = masks->count;
    cn_particles suspects = {0};
    const cornu_status status = propose(masks, trial, &suspects, least_length, error);
    cn_particles_free(&suspects);
    CN_TRY(status);
    if (masks->count > before) {
        model->count = 0;
        CN_TRY(cn_particles_append(model, trial->items, trial->count, error));
    }
    masks->solver->has_masks = masks->count > 0;
    return cn_solver_set_model(masks->solver, model, error);
}

cornu_status cn_masks_from_shadows(cn_masks *masks, cn_particles *model, cn_error *error)
{
    cn_particles trial = {0};
    cornu_status status = cn_particles_reserve(&trial, model->count, error);
    if (status == CORNU_OK)
        status = cn_particles_append(&trial, model->items, model->count, error);
    if (status == CORNU_OK) {
        cn_flag_clusters(masks->solver->layout, &trial);
        status = try_masks(masks, model, &trial, NAN, error);
    }
    cn_particles_free(&trial);
    return status;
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
        has_seed |= is_seed(&solver->layout->limits, each);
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
        status = try_masks(masks, model, &trial, least_length, error);
    cn_particles_free(&trial);
    return status;
}
