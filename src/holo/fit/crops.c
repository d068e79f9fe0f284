#include "holo/fit/crops.h"

#include "holo/fit/crops.cl.h"
#include "holo/fit/objects.h"
#include "holo/fit/settling.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In radii of the disc that stands for it, how far an object that is not round may reach. */
static const float LONGEST_ARM = 2;

static cn_crop_window window_of(cn_rectangle box)
{
    return (cn_crop_window){(int)box.x, (int)box.y, (int)box.width, (int)box.height};
}

static cn_grid grid_of(cn_rectangle box)
{
    return (cn_grid){.x = (int)box.width, .y = (int)box.height, .grain = 256};
}

/* The members before `material` set a particle's light. */
static bool is_among(const cn_particles *particles, const cn_particle *particle)
{
    for (int i = 0; i < particles->count; i++)
        if (memcmp(&particles->items[i], particle, offsetof(cn_particle, material)) == 0)
            return true;
    return false;
}

/* Near enough to be nearly in focus in its crop. */
static bool lies_within(const cn_fit_limits *limits, const cn_particle *part,
                        const cn_particle *whole)
{
    const float reach = LONGEST_ARM * whole->radius + part->radius;
    return hypotf(part->x - whole->x, part->y - whole->y) < reach &&
           fabsf(part->z - whole->z) * limits->wavelength < 4 * reach * reach;
}

/* A row that is not round may stand for several of the model's particles, and the light of those
 * that were not listed is missing from the residual too. */
static cornu_status find_parts(cn_particles *parts, const cn_fit *fit, const cn_particle *particle,
                               cn_error *error)
{
    const bool is_round = cn_is_round(particle);
    parts->count = 0;
    if (is_round || is_among(&fit->model, particle))
        CN_TRY(cn_particles_append(parts, particle, 1, error));
    for (int i = 0; !is_round && i < fit->model.count; i++) {
        const cn_particle *part = &fit->model.items[i];
        if (lies_within(&fit->layout.limits, part, particle) && !is_among(&fit->particles, part))
            CN_TRY(cn_particles_append(parts, part, 1, error));
    }
    return CORNU_OK;
}

/* In working pixels. */
static cn_rectangle bounds_of(const cn_particle *particle)
{
    return cn_box_round(particle->x, particle->y,
                        particle->radius * (cn_is_round(particle) ? 1 : LONGEST_ARM));
}

/* Sets the cropper's layer `light`: what the particle takes from the beam in its own plane. That is
 * the conjugate of the fit's own where z is negative. */
static cornu_status draw_light(cn_fit_crops *crops, cn_fit *fit, const cn_particle *particle,
                               cn_error *error)
{
    cn_solver *solver = &fit->solver;
    cn_device *device = solver->arena->device;
    const cn_fit_limits limits = fit->layout.limits;
    const cn_rectangle box = cn_crop_box(bounds_of(particle));
    CN_TRY(find_parts(&crops->parts, fit, particle, error));
    const int count = crops->parts.count;
    crops->cropper.light.box = (cn_rectangle){0};
    if (count == 0)
        return CORNU_OK;
    cn_resident_list_send(&crops->list, solver->arena, &fit->layout, &crops->parts);
    cn_reserve_list(solver->arena, &crops->terms,
                    (size_t)count * limits.sample_stride * 2 * sizeof(float));
    cn_cropper_cover(&crops->cropper, &crops->cropper.light, box, 2);
    cn_model_shape(&solver->model, &crops->list, 0, count);
    cn_launch_fit_crop_terms(device, cn_sample_grid(&limits, count), crops->list.particles,
                             solver->residual.samples, crops->list.shapes, limits, particle->z,
                             crops->terms);
    cn_launch_fit_crop_light(device, grid_of(box), crops->list.particles, count, crops->terms,
                             solver->patches.by_ring, limits, window_of(box),
                             crops->cropper.light.values);
    return CORNU_OK;
}

