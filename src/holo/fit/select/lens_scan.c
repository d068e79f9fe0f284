#include "holo/fit/select/lens_scan.h"

#include "core/arithmetic.h"
#include "holo/fit/select/lens_scan.cl.h"

#include <math.h>
#include <stdlib.h>

enum {
    RADII = 56,
    DELAYS = 96,
    SPHERES = RADII * DELAYS,
    MOST_DEPTHS = 128,
    REACH = 2 * CN_LENS_RINGS,
    CENTRINGS = 8
};

/* The delay is that of the ray through the centre, in radians. */
static const float LEAST_RADIUS = 3, DELAY_STEP = 0.6f;

/* Times the wavelength. It turns the frequency 0.3 by a radian. */
static const float DEPTH_STEP = 3.5f;

/* Rows `top` to `bottom` of the residual. */
typedef struct strip {
    const float *values;
    int width, top, bottom;
} strip;

/* A step towards the centroid of the squared residual, under a bell that ends at the last ring. */
static void centre_rings(strip left, cn_rings *rings)
{
    double sum = 1e-30, sum_x = 0, sum_y = 0;
    for (int y = left.top; y < left.bottom; y++) {
        for (int x = CN_MAX((int)rings->x - CN_LENS_RINGS, 0);
             x < CN_MIN((int)rings->x + CN_LENS_RINGS + 1, left.width); x++) {
            const float dx = (float)x - rings->x, dy = (float)y - rings->y;
            const float bell = fmaxf(1 - (dx * dx + dy * dy) / (CN_LENS_RINGS * CN_LENS_RINGS), 0);
            const float value = left.values[(size_t)(y - left.top) * left.width + x];
            const float weight = bell * value * value;
            sum += weight * weight;
            sum_x += weight * weight * dx;
            sum_y += weight * weight * dy;
        }
    }
    rings->x += (float)(sum_x / sum);
    rings->y += (float)(sum_y / sum);
}

static void sum_rings(const cn_fit_limits *limits, strip left, cn_rings *rings)
{
    float sums[CN_LENS_RINGS] = {0}, counts[CN_LENS_RINGS] = {0};
    for (int y = left.top; y < left.bottom; y++) {
        for (int x = CN_MAX((int)rings->x - CN_LENS_RINGS, 0);
             x < CN_MIN((int)rings->x + CN_LENS_RINGS + 1, left.width); x++) {
            const long ring = lroundf(hypotf((float)x - rings->x, (float)y - rings->y));
            if (ring < CN_LENS_RINGS) {
                sums[ring] += left.values[(size_t)(y - left.top) * left.width + x];
                counts[ring]++;
            }
        }
    }
    for (int ring = 0; ring < CN_LENS_RINGS; ring++) {
        const float mean = sums[ring] / fmaxf(counts[ring], 1);
        rings->profile[0][ring] = sqrtf(fmaxf(1 + mean, 0));
        rings->profile[1][ring] = (float)ring < 0.8f * limits->max_patch ? counts[ring] : 0;
        rings->variance += (double)counts[ring] * mean * mean / limits->width / limits->height;
    }
}

cornu_status cn_measure_rings(const cn_solver *solver, float x, float y, bool centres,
                              cn_rings *rings, cn_error *error)
{
    const cn_fit_limits *limits = &solver->layout->limits;
    const size_t row_bytes = (size_t)limits->width * sizeof(float);
    const int top = CN_CLAMP((int)y - REACH, 0, limits->height - 1),
              bottom = CN_CLAMP((int)y + REACH, top + 1, limits->height);
    float *values = malloc((size_t)(bottom - top) * row_bytes);
    if (!values)
        return cn_out_of_memory(error);
    const cornu_status status =
        cn_buffer_read(solver->arena->device, solver->residual.difference, top * row_bytes, values,
                       (bottom - top) * row_bytes, error);
    const strip left = {values, limits->width, top, bottom};
    *rings = (cn_rings){x, y};
    for (int step = 0; step < CENTRINGS && centres && status == CORNU_OK; step++)
        centre_rings(left, rings);
    if (status == CORNU_OK)
        sum_rings(limits, left, rings);
    free(values);
    return status;
}

static float depth_at(const cn_layout *layout, int depth)
{
    return layout->search_low + (float)depth * DEPTH_STEP / layout->limits.wavelength;
}

static cn_particle sphere_at(const cn_layout *layout, int entry)
{
    const cn_fit_limits *limits = &layout->limits;
    const int rung = entry / DELAYS, delay = entry % DELAYS + 1;
    const float radius =
        LEAST_RADIUS * powf(limits->max_radius / LEAST_RADIUS, (float)rung / (RADII - 1));
    const float index =
        1 + (float)delay * DELAY_STEP * limits->wavelength / (4 * (float)CN_PI * radius);
    return (cn_particle){
        .radius = fminf(radius, limits->max_radius),
        .index = CN_CLAMP(index, (float)layout->setup.index_low, (float)layout->setup.index_high),
        .model = CN_SPHERE,
        .role = CN_MODELLED,
        .noise = 1,
        .gain = CN_FULL_GAIN};
}

