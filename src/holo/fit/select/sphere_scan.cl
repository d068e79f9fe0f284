/* The search of a table of spheres, and of depths, for the one that best explains a site. */
#include "holo/fit/lanes.clh"
#include "holo/fit/select/ladders.h"
#include "holo/fit/solve/sites.clh"

enum { DEPTHS = CN_SPHERE_DEPTHS, DEPTHS_AT_ONCE = 12, NEWTON_STEPS = 3 };

FUNCTION float depth_offset(int depth, float step)
{
    return (float)(depth - DEPTHS / 2) * step;
}

/* The round part of each window's site, at sample item.x and focused on trial depth item.y. */
ITEM_KERNEL void fit_focus_sites(item_id item, GLOBAL const cn_sphere_window *windows,
                                 GLOBAL const cn_radial_samples *samples, GLOBAL const float *sites,
                                 GLOBAL float2 *focused, cn_fit_limits limits)
{
    const size_t stride = limits.sample_stride;
    GLOBAL const float *data =
        sites + (windows[item.z].site * SITE_ROWS + SITE_ROUND) * stride + item.x;
    const float2 wave =
        turn(-depth_offset(item.y, windows[item.z].depth_step) * samples->axial[item.x]);
    focused[(item.z * stride + item.x) * DEPTHS + item.y] =
        complex_multiply(make_float2(data[0], data[stride]), wave);
}

/* Where some spheres' spectra lie in the table. */
typedef struct spectra {
    GLOBAL const float *first;
    size_t stride;
    float columns_per_sample, scale;
    int last_column;
    GLOBAL const float2 *pupil; /* its change, at each sample */
} spectra;

FUNCTION waves spectra_at(spectra table, int k)
{
    const float place = fmaxf(((float)k + 0.75f) * table.columns_per_sample - 0.75f, 0.0f);
    const int column = min((int)place, table.last_column - 1);
    const float share = fminf(place - (float)column, 1.0f) * table.scale;
    GLOBAL const float *below = table.first + 2 * column * table.stride;
    const waves light =
        plus(scaled(load_waves(below, table.stride), splat(table.scale - share)),
             scaled(load_waves(below + 2 * table.stride, table.stride), splat(share)));
    return times(light, make_waves(splat(table.pupil[k].x), splat(table.pupil[k].y)));
}

FUNCTION lanes best_depth(spectra table, GLOBAL const float2 *focused, int count, float step)
{
    lanes best = splat(-1e30f), offset = splat(0.0f);
    for (int first = 0; first < DEPTHS; first += DEPTHS_AT_ONCE) {
        lanes matches[DEPTHS_AT_ONCE];
        UNROLL
        for (int i = 0; i < DEPTHS_AT_ONCE; i++)
            matches[i] = splat(0.0f);
        for (int k = 0; k < count; k++) {
            const waves light = spectra_at(table, k);
            GLOBAL const float2 *data = focused + k * DEPTHS + first;
            UNROLL
            for (int i = 0; i < DEPTHS_AT_ONCE; i++)
                matches[i] += light.re * data[i].x + light.im * data[i].y;
        }
        UNROLL
        for (int i = 0; i < DEPTHS_AT_ONCE; i++) {
            offset = chosen(matches[i] > best, splat(depth_offset(first + i, step)), offset);
            best = chosen(matches[i] > best, matches[i], best);
        }
    }
    return offset;
}

/* For LANES rungs of window item.y and index item.z: three rows of `room`, which hold the saving
 * less the price of the strength, the change of depth, and the strength. The prior on the strength
 * has this mean and spread. */
