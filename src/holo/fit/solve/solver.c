#include "holo/fit/solve/solver.h"

#include "core/arithmetic.h"
#include "holo/fit/solve/equations.cl.h"
#include "holo/fit/solve/illumination.cl.h"
#include "holo/fit/solve/sites.cl.h"
#include "holo/fit/solve/step.cl.h"

#include <string.h>

/* Particles for each of the CPU's tasks. */
enum { GRAIN = 16 };

/* Sums over particles are split this many ways, on any device. */
enum { PARTS = 16 };

/* The radius of a shadow that has an inside. */
static const float LEAST_SHADOW = 4;

enum { VIEW_ROWS = 5, SITE_ROWS = 11 };

cornu_status cn_solver_create(cn_solver *solver, cn_arena *arena, const cn_layout *layout,
                              cn_error *error)
{
    solver->arena = arena;
    solver->layout = layout;
    solver->materials = cn_arena_buffer(arena, CN_MATERIAL_SLOTS * sizeof(cn_material));
    solver->evidence = cn_arena_buffer(arena, sizeof(cn_ring_evidence) * PARTS * CN_MAX_SAMPLES);
    CN_TRY(cn_propagator_create(&solver->propagator, arena, layout, error));
    CN_TRY(cn_residual_create(&solver->residual, arena, layout, &solver->propagator, error));
    const cn_buffer *samples = solver->residual.samples;
    CN_TRY(cn_model_create(&solver->model, arena, layout, samples, error));
    return cn_patches_create(&solver->patches, arena, layout, &solver->propagator, samples, error);
}

void cn_solver_destroy(cn_solver *solver)
{
    cn_patches_destroy(&solver->patches);
    cn_residual_destroy(&solver->residual);
    cn_propagator_destroy(&solver->propagator);
}

void cn_solver_set_materials(cn_solver *solver, const cn_material *materials, int count)
{
    cn_buffer_write(solver->arena->device, solver->materials, 0, materials,
                    (size_t)count * sizeof *materials);
}

void cn_solver_look(cn_solver *solver, int first, int count)
{
    const cn_fit_limits limits = solver->layout->limits;
    if (count > 0)
        cn_launch_fit_view(solver->arena->device, cn_sample_grid(&limits, count),
                           solver->patches.list->particles, solver->residual.samples,
                           solver->residual.landing, solver->views, limits, first);
}

static cornu_status place(cn_solver *solver, cn_particles *particles, cn_resident_list *list,
                          cn_error *error)
{
    CN_TRY(cn_patches_place(&solver->patches, particles, list, error));
    const size_t count = (size_t)CN_MAX(list->count, 1);
    const size_t row_bytes = count * solver->layout->limits.sample_stride * sizeof(float);
    cn_reserve_list(solver->arena, &solver->views, VIEW_ROWS * row_bytes);
    cn_reserve_list(solver->arena, &solver->sites, SITE_ROWS * row_bytes);
    cn_reserve_list(solver->arena, &solver->centres, count * 4 * sizeof(float));
    return cn_device_status(solver->arena->device, error);
}

cornu_status cn_solver_place(cn_solver *solver, cn_particles *particles, cn_resident_list *list,
                             cn_error *error)
{
    CN_TRY(place(solver, particles, list, error));
    cn_solver_look(solver, 0, list->count);
    return CORNU_OK;
}

static void add_spectrum(cn_solver *solver, const cn_buffer *spectrum)
{
    cn_launch_fit_add_spectrum(solver->arena->device,
                               (cn_grid){.x = (int)(spectrum->bytes / sizeof(float))},
                               solver->residual.spectrum, spectrum, 1);
}

void cn_solver_subtract_model(cn_solver *solver)
{
    const int count = solver->modelled.count;
    solver->residual.fingerprint = 0;
    cn_model_shape(&solver->model, &solver->modelled, 0, count);
    if (count > 0)
        cn_patches_project(&solver->patches, solver->residual.spectrum);
    if (count > 0 && solver->has_rescattered)
        add_spectrum(solver, solver->rescattered);
    if (count > 0 && solver->has_masks)
        add_spectrum(solver, solver->masked);
    else if (solver->has_masks)
        cn_buffer_copy(solver->arena->device, solver->residual.spectrum, 0, solver->masked, 0,
                       solver->masked->bytes);
    cn_residual_subtract(&solver->residual, count + solver->has_masks);
    for (int i = 0; i < solver->shadow_count; i++)
        cn_residual_subtract_edge_wave(&solver->residual, solver->modelled.particles,
                                       solver->shadows[i].index, solver->shadows[i].radius);
}

