#include "holo/fit/solver.h"

#include "core/arithmetic.h"
#include "holo/fit/scan.cl.h"
#include "holo/fit/step.cl.h"

#include <math.h>
#include <stdlib.h>

/* Discs for each of the CPU's tasks. */
enum { GRAIN = 16 };

/* Sums over discs are split this many ways, on any device. */
enum { PARTS = 32 };

/* A wide scan needs a sharp edge to go by; one along the whole axis trades some of that for reach.
 */
static float first_band(const cn_disc *disc)
{
    return disc->scanning == CN_SCAN_WIDE   ? 0.33f
           : disc->scanning == CN_SCAN_AXIS ? 0.2f
                                            : CN_FIRST_BAND / disc->radius;
}

/* Where distance narrows the band, a candidate starts at half of it, so that it gets three steps.
 */
static float widest_first_band(const cn_layout *layout, const cn_disc *disc)
{
    const float band = layout->slabs[cn_layout_slab_at(layout, disc->z)].band;
    return disc->scanning == CN_SCAN_NEAR && band < 0.7f * layout->band ? band / 2 : band;
}

static void list_radii(float *radii)
{
    for (int ladder = 0; ladder < CN_LADDERS; ladder++)
        for (int rung = 0; rung < CN_LADDER_RUNGS << ladder; rung++)
            *radii++ = (float)(CN_LADDER_FOOT * pow(CN_LADDER_RATIO, ldexp(rung, -ladder)));
    for (int rung = 0; rung < CN_EVEN_RUNGS; rung++)
        *radii++ = CN_EVEN_RUNG * (float)(rung + 2);
}

cornu_status cn_solver_create(cn_solver *solver, cn_patches *patches, const cn_residual *residual,
                              cn_error *error)
{
    const cn_layout *layout = patches->layout;
    const size_t bytes =
        (size_t)(layout->limits.node_stride + 1) * CN_LADDER_COLUMNS * sizeof(float);
    float *ladders = malloc(bytes);
    if (!ladders)
        return cn_out_of_memory(error);
    float *radii = ladders + (size_t)layout->limits.node_stride * CN_LADDER_COLUMNS;
    list_radii(radii);
    for (int k = 0; k < layout->limits.node_stride; k++) {
        const double frequency = layout->nodes[k].frequency;
        for (int column = 0; column < CN_LADDER_COLUMNS; column++)
            ladders[k * CN_LADDER_COLUMNS + column] =
                (float)(radii[column] * j1(2 * CN_PI * radii[column] * frequency) / frequency);
    }
    *solver = (cn_solver){.patches = patches, .residual = residual};
    solver->ladders = cn_arena_upload(patches->arena, ladders, bytes);
    solver->evidence =
        cn_arena_buffer(patches->arena, sizeof(cn_lens_evidence) * PARTS * CN_MAX_NODES);
    free(ladders);
    return cn_device_status(residual->device, error);
}

static cn_grid node_grid(const cn_fit_limits *limits, int count)
{
    return (cn_grid){.x = limits->node_stride, .y = count, .grain = GRAIN * limits->node_stride};
}

static void look(const cn_solver *solver, int first, int count)
{
    const cn_patches *patches = solver->patches;
    const cn_fit_limits limits = patches->layout->limits;
    cn_launch_fit_view(solver->residual->device, node_grid(&limits, count), patches->discs,
                       patches->nodes, solver->residual->attention, solver->views, limits, first);
}

void cn_solver_look(cn_solver *solver)
{
    const cn_patches *patches = solver->patches;
    const cn_fit_limits limits = patches->layout->limits;
    if (patches->count == 0)
        return;
    cn_patches_reserve(patches, &solver->views,
                       (size_t)patches->count * limits.node_stride * sizeof(cn_view));
    look(solver, 0, patches->count);
}

static void scan(const cn_solver *solver, cn_batch batch, int tiles)
{
    cn_device *device = solver->residual->device;
    const cn_patches *patches = solver->patches;
    const cn_fit_limits limits = patches->layout->limits;
    cn_launch_fit_scan_terms(device, node_grid(&limits, batch.count), patches->discs,
                             patches->nodes, patches->shapes, solver->views, patches->spectra,
                             solver->terms, limits, batch.first);
    cn_launch_fit_scan(
        device,
        (cn_grid){
            .x = CN_SCAN_DEPTHS, .y = batch.count, .z = tiles, .grain = GRAIN * CN_SCAN_DEPTHS},
        patches->discs, solver->terms, solver->ladders, solver->trials, limits, solver->prior,
        batch.first);
    cn_launch_fit_choose_trial(device, (cn_grid){.x = batch.count}, patches->discs, solver->trials,
                               solver->terms, patches->shapes, limits, batch.first);
}

