#include "holo/fit/select/sphere_scan.h"

#include "core/arithmetic.h"
#include "device/simd.h"
#include "holo/fit/select/sphere_scan.cl.h"

#include <math.h>
#include <stdlib.h>

/* Rungs of the fine ladder are this share of the size parameter apart, which costs a thousandth of
 * the signal at worst, but no more than the second: a third of the period of a sphere's ripple. */
static const float RUNG_SHARE = 0.006f, WIDEST_RUNG = 0.25f;

enum { MOST_COLUMNS = 512 };

/* Of the table, and of the results: what the CPU's caches hold, and what keeps a GPU busy. */
static const size_t CPU_BYTES = 4 << 20, GPU_BYTES = 128 << 20;

/* Rung 0 is where the two steps meet. */
static float size_at(int rung, cn_ladder_step step)
{
    const float fine = (float)(rung * (int)step), meeting = WIDEST_RUNG / RUNG_SHARE;
    return fine < 0 ? meeting * expf(RUNG_SHARE * fine) : meeting + WIDEST_RUNG * fine;
}

static int rung_of(float size, cn_ladder_step step)
{
    const float meeting = WIDEST_RUNG / RUNG_SHARE;
    const float fine =
        size < meeting ? logf(size / meeting) / RUNG_SHARE : (size - meeting) / WIDEST_RUNG;
    return (int)lroundf(fine / (float)step);
}

int cn_sphere_rungs(float low, float high, cn_ladder_step step)
{
    return rung_of(high, step) - rung_of(low, step) + 1;
}

/* How far a sphere's light is from an opaque disc's: it is a lens if it is small or faint, and the
 * disc that stands for it is then its focus. */
static float unlikeness(const cn_particle *particle, float size)
{
    const float clearness = hypotf(particle->forward[0] - 1, particle->forward[1]);
    const float misfit = sqrtf(particle->misfit);
    return particle->model == CN_SPHERE ? 0.02f + 4 / size + 2 * misfit
                                        : 0.02f + 8 / size + 2 * misfit + clearness * clearness;
}

bool cn_sphere_sizes(const cn_layout *layout, const cn_particle *particle, float *low, float *high)
{
    const float size = CN_SIZE_PARAMETER(particle, layout->limits),
                reach = unlikeness(particle, size);
    *low = fmaxf(size / (1 + fminf(reach, 0.8f)), CN_LEAST_SIZE_PARAMETER);
    *high = size * fminf(1 + fminf(reach, size < 15 ? 7 : 2),
                         layout->limits.max_radius / particle->radius);
    return *low < *high && *high < CN_MAX_SIZE_PARAMETER;
}

/* Each depth turns the light's phase by a radian or so where most of it is. */
static float depth_step(const cn_layout *layout, const cn_particle *particle)
{
    const float band = fminf(particle->full_band, 1.5f / particle->radius);
    return 0.5f / (layout->limits.wavelength * band * band);
}

static cn_sphere_window window_of(const cn_layout *layout, const cn_particle *site,
                                  cn_ladder_step step)
{
    float low, high;
    if (!cn_sphere_sizes(layout, site, &low, &high))
        return (cn_sphere_window){.site = site->site, .noise = 1};
    return (cn_sphere_window){site->site,
                              rung_of(low, step),
                              cn_sphere_rungs(low, high, step),
                              depth_step(layout, site),
                              CN_MAGNIFICATION(site, layout->limits),
                              CN_WEIGHING_NOISE(site)};
}

static void send(cn_sphere_scan *scan, cn_buffer **buffer, const void *data, size_t bytes)
{
    cn_reserve_list(scan->solver->arena, buffer, bytes);
    cn_buffer_write(scan->solver->arena->device, *buffer, 0, data, bytes);
}

static void send_pupil_change(cn_sphere_scan *scan, const float *change)
{
    const cn_layout *layout = scan->solver->layout;
    float factors[CN_MAX_SAMPLES][2];
    for (int k = 0; k < layout->limits.samples; k++) {
        const float square = powf(layout->samples.frequency[k] / layout->limits.rim, 2);
        const float size =
            expf(CN_CLAMP(square * (change[CN_MTF_2] + square * change[CN_MTF_4]), -10, 3));
        const float angle = 2 * (float)CN_PI * change[CN_SPHERICAL] * square * square;
        factors[k][0] = size * cosf(angle);
        factors[k][1] = size * sinf(angle);
    }
    send(scan, &scan->pupil, factors, layout->limits.samples * sizeof *factors);
}

/* The rungs and angles that the windows need, and the most rungs in any one. */
static cn_sphere_table plan_table(cn_sphere_scan *scan, const cn_sphere_window *windows, int count,
                                  int *room)
{
    const cn_fit_limits *limits = &scan->solver->layout->limits;
    int first = INT32_MAX, end = INT32_MIN;
    float magnification = 1;
    *room = 0;
    for (const cn_sphere_window *window = windows; window < windows + count; window++) {
        if (window->rungs == 0)
            continue;
        first = CN_MIN(first, window->first_rung);
        end = CN_MAX(end, window->first_rung + CN_ROUND_UP(window->rungs, CN_MAX_LANES));
        *room = CN_MAX(*room, CN_ROUND_UP(window->rungs, CN_MAX_LANES));
        magnification = fmaxf(magnification, window->magnification);
    }
    const float wanted = magnification * (float)limits->samples;
    const cn_sphere_table table = {first, *room ? end - first : 0, 1,
                                   CN_ROUND_UP(CN_MIN((int)wanted, MOST_COLUMNS), CN_MAX_LANES),
                                   fminf(MOST_COLUMNS / wanted, 1)};
    float sines[MOST_COLUMNS];
    for (int column = 0; column < table.columns; column++)
        sines[column] = limits->wavelength * ((float)column + 0.75f) /
                        (2 * limits->max_patch * table.columns_per_sample);
    send(scan, &scan->sines, sines, table.columns * sizeof *sines);
    return table;
}

