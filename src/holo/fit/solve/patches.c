#include "holo/fit/solve/patches.h"

#include "core/arithmetic.h"
#include "holo/fit/solve/measure.cl.h"
#include "holo/fit/solve/patch_passes.h"
#include "holo/fit/solve/patches.cl.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { GROUP = 256 };

/* How far a particle may move after it was placed, and still find its tiles. */
static const float DRIFT = 3;

/* The root mean square frequency of what tells a place, as a share of the band. */
static const float PLACE_SHARE = 0.8f;

static bool on_cpu(const cn_patches *patches)
{
    return patches->arena->device->info.kind == CN_CPU;
}

/* Bessel functions of each order at each ring and sample, raised by what linear interpolation
 * between rings takes away. */
static void upload_bases(cn_patches *patches, float *tables)
{
    const cn_layout *layout = patches->layout;
    const size_t samples = layout->limits.sample_stride, rings = layout->limits.ring_stride;
    float *by_sample = tables + (CN_MAX_LOBES + 1) * rings * samples;
    for (size_t k = 0; k < samples; k++) {
        const double half_step = CN_PI * layout->samples.frequency[k] / CN_RINGS_PER_PIXEL;
        const double gain = pow(half_step / sin(half_step), 2);
        for (size_t ring = 0; ring < rings; ring++) {
            const double x = 2 * half_step * (double)ring;
            double value = j0(x), next = j1(x);
            by_sample[k * rings + ring] = (float)(gain * value);
            for (int order = 0; order <= CN_MAX_LOBES; order++) {
                tables[(order * rings + ring) * samples + k] = (float)(gain * value);
                const double after = x > 0.02 ? 2 * (order + 1) / x * next - value : 0;
                value = next;
                next = after;
            }
        }
    }
    const size_t bytes = rings * samples * sizeof(float);
    patches->by_ring = cn_arena_upload(patches->arena, tables, (CN_MAX_LOBES + 1) * bytes);
    patches->by_sample = cn_arena_upload(patches->arena, by_sample, bytes);
}

cornu_status cn_patches_create(cn_patches *patches, cn_arena *arena, const cn_layout *layout,
                               const cn_propagator *propagator, const cn_buffer *samples,
                               cn_error *error)
{
    *patches = (cn_patches){
        .arena = arena, .layout = layout, .samples = samples, .propagator = propagator};
    const size_t basis = (size_t)layout->limits.sample_stride * layout->limits.ring_stride;
    float *tables = malloc((CN_MAX_LOBES + 2) * basis * sizeof(float));
    if (!tables)
        return cn_out_of_memory(error);
    upload_bases(patches, tables);
    free(tables);
    return cn_device_status(arena->device, error);
}

void cn_patches_destroy(cn_patches *patches)
{

    free(patches->tiles);
}

/* Room for the particle, for how much it may grow or be moved by a scan, and for its blur. */
static float patch_radius(const cn_layout *layout, const cn_particle *particle)
{
    if (particle->scanning == CN_SCAN_AXIS ||
        (particle->role == CN_TRIAL && particle->misfit > 0.3f))
        return layout->limits.max_patch;
    const float room = particle->role == CN_MODELLED ? 1.15f
                       : particle->role == CN_TRIAL  ? 7
                       : particle->radius > 4        ? 4
                                                     : 1.8f;
    const float taper = CN_TAPER(particle->full_band, layout->limits);
    const float slope = cn_layout_slope(layout, particle->full_band + taper / 2);
    /* With so few fringes on the sensor, cutting the tail would bend them enough to move z. */
    const float tails = particle->role == CN_MODELLED && CN_IS_FAR(particle) ? 2 : 1;
    const float radius = room * particle->radius + fabsf(particle->z - particle->slab_z) * slope +
                         tails * CN_TAIL / taper;
    return CN_MIN(radius + 2, layout->limits.max_patch);
}

static uint32_t plane_key(const cn_particle *particle)
{
    return (uint32_t)particle->plane;
}

/* Planes are numbered among those that hold particles. Gives the end of the offsets. */
static size_t assign_planes(cn_patches *patches, cn_particles *particles)
{
    const cn_layout *layout = patches->layout;
    const float depth = patches->slab_depth;
    for (cn_particle *particle = particles->items; particle < particles->items + particles->count;
         particle++)
        particle->plane = depth > 0 ? (int)((particle->z - layout->limits.z_low) / depth)
                                    : cn_layout_slab_at(layout, particle->z);
    cn_particles_sort(particles, plane_key);

    int samples = 0;
    patches->plane_count = 0;
    for (int i = 0, last = -1; i < particles->count; i++) {
        cn_particle *particle = &particles->items[i];
        const int slab_z =
            depth > 0 ? (int)(layout->limits.z_low + ((float)particle->plane + 0.5f) * depth)
                      : layout->slabs[particle->plane].z;
        if (particle->plane != last) {
            last = particle->plane;
            patches->plane_starts[patches->plane_count] = i;
            patches->windows[patches->plane_count++].z = slab_z;
        }
        particle->plane = patches->plane_count - 1;
        particle->slab_z = (float)slab_z;
        particle->site = i;
        particle->full_band = cn_layout_full_band(layout, particle);
        particle->place_band = PLACE_SHARE * particle->full_band;
        if (particle->role == CN_TRIAL)
            particle->full_band = CN_MIN(particle->full_band, particle->band);
        particle->patch = patch_radius(layout, particle);
        particle->offset = samples;
        samples += CN_ROUND_UP(CN_RINGS_IN(particle->patch), 2 * CN_MAX_LANES);
    }
    patches->plane_starts[patches->plane_count] = particles->count;
    return (size_t)samples;
}

