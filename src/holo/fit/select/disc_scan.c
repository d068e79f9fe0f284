#include "holo/fit/select/disc_scan.h"

#include "core/arithmetic.h"
#include "holo/fit/select/disc_scan.cl.h"

#include <math.h>
#include <stdlib.h>

/* Discs for each of the CPU's tasks. */
enum { GRAIN = 16 };

static void list_radii(float *radii)
{
    for (int ladder = 0; ladder < CN_LADDERS; ladder++)
        for (int rung = 0; rung < CN_LADDER_RUNGS << ladder; rung++)
            *radii++ = (float)(CN_LADDER_FOOT * pow(CN_LADDER_RATIO, ldexp(rung, -ladder)));
    for (int rung = 0; rung < CN_EVEN_RUNGS; rung++)
        *radii++ = CN_EVEN_RUNG * (float)(rung + 2);
}

cornu_status cn_disc_scan_create(cn_disc_scan *scan, cn_solver *solver, cn_error *error)
{
    const cn_layout *layout = solver->layout;
    const size_t stride = (size_t)layout->limits.sample_stride;
    const size_t bytes = (stride + 1) * CN_LADDER_COLUMNS * sizeof(float);
    float *ladders = malloc(bytes);
    if (!ladders)
        return cn_out_of_memory(error);
    float *radii = ladders + stride * CN_LADDER_COLUMNS;
    list_radii(radii);
    for (size_t k = 0; k < stride; k++) {
        const double frequency = layout->samples.frequency[k];
        for (int column = 0; column < CN_LADDER_COLUMNS; column++)
            ladders[k * CN_LADDER_COLUMNS + column] =
                (float)(radii[column] * j1(2 * CN_PI * radii[column] * frequency) / frequency);
    }
    *scan = (cn_disc_scan){solver, cn_arena_upload(solver->arena, ladders, bytes)};
    free(ladders);
    return cn_device_status(solver->arena->device, error);
}

static void scan_tiles(cn_disc_scan *scan, const cn_resident_list *list, int first, int count,
                       int tiles)
{
    const cn_solver *solver = scan->solver;
    cn_device *device = solver->arena->device;
    const cn_fit_limits limits = solver->layout->limits;
    cn_reserve_list(solver->arena, &scan->results,
                    4 * sizeof(float) * count * tiles * CN_SCAN_DEPTHS);
    cn_launch_fit_scan_discs(
        device,
        (cn_grid){.x = CN_SCAN_DEPTHS, .y = count, .z = tiles, .grain = GRAIN * CN_SCAN_DEPTHS},
        list->particles, solver->materials, solver->residual.samples, solver->views, solver->sites,
        solver->centres, scan->ladders, scan->results, limits, first, tiles);
    cn_launch_fit_choose_disc(device, (cn_grid){.x = count}, list->particles, scan->results, limits,
                              first, tiles);
}

static int most_tiles(const cn_particle *discs, int count)
{
    int tiles = 1;
    for (int i = 0; i < count; i++)
        tiles = CN_MAX(tiles, CN_SCAN_TILES(&discs[i]));
    return tiles;
}

void cn_disc_scan_trials(cn_disc_scan *scan, const cn_resident_list *list,
                         const cn_particles *discs)
{
    scan_tiles(scan, list, 0, list->count, most_tiles(discs->items, discs->count));
    scan_tiles(scan, list, 0, list->count, 1);
}

/* A scan along the whole axis needs an edge to go by, and trades some of that for reach. Where
 * distance narrows the band, a candidate starts at half of it, so that it gets three steps. */
static float first_band(const cn_layout *layout, const cn_particle *disc)
{
    const float full = cn_layout_full_band(layout, disc);
    if (disc->scanning == CN_SCAN_AXIS)
        return fminf(0.2f, full);
    return fminf(CN_FIRST_BAND / disc->radius, full < 0.7f * layout->band ? full / 2 : full);
}

/* The passes until the narrowest band in the batch has grown to this share of its full one. */
static int passes_until(const cn_particles *candidates, cn_batch batch, float share)
{
    float least = share;
    for (int i = batch.first; i < batch.first + batch.count; i++)
        least = CN_MIN(candidates->items[i].band / candidates->items[i].full_band, least);
    return 1 + (int)ceilf(log2f(share / least));
}

static void probe_batch(cn_disc_scan *scan, const cn_particles *candidates,
                        const cn_resident_list *list, cn_batch batch)
{
    cn_solver *solver = scan->solver;
    const int scans = passes_until(candidates, batch, CN_LAST_SCAN);
    const int steps = passes_until(candidates, batch, CN_FULL_BAND);
    const int tiles = most_tiles(candidates->items + batch.first, batch.count);
    for (int pass = 0; pass < steps; pass++) {
        cn_solver_measure_candidates(solver, batch);
        if (pass < scans)
            scan_tiles(scan, list, batch.first, batch.count, pass == 0 ? tiles : 1);
        /* A scan may move a large candidate far, and rivals must be weighed alike. */
        if (pass < scans && solver->layout->level_count > 1)
            cn_solver_look(solver, batch.first, batch.count);
        cn_model_shape(&solver->model, list, batch.first, batch.count);
        cn_solver_step(solver, list, batch.first, batch.count);
    }
}

cornu_status cn_disc_scan_probe(cn_disc_scan *scan, cn_particles *candidates,
                                cn_resident_list *list, cn_error *error)
{
    cn_solver *solver = scan->solver;
    for (cn_particle *disc = candidates->items; disc < candidates->items + candidates->count;
         disc++)
        disc->band = first_band(solver->layout, disc);
    CN_TRY(cn_solver_place(solver, candidates, list, error));
    for (cn_batch batch = {0};
         cn_patches_next(&solver->patches, solver->residual.spectrum, &batch);)
        probe_batch(scan, candidates, list, batch);
    return cn_resident_list_fetch(list, solver->arena->device, candidates, error);
}
