#include "holo/fit/solver.h"

#include "core/arithmetic.h"
#include "holo/fit/scan.cl.h"
#include "holo/fit/step.cl.h"

#include <math.h>
#include <stdlib.h>

/* Discs for each of the CPU's tasks. */
enum { GRAIN = 16 };

cornu_status cn_solver_create(cn_solver *solver, cn_patches *patches, const cn_residual *residual,
                              cn_error *error)
{
    const cn_layout *layout = patches->layout;
    const size_t bytes = (size_t)layout->limits.nodes * CN_LADDER_RADII * sizeof(float);
    float *ladder = malloc(bytes);
    if (!ladder)
        return cn_out_of_memory(error);
    for (int k = 0; k < layout->limits.nodes; k++) {
        const double frequency = layout->nodes[k].frequency;
        double radius = CN_LADDER_FOOT;
        for (int rung = 0; rung < CN_LADDER_RADII; rung++) {
            ladder[k * CN_LADDER_RADII + rung] =
                (float)(radius * j1(2 * CN_PI * radius * frequency) / frequency);
            radius *= CN_LADDER_RATIO;
        }
    }
    *solver = (cn_solver){.patches = patches, .residual = residual};
    solver->ladder = cn_arena_upload(patches->arena, ladder, bytes);
    free(ladder);
    return cn_device_status(residual->device, error);
}

static cn_grid node_grid(const cn_fit_limits *limits, int count)
{
    return (cn_grid){.x = limits->nodes, .y = count, .grain = GRAIN * limits->nodes};
}

void cn_solver_look(cn_solver *solver)
{
    const cn_patches *patches = solver->patches;
    const cn_fit_limits limits = patches->layout->limits;
    if (patches->count == 0)
        return;
    cn_patches_reserve(patches, &solver->views,
                       (size_t)patches->count * limits.node_stride * sizeof(cn_view));
    cn_launch_fit_view(solver->residual->device, node_grid(&limits, patches->count), patches->discs,
                       patches->nodes, solver->residual->attention, solver->views, limits);
}

static void scan(const cn_solver *solver, cn_batch batch)
{
    cn_device *device = solver->residual->device;
    const cn_patches *patches = solver->patches;
    const cn_fit_limits limits = patches->layout->limits;
    cn_launch_fit_scan_terms(device, node_grid(&limits, batch.count), patches->discs,
                             patches->nodes, patches->shapes, solver->views, patches->spectra,
                             solver->terms, limits, batch.first);
    cn_launch_fit_scan(
        device, (cn_grid){.x = CN_SCAN_DEPTHS, .y = batch.count, .grain = GRAIN * CN_SCAN_DEPTHS},
        patches->discs, solver->terms, solver->ladder, solver->trials, limits, solver->prior,
        batch.first);
    cn_launch_fit_choose_trial(device, (cn_grid){.x = batch.count}, patches->discs, solver->trials,
                               limits, batch.first);
}

static void step(const cn_solver *solver, cn_batch batch)
{
    const cn_patches *patches = solver->patches;
    cn_launch_fit_step(solver->residual->device, (cn_grid){.x = batch.count, .grain = GRAIN},
                       patches->discs, patches->nodes, patches->shapes, solver->views,
                       patches->spectra, patches->layout->limits, solver->prior, batch.first);
}

/* Until the candidate that starts with the narrowest band is done. */
static int probing_steps(const cn_discs *candidates, cn_batch batch)
{
    int most = 0;
    for (int i = batch.first; i < batch.first + batch.count; i++) {
        const cn_disc *disc = &candidates->items[i];
        int steps = 1;
        for (float band = disc->band; band < CN_FULL_BAND * disc->slab_band; steps++)
            band *= CN_BAND_GROWTH;
        if (disc->role == CN_PROBING)
            most = CN_MAX(most, steps);
    }
    return most;
}

cornu_status cn_solver_probe(cn_solver *solver, cn_discs *candidates, cn_error *error)
{
    cn_patches *patches = solver->patches;
    for (cn_disc *disc = candidates->items; disc < candidates->items + candidates->count; disc++)
        disc->band = fminf(0.75f / disc->radius, patches->layout->band);
    CN_TRY(cn_patches_place(patches, candidates, error));
    if (patches->count == 0)
        return CORNU_OK;
    const size_t float4s = (size_t)patches->count * 4 * sizeof(float);
    cn_patches_reserve(patches, &solver->terms, float4s * patches->layout->limits.node_stride);
    cn_patches_reserve(patches, &solver->trials, float4s * CN_SCAN_DEPTHS);
    cn_solver_look(solver);
    cn_patches_shape(patches, 0, patches->count);
    for (cn_batch batch = {0}; cn_patches_next(patches, solver->residual->spectrum, &batch);) {
        cn_patches_measure(patches, batch, 1);
        scan(solver, batch);
        const int steps = probing_steps(candidates, batch);
        for (int done = 0; done < steps; done++) {
            if (done > 0)
                cn_patches_measure(patches, batch, 1);
            cn_patches_shape(patches, batch.first, batch.count);
            step(solver, batch);
        }
    }
    return cn_patches_fetch(patches, candidates, error);
}

void cn_solver_step(const cn_solver *solver, bool judge_outlines)
{
    const cn_patches *patches = solver->patches;
    for (cn_batch batch = {0}; cn_patches_next(patches, solver->residual->spectrum, &batch);) {
        cn_patches_measure(patches, batch, 1);
        step(solver, batch);
        for (int lobes = 2; judge_outlines && lobes <= CN_MAX_LOBES; lobes++) {
            cn_patches_measure(patches, batch, lobes);
            cn_launch_fit_judge_outline(solver->residual->device,
                                        (cn_grid){.x = batch.count, .grain = GRAIN}, patches->discs,
                                        patches->nodes, solver->views, patches->spectra,
                                        patches->layout->limits, batch.first);
        }
    }
}
