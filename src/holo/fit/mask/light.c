#include "holo/fit/mask/light.h"

#include "holo/fit/mask/light.cl.h"

#include <stdlib.h>

/* The propagator takes a window that is as long as the plane from the plane's corner. */
static cn_slots slots_of(const cn_fit_limits *limits, cn_window window)
{
    window.left = window.width < limits->padded_width ? window.left : 0;
    window.top = window.height < limits->padded_height ? window.top : 0;
    return (cn_slots){{window}, 1};
}

static size_t bytes_of(const cn_mask *mask)
{
    return cn_window_pixels(mask->window) * sizeof *mask->light;
}

static void add_light(cn_solver *solver, const cn_mask *mask, float factor, bool replace,
                      cn_buffer *spectrum)
{
    cn_device *device = solver->arena->device;
    const cn_fit_limits *limits = &solver->layout->limits;
    cn_reserve_list(solver->arena, &solver->mask_image, bytes_of(mask));
    cn_buffer_write(device, solver->mask_image, 0, mask->light, bytes_of(mask));
    cn_launch_mask_scatter(device, (cn_grid){mask->window.width, mask->window.height},
                           solver->mask_image, solver->propagator.planes, mask->window,
                           limits->padded_width, limits->padded_height, factor);
    cn_propagator_forward(&solver->propagator, slots_of(limits, mask->window), replace, spectrum);
}

void cn_mask_shine(cn_solver *solver, const cn_mask *mask, float factor)
{
    cn_arena_reserve(solver->arena, &solver->masked, cn_padded_bytes(&solver->layout->limits));
    add_light(solver, mask, factor, !solver->has_masks, solver->masked);
    solver->has_masks = true;
    solver->residual.fingerprint = 0;
}

void cn_masks_find_change(cn_solver *solver)
{
    cn_device *device = solver->arena->device;
    const cn_fit_limits *limits = &solver->layout->limits;
    cn_residual *residual = &solver->residual;
    cn_solver_subtract_model(solver);
    cn_launch_mask_change(device, (cn_grid){limits->width, limits->height}, residual->difference,
                          residual->field, solver->propagator.planes, limits->width,
                          limits->padded_width);
    cn_propagator_forward(&solver->propagator, cn_frame_slots(limits), true, residual->spectrum);
    cn_pupil_back(&residual->pupil, device, limits, residual->spectrum);
}

void cn_mask_add_to_change(cn_solver *solver, const cn_mask *mask, float factor)
{
    add_light(solver, mask, factor, false, solver->residual.spectrum);
}

cornu_status cn_mask_take_change(cn_solver *solver, cn_mask *mask, float factor, cn_error *error)
{
    cn_device *device = solver->arena->device;
    const cn_fit_limits *limits = &solver->layout->limits;
    cn_reserve_list(solver->arena, &solver->mask_image, bytes_of(mask));
    cn_propagator_back(&solver->propagator, slots_of(limits, mask->window),
                       solver->residual.spectrum);
    cn_launch_mask_gather(device, (cn_grid){mask->window.width, mask->window.height},
                          solver->propagator.planes, solver->mask_image, mask->window,
                          limits->padded_width, limits->padded_height);
    float complex *change = malloc(bytes_of(mask));
    if (!change)
        return cn_out_of_memory(error);
    const cornu_status status =
        cn_buffer_read(device, solver->mask_image, 0, change, bytes_of(mask), error);
    for (size_t at = 0; at < cn_window_pixels(mask->window) && status == CORNU_OK; at++)
        mask->light[at] += factor * change[at];
    free(change);
    return status;
}