static void list_shadows(cn_solver *solver, const cn_particles *model)
{
    const cn_fit_limits *limits = &solver->layout->limits;
    const bool has_lens = solver->residual.pupil.aperture > 0;
    solver->shadow_count = 0;
    for (int i = 0; i < model->count && solver->shadow_count < CN_MAX_SHADOWS && !has_lens; i++) {
        const cn_particle *each = &model->items[i];
        if (each->radius > LEAST_SHADOW &&
            limits->wavelength * each->z < each->radius * each->radius) {
            solver->shadows[solver->shadow_count].index = i;
            solver->shadows[solver->shadow_count++].radius = each->radius;
        }
    }
}

static uint64_t mixed(uint64_t hash, const void *data, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, (const char *)data + at, sizeof word);
        hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
        hash ^= hash >> 32;
    }
    return hash;
}

/* Of all that sets a placed model's light. */
static uint64_t fingerprint(const cn_solver *solver, const cn_particles *model)
{
    uint64_t hash = mixed(1 + solver->has_rescattered, &solver->residual.pupil, sizeof(cn_pupil));
    for (int i = 0; i < model->count; i++)
        hash = mixed(hash, &model->items[i], offsetof(cn_particle, material));
    return hash;
}

cornu_status cn_solver_set_model(cn_solver *solver, cn_particles *model, cn_error *error)
{
    cn_device_stage(solver->arena->device, "model");
    CN_TRY(place(solver, model, &solver->modelled, error));
    list_shadows(solver, model);
    const uint64_t wanted = fingerprint(solver, model);
    if (solver->residual.fingerprint == wanted) {
        cn_model_shape(&solver->model, &solver->modelled, 0, model->count);
    } else {
        cn_solver_subtract_model(solver);
        CN_TRY(cn_residual_weigh(&solver->residual, true, error));
        solver->residual.fingerprint = wanted;
    }
    cn_solver_look(solver, 0, model->count);
    return CORNU_OK;
}

cornu_status cn_solver_update_residual(cn_solver *solver, cn_error *error)
{
    cn_solver_subtract_model(solver);
    return cn_residual_weigh(&solver->residual, false, error);
}

static void mark_sites(const cn_solver *solver, int first, int count)
{
    cn_launch_fit_mark_sites(solver->arena->device, (cn_grid){.x = count},
                             solver->patches.list->particles, solver->centres, first);
}

static void sum_lobes(const cn_solver *solver, cn_batch batch, int lobes, int every, float band)
{
    const int first = CN_DIVIDE_UP(batch.first, every);
    const int count = CN_DIVIDE_UP(batch.first + batch.count, every) - first;
    cn_patches_measure(&solver->patches, batch, lobes, every);
    cn_launch_fit_sum_lobes(solver->arena->device, (cn_grid){.x = count, .grain = GRAIN},
                            solver->modelled.particles, solver->residual.samples,
                            solver->modelled.shapes, solver->views, solver->patches.spectra,
                            solver->lobes, solver->layout->limits, first, every, lobes, band);
}

void cn_solver_measure_model(cn_solver *solver, int lobes, int every, float band)
{
    const cn_patches *patches = &solver->patches;
    const cn_resident_list *list = &solver->modelled;
    const cn_fit_limits limits = solver->layout->limits;
    if (lobes > 1) {
        const size_t bytes = CN_DIVIDE_UP(list->count, every) * sizeof(cn_lobes);
        cn_reserve_list(solver->arena, &solver->lobes, bytes);
        cn_buffer_fill(solver->arena->device, solver->lobes, 0, bytes);
    }
    for (cn_batch batch = {0}; cn_patches_next(patches, solver->residual.spectrum, &batch);) {
        for (int each = 2; each <= lobes; each++)
            sum_lobes(solver, batch, each, every, band);
        cn_patches_measure(patches, batch, 1, 1);
    }
    cn_launch_fit_own_sites(solver->arena->device, cn_sample_grid(&limits, list->count),
                            list->particles, solver->residual.samples, list->shapes, solver->views,
                            patches->spectra, solver->sites, limits);
    mark_sites(solver, 0, list->count);
}