static void send(cn_lens_scan *scan, cn_buffer **buffer, const void *data, size_t bytes)
{
    cn_reserve_list(scan->solver->arena, buffer, bytes);
    cn_buffer_write(scan->solver->arena->device, *buffer, 0, data, bytes);
}

/* It depends on nothing but the layout, so it is made once. */
static void fill_table(cn_lens_scan *scan)
{
    const cn_layout *layout = scan->solver->layout;
    const int stride = layout->limits.sample_stride;
    float spheres[SPHERES][2], sines[CN_MAX_SAMPLES], largest = 0;
    for (int entry = 0; entry < SPHERES; entry++) {
        const cn_particle sphere = sphere_at(layout, entry);
        spheres[entry][0] = 2 * (float)CN_PI * sphere.radius / layout->limits.wavelength;
        spheres[entry][1] = sphere.index;
        largest = fmaxf(largest, spheres[entry][0]);
    }
    for (int k = 0; k < stride; k++)
        sines[k] = layout->limits.wavelength * layout->samples.frequency[k];
    send(scan, &scan->spheres, spheres, sizeof spheres);
    send(scan, &scan->sines, sines, stride * sizeof *sines);
    cn_reserve_list(scan->solver->arena, &scan->table, 2 * sizeof(float) * stride * SPHERES);
    cn_model_tabulate(&scan->solver->model, scan->spheres, SPHERES, largest, scan->sines, stride,
                      scan->table);
}

/* The series is periodic, so light that lands beyond the largest patch is left out. */
static void send_waves(cn_lens_scan *scan, float strength, int depths, float (*waves)[2])
{
    const cn_layout *layout = scan->solver->layout;
    const cn_radial_samples *samples = &scan->solver->residual.host_samples;
    const int stride = layout->limits.sample_stride;
    for (int depth = 0; depth < depths; depth++) {
        const float z = depth_at(layout, depth);
        for (int k = 0; k < stride; k++) {
            const float held =
                CN_CLAMP(4 - 3 * z * samples->slope[k] / layout->limits.max_patch, 0, 1);
            const float size =
                strength * held * samples->area[k] * samples->response[k] * samples->aperture[k];
            waves[depth * stride + k][0] = size * cosf(2 * (float)CN_PI * z * samples->axial[k]);
            waves[depth * stride + k][1] = size * sinf(2 * (float)CN_PI * z * samples->axial[k]);
        }
    }
    send(scan, &scan->waves, waves, sizeof *waves * depths * stride);
}

/* Each takes its neighbours in size and delay out of the running. */
static void choose_lenses(const cn_layout *layout, float *costs, int depths, cn_particle *lenses)
{
    for (int number = 0; number < CN_MOST_LENSES; number++) {
        int best = 0;
        for (int i = 1; i < depths * SPHERES; i++)
            best = costs[i] < costs[best] ? i : best;
        const int entry = best % SPHERES;
        lenses[number] = sphere_at(layout, entry);
        lenses[number].z = depth_at(layout, best / SPHERES);
        for (int other = 0; other < SPHERES; other++)
            if (abs(other / DELAYS - entry / DELAYS) <= 1 &&
                abs(other % DELAYS - entry % DELAYS) <= 2)
                for (int depth = 0; depth < depths; depth++)
                    costs[depth * SPHERES + other] = INFINITY;
    }
}

cornu_status cn_lens_scan_run(cn_lens_scan *scan, const cn_rings *rings, float strength,
                              cn_particle *lenses, cn_error *error)
{
    const cn_solver *solver = scan->solver;
    const cn_layout *layout = solver->layout;
    cn_device *device = solver->arena->device;
    const float span =
        (layout->search_high - layout->search_low) * layout->limits.wavelength / DEPTH_STEP;
    const int depths = (int)fminf(span + 1, MOST_DEPTHS);
    const size_t bytes = sizeof(float) * depths * SPHERES;
    float *costs = malloc(bytes);
    if (!costs)
        return cn_out_of_memory(error);
    if (!scan->table)
        fill_table(scan);
    send_waves(scan, strength, depths, (float(*)[2])costs);
    send(scan, &scan->rings, rings->profile, sizeof rings->profile);
    cn_reserve_list(solver->arena, &scan->costs, bytes);
    cn_launch_fit_scan_lenses(
        device, (cn_grid){.x = SPHERES / cn_kernel_lanes(device), .y = depths, .grain = 64},
        scan->table, scan->waves, scan->rings, solver->patches.by_ring, scan->costs, layout->limits,
        SPHERES);
    const cornu_status status = cn_buffer_read(device, scan->costs, 0, costs, bytes, error);
    if (status == CORNU_OK)
        choose_lenses(layout, costs, depths, lenses);
    free(costs);
    for (cn_particle *lens = lenses; lens < lenses + CN_MOST_LENSES; lens++) {
        lens->x = rings->x;
        lens->y = rings->y;
        lens->strength = strength;
    }
    return status;
}
