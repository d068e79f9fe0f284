#include "holo/fit/mask/masks.h"

#include "core/arithmetic.h"
#include "holo/fit/mask/light.h"
#include "holo/fit/mask/refocus.h"
#include "holo/fit/mask/trace.h"
#include "holo/fit/objects.h"

#include <math.h>

/* Half of the change that the sensor asks for goes to the twin. 2 would make up for that, and
 * overshoot where the twin lies on the object. */
static const float GAIN = 1.5f;

/* Room for an object to grow in, and to be refocused in: pixels, and a share of its length. */
static const float LEAST_ROOM = 48, ROOM_SHARE = 0.3f;

/* A regular hexagon has 0.04. */
static const float LEAST_ASYMMETRY = 0.035f;

/* Over the median noise. */
static const float LEAST_LEVEL = 4;

/* An object dims the beam or delays it, while blotches of noise cancel. A share of its level. */
static const float LEAST_MEAN = 0.45f;

/* Two kinds of object cancel too. A hologram hides a large, clear one's mean delay, but it is far
 * above the noise. One in another's shadow is lit unevenly, but is strong and in sharp focus. */
static const float SURE_LEVEL = 20, SHADED_LEVEL = 6, SHADED_STRENGTH = 0.3f;

static const float WORST_MISFIT = 2;

/* A fibre's part leaves little, and is so many times as long as it is wide. */
static const float PART_MISFIT = 0.2f, PART_ELONGATION = 3;

/* The square of a blur, in pixels. */
static const float SAME_PLANE = 50;

/* The variance from which noise has steeper slopes than a grey object. */
static const double NOISY = 0.002;

/* A later search for the focus goes this share of the depth, or until an edge is 7 pixels wide. */
static const float NEAR_SHARE = 0.08f, NEAR_BLUR = 50;

void cn_masks_destroy(cn_masks *masks)
{
    for (int i = 0; i < masks->count; i++)
        cn_mask_free(&masks->items[i]);
    cn_viewer_free(&masks->viewer);
}

void cn_masks_keep(cn_masks *masks, int count)
{
    while (masks->count > count)
        cn_mask_free(&masks->items[--masks->count]);
    masks->solver->has_masks = false;
    masks->solver->residual.fingerprint = 0;
    for (int i = 0; i < masks->count; i++)
        cn_mask_shine(masks->solver, &masks->items[i], 1);
}

/* A polygon of many sides is nearly round by its light, but not by its outline. A sphere at the
 * frame's edge is the reverse. A ring is round by both, and differs from a clear sphere in that it
 * only absorbs. */
static bool is_round(const cn_mask *mask, float asymmetry)
{
    const cn_silhouette *shape = &mask->silhouette;
    const float excess = shape->longest - 1.05f * shape->shortest;
    const float circle = (float)CN_PI / 4 * shape->longest * shape->shortest;
    if (excess < 0.5f && shape->area > 0.93f * circle)
        return true;
    if (mask->absorbs && !cn_mask_is_near(mask, CN_MARGIN, shape->x, shape->y, 1))
        return false;
    return mask->asymmetry < asymmetry && excess < 1.2f + 15 * mask->noise / mask->level;
}

bool cn_mask_is_round(const cn_mask *mask)
{
    return is_round(mask, LEAST_ASYMMETRY);
}

/* Discs and spheres have a greatest radius. */
static bool is_particle(const cn_masks *masks, const cn_mask *mask, float asymmetry)
{
    const float radius = masks->solver->layout->limits.max_radius;
    return mask->silhouette.area < (float)CN_PI * radius * radius && is_round(mask, asymmetry);
}

static bool is_blotch(const cn_masks *masks, const cn_mask *mask)
{
    if (cabsf(mask->mean) > LEAST_MEAN * mask->level)
        return false;
    const bool is_strong = mask->is_flat && mask->level > SHADED_STRENGTH;

    /* Beyond the frame there is no noise to stand out from. */
    return cn_silhouette_is_cut(&masks->solver->layout->limits, &mask->silhouette) ||
           !(mask->level > (is_strong ? SHADED_LEVEL : SURE_LEVEL) * mask->noise);
}

static bool stands_out(const cn_masks *masks, const cn_mask *mask)
{
    return mask->silhouette.area > 0 && mask->level > LEAST_LEVEL * mask->noise &&
           mask->misfit < WORST_MISFIT && !is_blotch(masks, mask);
}

bool cn_mask_is_promising(const cn_masks *masks, const cn_mask *mask)
{
    return stands_out(masks, mask) && !is_particle(masks, mask, -INFINITY);
}

bool cn_mask_is_worthy(const cn_masks *masks, const cn_mask *mask)
{
    return stands_out(masks, mask) && !is_particle(masks, mask, LEAST_ASYMMETRY);
}