void cn_solver_measure_trials(cn_solver *solver)
{
    const cn_patches *patches = &solver->patches;
    const cn_resident_list *list = patches->list;
    const cn_fit_limits limits = solver->layout->limits;
    for (cn_batch batch = {0}; cn_patches_next(patches, solver->residual.spectrum, &batch);)
        cn_patches_measure(patches, batch, 1, 1);
    cn_launch_fit_rival_sites(solver->arena->device, cn_sample_grid(&limits, list->count),
                              list->particles, solver->modelled.particles, solver->modelled.shapes,
                              solver->residual.samples, solver->model.bessel, solver->views,
                              patches->spectra, solver->sites, limits);
    mark_sites(solver, 0, list->count);
}

void cn_solver_measure_candidates(cn_solver *solver, cn_batch batch)
{
    const cn_patches *patches = &solver->patches;
    const cn_fit_limits limits = solver->layout->limits;
    cn_patches_measure(patches, batch, 1, 1);
    cn_launch_fit_empty_sites(solver->arena->device, cn_sample_grid(&limits, batch.count),
                              patches->list->particles, solver->residual.samples, patches->spectra,
                              solver->sites, limits, batch.first);
    mark_sites(solver, batch.first, batch.count);
}

static void form_equations(cn_solver *solver, const cn_resident_list *list, int first, int count,
                           int every, int parameters)
{
    cn_device *device = solver->arena->device;
    cn_reserve_list(solver->arena, &solver->equations,
                    CN_DIVIDE_UP(list->count, every) * sizeof(float) *
                        CN_EQUATION_SUMS(parameters));
    if (device->info.kind == CN_CPU)
        cn_launch_fit_equations(device, (cn_grid){.x = count, .grain = GRAIN}, list->particles,
                                solver->materials, solver->residual.samples, list->shapes,
                                solver->views, solver->sites, solver->centres, solver->equations,
                                solver->layout->limits, first, every, parameters);
    else
        (parameters == CN_OWN_PARAMETERS ? cn_launch_fit_own_equations
                                         : cn_launch_fit_all_equations)(
            device, (cn_grid){.x = count, .group_size = CN_SUM_GROUP}, list->particles,
            solver->materials, solver->residual.samples, list->shapes, solver->views, solver->sites,
            solver->centres, solver->equations, solver->layout->limits, first, every);
}

void cn_solver_step(cn_solver *solver, const cn_resident_list *list, int first, int count)
{
    form_equations(solver, list, first, count, 1, CN_OWN_PARAMETERS);
    cn_launch_fit_step(solver->arena->device, (cn_grid){.x = count, .grain = 4 * GRAIN},
                       list->particles, solver->materials, solver->equations, list->shapes,
                       solver->layout->limits, first);
}

cornu_status cn_solver_equations(cn_solver *solver, const cn_resident_list *list, int every,
                                 cn_equations *equations, cn_error *error)
{
    const int count = CN_DIVIDE_UP(list->count, every);
    form_equations(solver, list, 0, count, every, CN_ALL_PARAMETERS);
    return cn_buffer_read(solver->arena->device, solver->equations, 0, equations,
                          count * sizeof *equations, error);
}

cornu_status cn_solver_lobes(const cn_solver *solver, int every, cn_lobes *lobes, cn_error *error)
{
    return cn_buffer_read(solver->arena->device, solver->lobes, 0, lobes,
                          CN_DIVIDE_UP(solver->modelled.count, every) * sizeof *lobes, error);
}

cornu_status cn_solver_aperture_evidence(const cn_solver *solver, cn_ring_evidence *rings,
                                         cn_error *error)
{
    cn_device *device = solver->arena->device;
    const cn_resident_list *list = &solver->modelled;
    const cn_fit_limits limits = solver->layout->limits;
    cn_ring_evidence parts[PARTS * CN_MAX_SAMPLES];
    cn_launch_fit_aperture_evidence(
        device, (cn_grid){.x = limits.samples, .y = PARTS, .grain = limits.samples},
        list->particles, solver->residual.samples, list->shapes, solver->views,
        solver->patches.spectra, solver->evidence, limits, list->count, PARTS);
    CN_TRY(cn_buffer_read(device, solver->evidence, 0, parts,
                          sizeof *parts * PARTS * limits.samples, error));
    for (int k = 0; k < limits.samples; k++) {
        rings[k] = (cn_ring_evidence){0};
        for (const cn_ring_evidence *part = parts + k; part < parts + PARTS * limits.samples;
             part += limits.samples)
            rings[k] =
                (cn_ring_evidence){rings[k].energy + part->energy, rings[k].passed + part->passed,
                                   rings[k].ahead + part->ahead, rings[k].light + part->light,
                                   rings[k].noise + part->noise};
    }
    return CORNU_OK;
}