/* In whole tiles, and no longer than the plane. */
static void span_tiles(float low, float high, int period, int *start, int *length)
{
    *start = CN_TILE * (int)floorf(low / CN_TILE);
    *length = CN_MIN(CN_TILE * ((int)floorf(high / CN_TILE) + 1) - *start, period);
    *start = *length < period ? *start : 0;
}

static void frame_patches(cn_patches *patches, const cn_particles *particles)
{
    const cn_fit_limits *limits = &patches->layout->limits;
    for (int plane = 0; plane < patches->plane_count; plane++) {
        float left = INFINITY, right = -INFINITY, top = INFINITY, bottom = -INFINITY;
        for (int i = patches->plane_starts[plane]; i < patches->plane_starts[plane + 1]; i++) {
            const cn_particle *each = &particles->items[i];
            const float reach = each->patch + DRIFT;
            left = CN_MIN(left, each->x - reach);
            right = CN_MAX(right, each->x + reach);
            top = CN_MIN(top, each->y - reach);
            bottom = CN_MAX(bottom, each->y + reach);
        }
        cn_window *window = &patches->windows[plane];
        span_tiles(left, right, limits->padded_width, &window->left, &window->width);
        span_tiles(top, bottom, limits->padded_height, &window->top, &window->height);
    }
}

/* Counts each particle in the tiles that it touches. With `entries`, it also lists it there. */
static void visit_tiles(const cn_patches *patches, const cn_particles *particles, int *counts,
                        int *entries)
{
    const int across = patches->layout->limits.padded_width / CN_TILE;
    const int down = patches->layout->limits.padded_height / CN_TILE;
    for (int i = 0; i < particles->count; i++) {
        const cn_particle *particle = &particles->items[i];
        const float reach = (particle->patch + DRIFT) / CN_TILE;
        const float x = particle->x / CN_TILE + (float)across,
                    y = particle->y / CN_TILE + (float)down;
        const int left = (int)(x - reach), columns = (int)(x + reach) - left + 1;
        const int top = (int)(y - reach), rows = (int)(y + reach) - top + 1;
        const int first_column = left % across;
        for (int j = 0, row = top % down; j < rows; j++, row = row + 1 < down ? row + 1 : 0) {
            int *row_counts = counts + (size_t)(particle->plane * down + row) * across;
            for (int column = first_column; column < first_column + columns; column++) {
                const int place = row_counts[column < across ? column : column - across]++;
                if (entries)
                    entries[place] = i;
            }
        }
    }
}

static cornu_status upload_tiles(cn_patches *patches, const cn_particles *particles,
                                 cn_error *error)
{
    const cn_fit_limits *limits = &patches->layout->limits;
    const size_t tiles = (size_t)patches->plane_count * (limits->padded_width / CN_TILE) *
                         (limits->padded_height / CN_TILE);
    const size_t side = (size_t)(2 * (limits->max_patch + DRIFT) / CN_TILE) + 2;
    const size_t capacity = tiles + 2 + side * side * particles->count;
    if (capacity > patches->tile_capacity) {
        free(patches->tiles);
        patches->tiles = malloc(2 * capacity * sizeof(int));
        patches->tile_capacity = patches->tiles ? 2 * capacity : 0;
        if (!patches->tiles)
            return cn_out_of_memory(error);
    }

    /* Listing moves each start on to the next, so they begin one place late. */
    int *starts = patches->tiles, *entries = starts + tiles + 2;
    memset(starts, 0, (tiles + 2) * sizeof(int));
    visit_tiles(patches, particles, starts + 2, NULL);
    for (size_t tile = 2; tile < tiles + 2; tile++)
        starts[tile] += starts[tile - 1];
    visit_tiles(patches, particles, starts + 1, entries);

    const size_t start_bytes = (tiles + 1) * sizeof(int), entry_bytes = starts[tiles] * sizeof(int);
    cn_reserve_list(patches->arena, &patches->tile_starts, start_bytes);
    cn_reserve_list(patches->arena, &patches->tile_particles, entry_bytes);
    cn_buffer_write(patches->arena->device, patches->tile_starts, 0, starts, start_bytes);
    cn_buffer_write(patches->arena->device, patches->tile_particles, 0, entries, entry_bytes);
    return CORNU_OK;
}

