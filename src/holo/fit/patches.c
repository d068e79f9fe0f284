#include "holo/fit/patches.h"

#include "core/arithmetic.h"
#include "holo/fit/patch_passes.h"
#include "holo/fit/patches.cl.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { GROUP = 128, DRAWING_GROUP = 256 };

/* How far a disc may move after it was placed, and still find its tiles. */
static const float DRIFT = 3;

static bool on_cpu(const cn_patches *patches)
{
    return patches->arena->device->info.kind == CN_CPU;
}

static size_t bessel_entries(const cn_layout *layout)
{
    const double highest = layout->nodes[layout->limits.node_stride - 1].frequency;
    return (size_t)(2 * CN_PI * layout->limits.max_radius * highest * CN_BESSEL_STEPS) + 3;
}

static void upload_bessel(cn_patches *patches, float *table)
{
    const size_t count = bessel_entries(patches->layout);
    for (size_t i = 0; i < count; i++) {
        const double x = (double)i / CN_BESSEL_STEPS;
        table[2 * i] = (float)j0(x);
        table[2 * i + 1] = i ? (float)(j1(x) / x) : 0.5f;
    }
    patches->bessel = cn_arena_upload(patches->arena, table, 2 * count * sizeof(float));
}

/* Bessel functions of each order at each ring and node, raised by what linear interpolation between
 * rings takes away. */
static void upload_bases(cn_patches *patches, float *tables)
{
    const cn_layout *layout = patches->layout;
    const size_t nodes = layout->limits.node_stride, rings = layout->limits.ring_stride;
    float *by_node = tables + (CN_MAX_LOBES + 1) * rings * nodes;
    for (size_t k = 0; k < nodes; k++) {
        const double half_step = CN_PI * layout->nodes[k].frequency / CN_RINGS_PER_PIXEL;
        const double gain = pow(half_step / sin(half_step), 2);
        for (size_t ring = 0; ring < rings; ring++) {
            const double x = 2 * half_step * (double)ring;
            double value = j0(x), next = j1(x);
            by_node[k * rings + ring] = (float)(gain * value);
            for (int order = 0; order <= CN_MAX_LOBES; order++) {
                tables[(order * rings + ring) * nodes + k] = (float)(gain * value);
                const double after = x > 0.02 ? 2 * (order + 1) / x * next - value : 0;
                value = next;
                next = after;
            }
        }
    }
    const size_t bytes = rings * nodes * sizeof(float);
    patches->by_ring = cn_arena_upload(patches->arena, tables, (CN_MAX_LOBES + 1) * bytes);
    patches->by_node = cn_arena_upload(patches->arena, by_node, bytes);
}

cornu_status cn_patches_create(cn_patches *patches, cn_arena *arena, const cn_layout *layout,
                               const cn_fft *fft, const cn_buffer *nodes, cn_error *error)
{
    *patches = (cn_patches){.arena = arena, .layout = layout, .nodes = nodes};
    const size_t basis = (size_t)layout->limits.node_stride * layout->limits.ring_stride;
    const size_t floats = CN_MAX((CN_MAX_LOBES + 2) * basis, 2 * bessel_entries(layout));
    float *tables = malloc(floats * sizeof(float));
    if (!tables)
        return cn_out_of_memory(error);
    upload_bessel(patches, tables);
    upload_bases(patches, tables);
    free(tables);
    return cn_carrier_create(&patches->carrier, arena, layout, fft, error);
}

void cn_patches_destroy(cn_patches *patches)
{
    cn_carrier_destroy(&patches->carrier);
    free(patches->tiles);
}

/* Room for the disc, for how much it may grow or be moved by a scan, and for its blur. */
static float patch_radius(const cn_layout *layout, const cn_disc *disc)
{
    if (disc->scanning == CN_SCAN_AXIS)
        return layout->limits.max_patch;
    const float room = disc->role == CN_MODELLED  ? 1.15f
                       : disc->role == CN_DOUBTED ? 7
                       : disc->radius > 4         ? 4
                                                  : 1.8f;
    const float slope = cn_layout_slope(layout, disc->slab_band + layout->limits.taper / 2);
    const float radius = room * disc->radius + fabsf(disc->z - disc->slab_z) * slope + layout->tail;
    return CN_MIN(radius + 2, layout->limits.max_patch);
}

static uint32_t plane_key(const cn_disc *disc)
{
    return (uint32_t)disc->plane;
}