/* Sets the cropper's layer `mask`. */
static void draw_disc(cn_cropper *cropper, const cn_particle *particle)
{
    const cn_rectangle box = cn_box_round(particle->x, particle->y, particle->radius + 1);
    cn_cropper_cover(cropper, &cropper->mask, box, 1);
    cn_launch_fit_crop_disc(cropper->step->device, grid_of(box), particle->x, particle->y,
                            particle->radius, window_of(box), cropper->mask.values);
}

/* Sets both layers. */
static cornu_status draw_free_form(cn_cropper *cropper, const cn_mask *mask, float handedness,
                                   cn_error *error)
{
    const cn_window window = mask->window;
    const cn_rectangle box = {window.left, window.top, window.width, window.height};
    const size_t pixels = cn_window_pixels(window);
    float *image = malloc(2 * pixels * sizeof *image);
    if (!image)
        return cn_out_of_memory(error);
    for (size_t at = 0; at < pixels; at++) {
        image[2 * at] = crealf(mask->light[at]);
        image[2 * at + 1] = handedness * cimagf(mask->light[at]);
    }
    cn_cropper_cover(cropper, &cropper->light, box, 2);
    cn_buffer_write(cropper->step->device, cropper->light.values, 0, image,
                    2 * pixels * sizeof *image);
    for (size_t at = 0; at < pixels; at++)
        image[at] = mask->region[at] == CN_INSIDE;
    cn_cropper_cover(cropper, &cropper->mask, box, 1);
    cn_buffer_write(cropper->step->device, cropper->mask.values, 0, image, pixels * sizeof *image);
    free(image);
    return CORNU_OK;
}

static cn_rectangle bounds_of_outline(const cn_silhouette *shape)
{
    const int left = (int)floorf(shape->left), top = (int)floorf(shape->top);
    return (cn_rectangle){left, top, (int)ceilf(shape->right) - left + 1,
                          (int)ceilf(shape->bottom) - top + 1};
}

static cornu_status load_residual(cn_cropper *cropper, cn_step *step, cn_fitter *fitter)
{
    cn_fit *fit = &fitter->fit;
    if (!cropper->sweep) {
        cn_geometry working = fitter->geometry;
        working.width = fit->layout.limits.width;
        working.height = fit->layout.limits.height;
        working.optics.pixel = fit->layout.pixel;
        CN_TRY(cn_cropper_create(cropper, step, &working));
    }
    CN_TRY(cn_fit_set_model(fit, step->error));
    cn_device_stage(step->device, "crops");
    cn_cropper_load(cropper, fit->solver.residual.difference);
    return CORNU_OK;
}

void cn_fit_crops_list(cn_fit_crops *crops, const cn_sort_key *order, int count)
{
    crops->order = order;
    crops->count = count;
}

cornu_status cn_fit_crop(cn_fit_crops *crops, cn_step *step, cn_fitter *fitter, size_t row)
{
    cn_fit *fit = &fitter->fit;
    const cn_layout *layout = &fit->layout;
    const int rank = layout->setup.is_mirrored ? crops->count - 1 - (int)row : (int)row;
    const cn_particle *particle = &fit->particles.items[crops->order[rank].index];
    if (row == 0)
        CN_TRY(load_residual(&crops->cropper, step, fitter));
    const cn_mask *mask = particle->model == CN_MASK ? &fit->masks.items[particle->site] : NULL;
    if (mask) {
        CN_TRY(draw_free_form(&crops->cropper, mask, layout->limits.handedness, step->error));
    } else {
        CN_TRY(draw_light(crops, fit, particle, step->error));
        draw_disc(&crops->cropper, particle);
    }
    return cn_cropper_give(
        &crops->cropper,
        &(cn_crop_subject){.row = row,
                           .bounds =
                               mask ? bounds_of_outline(&mask->silhouette) : bounds_of(particle),
                           .z = particle->z * layout->pixel * layout->limits.handedness,
                           .place = cn_fitter_place(fitter, particle)});
}

void cn_fit_crops_destroy(cn_fit_crops *crops)
{
    cn_cropper_destroy(&crops->cropper);
    cn_particles_free(&crops->parts);
}
