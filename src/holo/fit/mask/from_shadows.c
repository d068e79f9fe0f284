#include "holo/fit/mask/from_shadows.h"

#include "holo/fit/mask/births.h"
#include "holo/fit/mask/light.h"
#include "holo/fit/mask/refocus.h"
#include "holo/fit/mask/shadows.h"
#include "holo/fit/objects.h"

#include <math.h>

enum { MOST_FAILURES = 4 };

/* What a mask may leave of a short shadow, which two spheres may throw. One that leaves more than
 * the second shares its shadow. */
static const float SHORT_MISFIT = 0.2f, SHARED_MISFIT = 0.5f;

/* Lengths in pixels. A poor lens spreads a round particle over less than the first, and a shadow
 * without a sharp focus that is shorter than the second is more likely that of two. */
static const float LEAST_FLAT = 16, LEAST_THICK = 48;

/* The rise of an edge that a far search must find, and from which none is needed. */
static const float FAR_RISE = 1.35f, SURE_RISE = 4;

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
    cn_masks_find_change_with(masks, mask);
    cn_mask far;
    CN_TRY(cn_mask_copy(mask, &far, error));
    float rise;
    bool is_found = false;
    const float reach = cn_first_reach(&masks->solver->layout->limits, mask->z, CN_SHADOW_SHARE);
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

static cornu_status grow_shadow(cn_masks *masks, bool is_frame_wide, cn_mask *mask,
                                bool *is_accepted, cn_error *error)
{
    CN_TRY(focus_shadow(masks, mask, error));
    const bool is_large = mask->silhouette.longest > LEAST_THICK;
    const bool is_sprawling =
        is_frame_wide && cn_silhouette_is_cut(&masks->solver->layout->limits, &mask->silhouette);
    *is_accepted = cn_mask_is_worthy(masks, mask) &&
                   (mask->is_flat || (is_large && !is_sprawling)) &&
                   !cn_mask_is_double(masks, mask, 0);

    /* Another step would grow it over the shadow of a neighbour that is yet to be found. */
    if (*is_accepted && mask->silhouette.longest > 2 * LEAST_FLAT && cn_mask_is_opaque(mask) &&
        mask->misfit > SHARED_MISFIT)
        cn_mask_shine(masks->solver, mask, 1);
    else if (*is_accepted)
        CN_TRY(
            cn_mask_settle(masks, mask, 0, is_large ? INFINITY : SHORT_MISFIT, is_accepted, error));
    cn_solver_subtract_model(masks->solver);
    return CORNU_OK;
}

static cornu_status add_shadows(cn_masks *masks, const cn_particles *suspects, const void *argument,
                                cn_error *error)
{
    (void)suspects;
    const bool is_frame_wide = *(const bool *)argument;
    cn_tried_places tried = {0};
    bool has_tried = true;
    for (int patience = MOST_FAILURES; patience > 0 && has_tried && masks->count < CN_MAX_MASKS;) {
        cn_mask *mask = &masks->items[masks->count];
        *mask = (cn_mask){0};
        const cn_tried_places before = tried;
        cornu_status status = cn_mask_of_shadow(masks, &tried, mask, &has_tried, error);
        bool is_accepted = false;
        if (status == CORNU_OK && mask->silhouette.area > 0 &&
            mask->silhouette.longest >= LEAST_FLAT && !cn_mask_is_double(masks, mask, 0))
            status = grow_shadow(masks, is_frame_wide, mask, &is_accepted, error);
        cn_masks_decide(masks, is_accepted, &patience);
        CN_TRY(status);

        /* Another object may have shared its pattern. */
        if (is_accepted)
            tried = before;
    }
    return CORNU_OK;
}

cornu_status cn_masks_from_shadows(cn_masks *masks, cn_particles *model, bool is_frame_wide,
                                   cn_error *error)
{
    cn_particles trial = {0};
    cornu_status status = cn_particles_reserve(&trial, model->count, error);
    if (status == CORNU_OK)
        status = cn_particles_append(&trial, model->items, model->count, error);
    if (status == CORNU_OK) {
        cn_flag_clusters(masks->solver->layout, &trial);
        status = cn_masks_try_births(masks, model, &trial, add_shadows, &is_frame_wide, error);
    }
    cn_particles_free(&trial);
    return status;
}