static void step(const cn_solver *solver, cn_batch batch)
{
    const cn_patches *patches = solver->patches;
    cn_device *device = solver->residual->device;
    if (device->info.kind != CN_CPU)
        cn_launch_fit_step_in_groups(
            device, (cn_grid){.x = batch.count, .group_size = CN_STEP_GROUP}, patches->discs,
            patches->nodes, patches->shapes, solver->views, patches->spectra,
            patches->layout->limits, solver->prior, batch.first);
    else
        cn_launch_fit_step(device, (cn_grid){.x = batch.count, .grain = GRAIN}, patches->discs,
                           patches->nodes, patches->shapes, solver->views, patches->spectra,
                           patches->layout->limits, solver->prior, batch.first);
}

/* The passes until the narrowest band in the batch has grown to this share of its slab's. */
static int passes_until(const cn_discs *candidates, cn_batch batch, float share)
{
    float least = share;
    for (int i = batch.first; i < batch.first + batch.count; i++)
        least = CN_MIN(candidates->items[i].band / candidates->items[i].slab_band, least);
    return 1 + (int)ceilf(log2f(share / least));
}

static void probe_batch(const cn_solver *solver, const cn_discs *candidates, cn_batch batch)
{
    const int scans = passes_until(candidates, batch, CN_LAST_SCAN);
    const int steps = passes_until(candidates, batch, CN_FULL_BAND);
    int tiles = 1;
    for (int i = batch.first; i < batch.first + batch.count; i++)
        tiles = CN_MAX(tiles, CN_SCAN_TILES(&candidates->items[i]));
    for (int pass = 0; pass < steps; pass++) {
        cn_patches_measure(solver->patches, batch, 1);
        if (pass < scans)
            scan(solver, batch, pass == 0 ? tiles : 1);
        /* The first scan may move a large candidate far, and rivals must be weighed alike. */
        if (pass == 0 && solver->patches->layout->level_count > 1)
            look(solver, batch.first, batch.count);
        cn_patches_shape(solver->patches, batch.first, batch.count);
        step(solver, batch);
    }
}

cornu_status cn_solver_probe(cn_solver *solver, cn_discs *candidates, cn_error *error)
{
    cn_patches *patches = solver->patches;
    for (cn_disc *disc = candidates->items; disc < candidates->items + candidates->count; disc++)
        disc->band = fminf(first_band(disc), widest_first_band(patches->layout, disc));
    CN_TRY(cn_patches_place(patches, candidates, error));
    if (patches->count == 0)
        return CORNU_OK;
    const size_t float4 = 4 * sizeof(float);
    const cn_disc *last = &candidates->items[candidates->count - 1];
    cn_patches_reserve(patches, &solver->terms,
                       float4 * patches->count * patches->layout->limits.node_stride);
    cn_patches_reserve(patches, &solver->trials,
                       float4 * (size_t)(last->offset + CN_SCAN_TILES(last) * CN_SCAN_DEPTHS));
    cn_solver_look(solver);
    cn_patches_shape(patches, 0, patches->count);
    for (cn_batch batch = {0}; cn_patches_next(patches, solver->residual->spectrum, &batch);)
        probe_batch(solver, candidates, batch);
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

cornu_status cn_solver_lens_evidence(const cn_solver *solver, cn_lens_evidence *evidence,
                                     cn_error *error)
{
    cn_device *device = solver->residual->device;
    const cn_patches *patches = solver->patches;
    const cn_fit_limits limits = patches->layout->limits;
    cn_lens_evidence parts[PARTS * CN_MAX_NODES];
    cn_launch_fit_lens_evidence(device,
                                (cn_grid){.x = limits.nodes, .y = PARTS, .grain = limits.nodes},
                                patches->discs, patches->nodes, patches->shapes, solver->views,
                                patches->spectra, solver->evidence, limits, patches->count, PARTS);
    CN_TRY(cn_buffer_read(device, solver->evidence, 0, parts, sizeof *parts * PARTS * limits.nodes,
                          error));
    for (int k = 0; k < limits.nodes; k++) {
        evidence[k] = (cn_lens_evidence){0};
        for (int part = 0; part < PARTS; part++) {
            evidence[k].match += parts[part * limits.nodes + k].match;
            evidence[k].energy += parts[part * limits.nodes + k].energy;
        }
    }
    return CORNU_OK;
}