cornu_status cn_patches_place(cn_patches *patches, cn_particles *particles, cn_resident_list *list,
                              cn_error *error)
{
    cn_arena *arena = patches->arena;
    const size_t rings = assign_planes(patches, particles), count = (size_t)particles->count;
    frame_patches(patches, particles);
    patches->list = list;
    cn_resident_list_send(list, arena, patches->layout, particles);
    if (count == 0)
        return CORNU_OK;
    const size_t row_bytes = count * patches->layout->limits.sample_stride * sizeof(float);
    cn_reserve_list(arena, &patches->spectra, CN_RING_SUMS * row_bytes);
    if (particles->items[0].role == CN_MODELLED) {
        cn_reserve_list(arena, &patches->terms, 2 * row_bytes);
        cn_reserve_list(arena, &patches->profiles, 2 * rings * sizeof(float));
        if (!on_cpu(patches))
            CN_TRY(upload_tiles(patches, particles, error));
    }
    return cn_device_status(arena->device, error);
}

static bool advance(const cn_patches *patches, cn_batch *batch)
{
    batch->first_plane += batch->planes;
    batch->planes = CN_MIN(patches->propagator->slots, patches->plane_count - batch->first_plane);
    batch->first = patches->plane_starts[batch->first_plane];
    batch->count = patches->plane_starts[batch->first_plane + batch->planes] - batch->first;
    return batch->planes > 0;
}

static const cn_patch_passes *passes(const cn_patches *patches)
{
    return CN_SIMD_CHOOSE(patches->arena->device->simd_level, cn_patch_passes);
}

cn_slots cn_patches_slots(const cn_patches *patches, cn_batch batch)
{
    cn_slots slots = {.count = batch.planes};
    memcpy(slots.windows, patches->windows + batch.first_plane, batch.planes * sizeof(cn_window));
    return slots;
}

void cn_patches_draw(const cn_patches *patches, cn_batch batch)
{
    cn_device *device = patches->arena->device;
    const cn_fit_limits *limits = &patches->layout->limits;
    const cn_slots slots = cn_patches_slots(patches, batch);
    cn_grid tiles = {.z = batch.planes, .group_size = GROUP};
    for (int slot = 0; slot < slots.count; slot++) {
        tiles.x = CN_MAX(tiles.x, slots.windows[slot].width / CN_TILE);
        tiles.y = CN_MAX(tiles.y, slots.windows[slot].height / CN_TILE);
    }
    if (on_cpu(patches))
        cn_device_run(device, "fit_draw", (size_t)tiles.y, passes(patches)->draw,
                      &(cn_patch_job){patches, batch});
    else
        cn_launch_fit_draw(device, tiles, patches->list->particles, patches->profiles,
                           patches->tile_starts, patches->tile_particles,
                           patches->propagator->planes, slots, limits->padded_width,
                           limits->padded_height, batch.first_plane);
}

void cn_patches_profile(const cn_patches *patches)
{
    cn_device *device = patches->arena->device;
    const cn_resident_list *list = patches->list;
    const cn_fit_limits limits = patches->layout->limits;
    cn_launch_fit_series_terms(device, cn_sample_grid(&limits, list->count), list->particles,
                               patches->samples, list->shapes, patches->terms, limits);
    if (on_cpu(patches))
        cn_device_run(device, "fit_profile", (size_t)list->count, passes(patches)->profile,
                      &(cn_patch_job){patches});
    else
        cn_launch_fit_profile(device, (cn_grid){.x = list->count, .group_size = GROUP},
                              list->particles, patches->terms, patches->by_sample,
                              patches->profiles, limits);
}

void cn_patches_project(const cn_patches *patches, cn_buffer *spectrum)
{
    cn_patches_profile(patches);
    for (cn_batch batch = {0}; advance(patches, &batch);) {
        cn_patches_draw(patches, batch);
        cn_propagator_forward(patches->propagator, cn_patches_slots(patches, batch),
                              batch.first_plane == 0, spectrum);
    }
}

bool cn_patches_next(const cn_patches *patches, const cn_buffer *spectrum, cn_batch *batch)
{
    if (!advance(patches, batch))
        return false;
    cn_propagator_back(patches->propagator, cn_patches_slots(patches, *batch), spectrum);
    return true;
}

void cn_patches_measure(const cn_patches *patches, cn_batch batch, int lobes, int every)
{
    cn_device *device = patches->arena->device;

    if (on_cpu(patches))
        cn_device_run(device, "fit_measure", (size_t)batch.count, passes(patches)->measure,
                      &(cn_patch_job){patches, batch, lobes, every});
    else
        cn_launch_fit_measure(device, (cn_grid){.x = batch.count, .group_size = GROUP},
                              patches->list->particles, patches->propagator->planes,
                              patches->by_ring, patches->spectra, cn_patches_slots(patches, batch),
                              patches->layout->limits, batch.first, batch.first_plane, lobes,
                              every);
}
