#include "holo/fit/solve/illumination.h"

#include "core/arithmetic.h"
#include "holo/fit/solve/illumination.cl.h"

#include <math.h>

/* A slab is this many times radius^2 / wavelength deep, so that a typical particle at its face is
 * still about in focus. */
static const float SLAB_DEPTH = 0.7f;

/* Each costs two transforms. */
static const float MOST_SLABS = 192;

float cn_shadow_density(const cn_layout *layout, const cn_particles *model)
{
    float area = 0;
    for (const cn_particle *each = model->items; each < model->items + model->count; each++)
        area +=
            cn_is_in_view(&layout->limits, each) ? (float)CN_PI * each->radius * each->radius : 0;
    return area / (float)layout->limits.width / (float)layout->limits.height;
}

static float slab_depth(const cn_fit_limits *limits, const cn_particles *model)
{
    float squares = 0;
    for (int i = 0; i < model->count; i++)
        squares += model->items[i].radius * model->items[i].radius;
    return fmaxf(SLAB_DEPTH * squares / (float)model->count / limits->wavelength,
                 (limits->z_high - limits->z_low) / MOST_SLABS);
}

static cornu_status place(cn_solver *solver, cn_particles *model, float depth, cn_error *error)
{
    solver->patches.slab_depth = depth;
    const cornu_status status = cn_patches_place(&solver->patches, model, &solver->modelled, error);
    solver->patches.slab_depth = 0;
    cn_model_shape(&solver->model, &solver->modelled, 0, model->count);
    return status;
}

cornu_status cn_illumination_update(cn_solver *solver, cn_particles *model, cn_error *error)
{
    cn_device *device = solver->arena->device;
    const cn_fit_limits *limits = &solver->layout->limits;
    const cn_patches *patches = &solver->patches;
    const cn_propagator *propagator = &solver->propagator;
    const int pixels = limits->padded_width * limits->padded_height;
    const size_t bytes = cn_padded_bytes(limits);
    cn_buffer *scratch = solver->residual.spectrum;
    solver->residual.fingerprint = 0;
    cn_device_stage(device, "illumination");
    cn_arena_reserve(solver->arena, &solver->rescattered, bytes);
    cn_buffer_fill(device, solver->rescattered, 0, bytes);

    CN_TRY(place(solver, model, slab_depth(limits, model), error));
    cn_patches_profile(patches);
    for (int plane = patches->plane_count - 1; plane >= 0; plane--) {
        const cn_slots slots = cn_patches_slots(patches, (cn_batch){plane, 1});
        cn_propagator_back(propagator, slots, solver->rescattered);
        cn_buffer_copy(device, scratch, 0, propagator->planes, 0, bytes);
        cn_patches_draw(patches, (cn_batch){plane, 1});
        cn_launch_fit_illuminate(device, (cn_grid){.x = pixels}, propagator->planes, scratch);
        cn_propagator_forward(propagator, slots, false, solver->rescattered);
    }

    CN_TRY(place(solver, model, 0, error));
    cn_patches_project(patches, scratch);
    cn_launch_fit_add_spectrum(device, (cn_grid){.x = 2 * pixels}, solver->rescattered, scratch,
                               -1);
    solver->has_rescattered = true;
    return cn_device_status(device, error);
}