static cornu_status make_room(const cn_fit_limits *limits, cn_mask *mask, cn_error *error)
{
    const cn_silhouette *shape = &mask->silhouette;
    const float room = fmaxf(LEAST_ROOM, ROOM_SHARE * shape->longest);
    return cn_mask_move(mask,
                        cn_window_round(limits, shape->left - room, shape->top - room,
                                        shape->right + room, shape->bottom + room,
                                        (float)mask->window.z),
                        error);
}

/* The mask's old light goes to the new plane together with the change. */
static cornu_status change_plane(cn_solver *solver, const cn_mask *old, cn_mask *mask,
                                 cn_error *error)
{
    for (size_t at = 0; at < cn_window_pixels(mask->window); at++)
        mask->light[at] = 0;
    mask->window.z = (int)lroundf(mask->z);
    if (old->energy > 0)
        cn_mask_add_to_change(solver, old, 1 / GAIN);
    CN_TRY(cn_mask_take_change(solver, mask, GAIN, error));
    if (old->energy > 0)
        cn_mask_add_to_change(solver, old, -1 / GAIN);
    return CORNU_OK;
}

static cornu_status step_from(cn_masks *masks, const cn_mask *old, cn_mask *mask, float reach,
                              float *rise, cn_error *error)
{
    const cn_fit_limits *limits = &masks->solver->layout->limits;
    CN_TRY(cn_mask_take_change(masks->solver, mask, GAIN, error));
    if (reach > 0)
        CN_TRY(cn_mask_refocus(&masks->viewer, limits,
                               masks->solver->residual.white_variance > NOISY, reach, mask, rise,
                               error));

    /* A defocus of one square pixel blurs nothing. */
    if (fabsf(mask->z - (float)mask->window.z) * limits->wavelength > 1)
        CN_TRY(change_plane(masks->solver, old, mask, error));
    return cn_mask_trace(mask, error);
}

cornu_status cn_mask_step(cn_masks *masks, cn_mask *mask, float reach, float *rise, cn_error *error)
{
    CN_TRY(make_room(&masks->solver->layout->limits, mask, error));
    cn_mask old = {0};
    cornu_status status = reach > 0 ? cn_mask_copy(mask, &old, error) : CORNU_OK;
    if (status == CORNU_OK)
        status = step_from(masks, &old, mask, reach, rise, error);
    cn_mask_free(&old);
    return status;
}

/* The share of a mask's inside that lies within a reach of another's inside or margin. */
static float share_within(const cn_mask *mask, const cn_mask *other, float reach)
{
    const cn_window window = mask->window;
    int inside = 0, shared = 0;
    for (int row = 0, at = 0; row < window.height; row++)
        for (int column = 0; column < window.width; column++, at++)
            if (mask->region[at] == CN_INSIDE) {
                inside++;
                shared += cn_mask_is_near(other, CN_MARGIN, (float)(window.left + column),
                                          (float)(window.top + row), reach);
            }
    return (float)shared / (float)inside;
}

static bool is_beside(const cn_silhouette *a, const cn_silhouette *b)
{
    return fmaxf(fmaxf(a->left - b->right, b->left - a->right),
                 fmaxf(a->top - b->bottom, b->top - a->bottom)) > 4;
}

/* What touches in one plane is one object. Others may hide each other in part. */
static float most_shared(const cn_fit_limits *limits, const cn_mask *a, const cn_mask *b)
{
    const float apart = fabsf(a->z - b->z);
    return apart * limits->wavelength < SAME_PLANE ? 0 : apart < 0.15f * b->z ? 0.1f : 0.85f;
}

bool cn_mask_is_double(const cn_masks *masks, const cn_mask *mask, float least_energy)
{
    for (const cn_mask *other = masks->items; other < masks->items + masks->count; other++)
        if (other->silhouette.area > 0 && other->energy > least_energy &&
            !is_beside(&mask->silhouette, &other->silhouette) &&
            share_within(mask, other, 0) > most_shared(&masks->solver->layout->limits, mask, other))
            return true;
    return false;
}

cornu_status cn_masks_join(cn_masks *masks, const cn_mask *part, float least_energy,
                           bool *was_joined, cn_error *error)
{
    const cn_fit_limits *limits = &masks->solver->layout->limits;
    *was_joined = false;
    if (!part->is_flat || !stands_out(masks, part) || part->misfit > PART_MISFIT ||
        part->silhouette.longest < PART_ELONGATION * part->silhouette.shortest)
        return CORNU_OK;
    for (cn_mask *other = masks->items; other < masks->items + masks->count; other++) {
        if (other->silhouette.area == 0 || other->energy <= least_energy ||
            most_shared(limits, part, other) > 0)
            continue;

        /* A strong mask's margin takes the start of a faint part for its own blur. */
        const float share = share_within(part, other, part->level < 0.7f * other->level ? 3 : 0);
        *was_joined = share > 0 && share < 0.5f;
        if (*was_joined)
            return cn_mask_absorb(limits, other, part, error);
    }
    return CORNU_OK;
}