ITEM_KERNEL void
fit_scan_spheres(item_id item, GLOBAL const cn_particle *particles,
                 GLOBAL const cn_sphere_window *windows, GLOBAL const cn_radial_samples *samples,
                 GLOBAL const float *views, GLOBAL const float *sites, GLOBAL const float2 *focused,
                 GLOBAL const float *spheres, GLOBAL const float2 *pupil, GLOBAL float *results,
                 cn_sphere_table shape, cn_fit_limits limits, int room, float usual, float spread)
{
    const cn_sphere_window window = windows[item.y];
    const int rung = item.x * LANES;
    if (rung >= window.rungs)
        return;
    const size_t stride = limits.sample_stride;
    const spectra table = {spheres + item.z * shape.rungs + window.first_rung - shape.first_rung +
                               rung,
                           (size_t)shape.rungs * shape.indices,
                           shape.columns_per_sample * window.magnification,
                           window.magnification * window.magnification,
                           shape.columns - 1,
                           pupil};
    GLOBAL const float *site = sites + window.site * stride * SITE_ROWS;
    GLOBAL const float *view = views + window.site * stride * VIEW_ROWS;
    const int count = weighted_samples(particles + window.site, limits);
    const float prior = window.noise / (usual * usual * spread * spread);

    lanes offset = best_depth(table, focused + item.y * stride * DEPTHS, count, window.depth_step);
    lanes saving, strength;
    for (int step = 0; step < NEWTON_STEPS; step++) {
        lanes match = splat(0.0f), energy = match, pull = match, stiffness = match;
        for (int k = 0; k < count; k++) {
            const float along = TWO_PI * samples->axial[k],
                        weight = site[SITE_WEIGHT * stride + k] * view[k];
            const waves light = times(spectra_at(table, k), turned(offset * samples->axial[k]));
            const waves data = make_waves(splat(site[k]), splat(site[stride + k]));
            const waves twin = make_waves(splat(site[SITE_TWIN * stride + k]),
                                          splat(site[(SITE_TWIN + 1) * stride + k]));
            const lanes power = weight * overlap(light, light);
            match += overlap(light, data);
            energy += power + weight * overlap(times(light, light), twin);
            pull += along * (light.re * data.im - light.im * data.re);
            stiffness += along * along * power;
        }
        strength = clamped_lanes((match + prior * usual) / (energy + prior), 0.1f, CN_MAX_STRENGTH);
        saving = strength * (2 * match - strength * energy) -
                 prior * (strength - usual) * (strength - usual);
        offset += clamped_lanes(pull / (strength * stiffness + 1e-20f), -window.depth_step,
                                window.depth_step);
    }
    GLOBAL float *result = results + ((size_t)item.y * shape.indices + item.z) * 3 * room + rung;
    store_lanes(result, saving);
    store_lanes(result + room, offset);
    store_lanes(result + 2 * room, strength);
}

/* The best rung for index item.x at window item.y. `rungs` holds size parameters and indices. */
ITEM_KERNEL void fit_choose_sphere(item_id item, GLOBAL const cn_sphere_window *windows,
                                   GLOBAL const float4 *centres, GLOBAL const float2 *rungs,
                                   GLOBAL const float *results, GLOBAL cn_sphere_match *matches,
                                   cn_sphere_table shape, cn_fit_limits limits, int room)
{
    const cn_sphere_window window = windows[item.y];
    const cn_sphere_match none = {0};
    const size_t at = (size_t)item.y * shape.indices + item.x;
    matches[at] = none;
    if (window.rungs == 0)
        return;
    GLOBAL const float *savings = results + at * 3 * room;
    GLOBAL const float2 *sizes = rungs + window.first_rung - shape.first_rung;
    int best = 0;
    for (int rung = 1; rung < window.rungs; rung++)
        best = savings[rung] > savings[best] ? rung : best;

    float total = 0, depths = 0, squares = 0;
    for (int rung = 0; rung < window.rungs; rung++) {
        const float worse = (savings[best] - savings[rung]) / window.noise;
        const float likelihood = worse < 30 ? expf(-worse / 2) : 0.0f;
        /* The next rungs are in the same minimum, whose width the standard errors give. */
        const float other = rung < best - 1 || rung > best + 1 ? 1.0f : 0.0f;
        const float apart = other * (sizes[rung].x / sizes[best].x - 1);
        const float deeper = other * (savings[room + rung] - savings[room + best]);
        depths += likelihood * deeper * deeper;
        total += likelihood;
        squares += likelihood * apart * apart;
    }
    cn_sphere_match match;
    match.saving = savings[best];
    match.radius =
        fminf(sizes[best].x * window.magnification * limits.wavelength / TWO_PI, limits.max_radius);
    match.z = clamped(centres[window.site].z + savings[room + best], limits.z_low, limits.z_high);
    match.strength = savings[2 * room + best];
    match.ambiguity[0] = sqrtf(depths / (total + 1e-20f));
    match.ambiguity[1] = sqrtf(squares / (total + 1e-20f));
    matches[at] = match;
}