/* Planes are numbered among those that hold discs. Gives the end of the offsets. */
static size_t assign_planes(cn_patches *patches, cn_discs *discs)
{
    const cn_layout *layout = patches->layout;
    for (cn_disc *disc = discs->items; disc < discs->items + discs->count; disc++)
        disc->plane = cn_layout_slab_at(layout, disc->z);
    cn_discs_sort(discs, plane_key);

    int samples = 0;
    patches->plane_count = 0;
    for (int i = 0, last = -1; i < discs->count; i++) {
        cn_disc *disc = &discs->items[i];
        const cn_slab *slab = &layout->slabs[disc->plane];
        if (disc->plane != last) {
            last = disc->plane;
            patches->plane_starts[patches->plane_count] = i;
            patches->planes[patches->plane_count++] = (cn_slab_plane){slab->z, 1 / slab->band};
        }
        disc->plane = patches->plane_count - 1;
        disc->slab_z = (float)slab->z;
        disc->slab_band = slab->band;
        disc->patch = patch_radius(layout, disc);
        disc->offset = samples;
        samples += disc->role == CN_MODELLED
                       ? CN_ROUND_UP(CN_RINGS_IN(disc->patch), 2 * CN_MAX_LANES)
                       : CN_SCAN_TILES(disc) * CN_SCAN_DEPTHS;
    }
    patches->count = patches->plane_starts[patches->plane_count] = discs->count;
    return (size_t)samples;
}

void cn_patches_reserve(const cn_patches *patches, cn_buffer **buffer, size_t bytes)
{
    if (!*buffer || (*buffer)->bytes < bytes)
        cn_arena_reserve(patches->arena, buffer, bytes + bytes / 2);
}

/* Counts each disc in the tiles that it touches. With `entries`, it also lists it there. */
static void visit_tiles(const cn_patches *patches, const cn_discs *discs, int *counts, int *entries)
{
    const int across = patches->layout->limits.padded_width / CN_TILE;
    const int down = patches->layout->limits.padded_height / CN_TILE;
    for (int i = 0; i < discs->count; i++) {
        const cn_disc *disc = &discs->items[i];
        const float reach = (disc->patch + DRIFT) / CN_TILE;
        const float x = disc->x / CN_TILE + (float)across, y = disc->y / CN_TILE + (float)down;
        const int left = (int)(x - reach), columns = (int)(x + reach) - left + 1;
        const int top = (int)(y - reach), rows = (int)(y + reach) - top + 1;
        const int first_column = left % across;
        for (int j = 0, row = top % down; j < rows; j++, row = row + 1 < down ? row + 1 : 0) {
            int *row_counts = counts + (size_t)(disc->plane * down + row) * across;
            for (int column = first_column; column < first_column + columns; column++) {
                const int place = row_counts[column < across ? column : column - across]++;
                if (entries)
                    entries[place] = i;
            }
        }
    }
}

static cornu_status upload_tiles(cn_patches *patches, const cn_discs *discs, cn_error *error)
{
    const cn_fit_limits *limits = &patches->layout->limits;
    const size_t tiles = (size_t)patches->plane_count * (limits->padded_width / CN_TILE) *
                         (limits->padded_height / CN_TILE);
    const size_t side = (size_t)(2 * (limits->max_patch + DRIFT) / CN_TILE) + 2;
    const size_t capacity = tiles + 2 + side * side * discs->count;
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
    visit_tiles(patches, discs, starts + 2, NULL);
    for (size_t tile = 2; tile < tiles + 2; tile++)
        starts[tile] += starts[tile - 1];
    visit_tiles(patches, discs, starts + 1, entries);

    const size_t start_bytes = (tiles + 1) * sizeof(int), entry_bytes = starts[tiles] * sizeof(int);
    cn_patches_reserve(patches, &patches->tile_starts, start_bytes);
    cn_patches_reserve(patches, &patches->tile_discs, entry_bytes);
    cn_buffer_write(patches->arena->device, patches->tile_starts, 0, starts, start_bytes);
    cn_buffer_write(patches->arena->device, patches->tile_discs, 0, entries, entry_bytes);
    return CORNU_OK;
}