cornu_status cn_masks_refine(cn_masks *masks, bool refocuses, bool *has_changed, cn_error *error)
{
    *has_changed = false;
    const float wavelength = masks->solver->layout->limits.wavelength;
    cn_masks_find_change(masks->solver);
    for (cn_mask *mask = masks->items; mask < masks->items + masks->count; mask++) {
        const float reach = refocuses ? fminf(NEAR_SHARE * mask->z, NEAR_BLUR / wavelength) : 0;
        const float area = mask->silhouette.area;
        float rise;
        CN_TRY(cn_mask_step(masks, mask, reach, &rise, error));
        *has_changed |= mask->silhouette.area > 1.15f * area;
    }
    for (cn_mask *mask = masks->items; mask < masks->items + masks->count; mask++) {
        bool was_joined;
        CN_TRY(cn_masks_join(masks, mask, mask->energy, &was_joined, error));
        if (was_joined || !stands_out(masks, mask) ||
            is_particle(masks, mask, LEAST_ASYMMETRY / 2) ||
            cn_mask_is_double(masks, mask, mask->energy))
            mask->silhouette.area = 0;
    }
    int kept = 0;
    for (int i = 0; i < masks->count; i++) {
        const cn_mask mask = masks->items[i];
        masks->items[i] = masks->items[kept];
        masks->items[kept] = mask;
        kept += mask.silhouette.area > 0;
    }
    *has_changed |= kept < masks->count;
    cn_masks_keep(masks, kept);
    return CORNU_OK;
}

/* Whether an opaque mask hides the whole circle round a particle. */
static bool hides(const cn_mask *mask, const cn_particle *particle, float radius)
{
    enum { POINTS = 8 };
    bool is_hidden = cn_mask_is_opaque(mask);
    for (int i = 0; i < POINTS && is_hidden; i++) {
        const float angle = 2 * (float)CN_PI * (float)i / POINTS;
        is_hidden = cn_mask_is_near(mask, CN_INSIDE, particle->x + radius * cosf(angle),
                                    particle->y + radius * sinf(angle), 0);
    }
    return is_hidden;
}

/* Light that is out of focus by the distance dz lies up to the root of wavelength times dz from the
 * edge. A particle that fits well is taken for itself unless it touches the mask, or lies in
 * its shadow, where no light could show it. */
static bool covers(const cn_layout *layout, const cn_mask *mask, const cn_particle *particle)
{
    const float blur = sqrtf(fabsf(particle->z - mask->z) * layout->limits.wavelength);
    const float reach = fminf(particle->radius, LEAST_ROOM / 2);
    const float half_width = mask->silhouette.area / mask->silhouette.perimeter * 2;
    const bool is_sound = cn_fits_well(particle) && cn_is_round(particle);
    if ((particle->z < mask->z || !is_sound) && hides(mask, particle, reach + blur / 2))
        return true;
    if (is_sound)
        return blur < 4 + (mask->is_flat ? 1 : half_width / 2) &&
               cn_mask_is_near(mask, CN_INSIDE, particle->x, particle->y, reach + 1);
    return blur < 10 + (mask->is_flat ? 8 : mask->silhouette.longest / 2) &&
           cn_mask_is_near(mask, CN_MARGIN, particle->x, particle->y,
                           reach + fminf(blur / 2, LEAST_ROOM / 2));
}

bool cn_masks_cover(const cn_masks *masks, const cn_particle *particle)
{
    for (int i = 0; i < masks->count; i++)
        if (covers(masks->solver->layout, &masks->items[i], particle))
            return true;
    return false;
}

void cn_masks_drop_covered(const cn_masks *masks, cn_particles *particles)
{
    const cn_layout *layout = masks->solver->layout;
    cn_particle *items = particles->items;
    cn_sort_key *dropped = particles->keys;
    int count = 0;
    for (int at = 0; at < particles->count; at++)
        if (items[at].role != CN_DROPPED && cn_masks_cover(masks, &items[at])) {
            items[at].role = CN_DROPPED;
            dropped[count++].index = at;
        }
    for (int done = 0; done < count; done++)
        for (int at = 0; at < particles->count; at++)
            if (items[at].role != CN_DROPPED &&
                cn_are_chained(layout, &items[dropped[done].index], &items[at])) {
                items[at].role = CN_DROPPED;
                dropped[count++].index = at;
            }
    cn_particles_compact(particles);
}