static cornu_status fill_table(cn_sphere_scan *scan, cn_sphere_table table, const float *indices,
                               cn_ladder_step step, cn_error *error)
{
    const int count = table.rungs * table.indices;
    float(*rungs)[2] = malloc(count * sizeof *rungs);
    if (!rungs)
        return cn_out_of_memory(error);
    for (int i = 0; i < count; i++) {
        rungs[i][0] =
            i < table.rungs ? size_at(table.first_rung + i, step) : rungs[i - table.rungs][0];
        rungs[i][1] = indices[i / table.rungs];
    }
    send(scan, &scan->rungs, rungs, count * sizeof *rungs);
    free(rungs);
    cn_reserve_list(scan->solver->arena, &scan->table, 2 * sizeof(float) * table.columns * count);
    cn_model_tabulate(&scan->solver->model, scan->rungs, count,
                      size_at(table.first_rung + table.rungs, step), scan->sines, table.columns,
                      scan->table);
    return CORNU_OK;
}

/* Leaves the table's matches on the device. */
static void match_table(cn_sphere_scan *scan, const cn_sphere_query *query, cn_sphere_table table,
                        int room)
{
    const cn_solver *solver = scan->solver;
    cn_device *device = solver->arena->device;
    const cn_fit_limits limits = solver->layout->limits;
    const int count = query->sites->count, across = room / cn_kernel_lanes(device);
    const size_t pairs = (size_t)count * table.indices;
    cn_reserve_list(solver->arena, &scan->results, 3 * sizeof(float) * room * pairs);
    cn_reserve_list(solver->arena, &scan->matches, pairs * sizeof(cn_sphere_match));
    cn_launch_fit_scan_spheres(device, (cn_grid){across, count, table.indices, .grain = 4 * across},
                               solver->patches.list->particles, scan->windows,
                               solver->residual.samples, solver->views, solver->sites,
                               scan->focused, scan->table, scan->pupil, scan->results, table,
                               limits, room, query->strength, query->strength_spread);
    cn_launch_fit_choose_sphere(device, (cn_grid){.x = table.indices, .y = count, .grain = 256},
                                scan->windows, solver->centres, scan->rungs, scan->results,
                                scan->matches, table, limits, room);
}

static cornu_status scan_windows(cn_sphere_scan *scan, const cn_sphere_query *query,
                                 const cn_sphere_window *windows, cn_sphere_match *part,
                                 cn_sphere_match *matches, cn_error *error)
{
    const cn_solver *solver = scan->solver;
    cn_device *device = solver->arena->device;
    const cn_fit_limits limits = solver->layout->limits;
    const int count = query->sites->count;
    int room;
    cn_sphere_table table = plan_table(scan, windows, count, &room);
    if (room == 0)
        return CORNU_OK;
    send_pupil_change(scan, query->pupil_change);
    send(scan, &scan->windows, windows, count * sizeof *windows);
    cn_reserve_list(solver->arena, &scan->focused,
                    2 * sizeof(float) * count * limits.sample_stride * CN_SPHERE_DEPTHS);
    cn_launch_fit_focus_sites(device, (cn_grid){limits.sample_stride, CN_SPHERE_DEPTHS, count},
                              scan->windows, solver->residual.samples, solver->sites, scan->focused,
                              limits);

    const size_t each =
        sizeof(float) * CN_MAX(2 * (size_t)table.columns * table.rungs, 3 * (size_t)room * count);
    const size_t most =
        CN_MIN(device->info.is_gpu ? GPU_BYTES : CPU_BYTES, cn_device_memory_left(device) / 8);
    const int at_once = (int)CN_CLAMP(most / each, 1, (size_t)query->index_count);
    for (int first = 0; first < query->index_count; first += at_once) {
        table.indices = CN_MIN(at_once, query->index_count - first);
        CN_TRY(fill_table(scan, table, query->indices + first, query->step, error));
        match_table(scan, query, table, room);
        CN_TRY(cn_buffer_read(device, scan->matches, 0, part, sizeof *part * count * table.indices,
                              error));
        for (int site = 0; site < count; site++)
            for (int i = 0; i < table.indices; i++)
                matches[(size_t)site * query->index_count + first + i] =
                    part[(size_t)site * table.indices + i];
    }
    return CORNU_OK;
}

cornu_status cn_sphere_scan_run(cn_sphere_scan *scan, const cn_sphere_query *query,
                                cn_sphere_match *matches, cn_error *error)
{
    const size_t count = (size_t)query->sites->count;
    cn_sphere_window *windows = malloc(count * sizeof *windows);
    cn_sphere_match *part = malloc(count * query->index_count * sizeof *part);
    cornu_status status = windows && part ? CORNU_OK : cn_out_of_memory(error);
    if (windows && part) {
        for (size_t i = 0; i < count * query->index_count; i++)
            matches[i] = (cn_sphere_match){0};
        for (size_t i = 0; i < count; i++)
            windows[i] = window_of(scan->solver->layout, &query->sites->items[i], query->step);
        status = scan_windows(scan, query, windows, part, matches, error);
    }
    free(windows);
    free(part);
    return status;
}