cornu_status cn_patches_place(cn_patches *patches, cn_discs *discs, cn_error *error)
{
    cn_device *device = patches->arena->device;
    const size_t samples = assign_planes(patches, discs), count = (size_t)discs->count;
    if (count == 0)
        return CORNU_OK;
    const size_t node_floats = count * patches->layout->limits.node_stride * sizeof(float);
    cn_patches_reserve(patches, &patches->discs, count * sizeof(cn_disc));
    cn_patches_reserve(patches, &patches->shapes, 4 * node_floats);
    cn_patches_reserve(patches, &patches->spectra, CN_RING_SUMS * node_floats);
    cn_buffer_write(device, patches->discs, 0, discs->items, count * sizeof(cn_disc));
    if (discs->items[0].role == CN_MODELLED) {
        cn_patches_reserve(patches, &patches->profiles, 2 * samples * sizeof(float));
        if (!on_cpu(patches))
            CN_TRY(upload_tiles(patches, discs, error));
    }
    return cn_device_status(device, error);
}

cornu_status cn_patches_fetch(const cn_patches *patches, cn_discs *discs, cn_error *error)
{
    if (patches->count == 0)
        return CORNU_OK;
    return cn_buffer_read(patches->arena->device, patches->discs, 0, discs->items,
                          (size_t)patches->count * sizeof(cn_disc), error);
}

void cn_patches_shape(const cn_patches *patches, int first, int count)
{
    const cn_fit_limits limits = patches->layout->limits;
    if (count == 0)
        return;
    cn_launch_fit_shape(
        patches->arena->device, (cn_grid){.x = limits.node_stride, .y = count, .grain = 4096},
        patches->discs, patches->nodes, patches->bessel, patches->shapes, limits, first);
}

static bool advance(const cn_patches *patches, cn_batch *batch)
{
    batch->first_plane += batch->planes;
    batch->planes = CN_MIN(patches->carrier.slots, patches->plane_count - batch->first_plane);
    batch->first = patches->plane_starts[batch->first_plane];
    batch->count = patches->plane_starts[batch->first_plane + batch->planes] - batch->first;
    return batch->planes > 0;
}

static const cn_patch_passes *passes(const cn_patches *patches)
{
    return CN_SIMD_CHOOSE(patches->arena->device->simd_level, cn_patch_passes);
}

static void draw(const cn_patches *patches, cn_batch batch)
{
    cn_device *device = patches->arena->device;
    const int width = patches->layout->limits.padded_width;
    const int height = patches->layout->limits.padded_height;
    if (on_cpu(patches))
        cn_device_run(device, "fit_draw", (size_t)batch.planes * (height / CN_TILE),
                      passes(patches)->draw, &(cn_patch_job){patches, batch});
    else
        cn_launch_fit_draw(
            device, (cn_grid){width / CN_TILE, height / CN_TILE, batch.planes, DRAWING_GROUP},
            patches->discs, patches->profiles, patches->tile_starts, patches->tile_discs,
            patches->carrier.planes, width, height, batch.first_plane);
}

void cn_patches_project(const cn_patches *patches, cn_buffer *spectrum)
{
    cn_device *device = patches->arena->device;
    cn_patches_shape(patches, 0, patches->count);
    if (on_cpu(patches))
        cn_device_run(device, "fit_profile", (size_t)patches->count, passes(patches)->profile,
                      &(cn_patch_job){patches});
    else
        cn_launch_fit_profile(device, (cn_grid){.x = patches->count, .group_size = GROUP},
                              patches->discs, patches->nodes, patches->shapes, patches->by_node,
                              patches->profiles, patches->layout->limits);
    for (cn_batch batch = {0}; advance(patches, &batch);) {
        draw(patches, batch);
        cn_carrier_forward(&patches->carrier, patches->planes + batch.first_plane, batch.planes,
                           batch.first_plane == 0, spectrum);
    }
}

bool cn_patches_next(const cn_patches *patches, const cn_buffer *spectrum, cn_batch *batch)
{
    if (!advance(patches, batch))
        return false;
    cn_carrier_back(&patches->carrier, patches->planes + batch->first_plane, batch->planes,
                    spectrum);
    return true;
}

void cn_patches_measure(const cn_patches *patches, cn_batch batch, int lobes)
{
    cn_device *device = patches->arena->device;
    if (on_cpu(patches))
        cn_device_run(device, "fit_measure", (size_t)batch.count, passes(patches)->measure,
                      &(cn_patch_job){patches, batch, lobes});
    else
        cn_launch_fit_measure(device, (cn_grid){.x = batch.count, .group_size = GROUP},
                              patches->discs, patches->carrier.planes, patches->by_ring,
                              patches->spectra, patches->layout->limits, batch.first,
                              batch.first_plane, lobes);
}
