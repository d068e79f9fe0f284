#include "holo/threshold/level.h"

#include "core/arithmetic.h"
#include "holo/threshold/level.cl.h"

#include <assert.h>
#include <math.h>

enum { SUMS = CN_SUM_KINDS * CN_LEVELS, GROUPS = 128 };

/* The merit's peak suits the best particles, but those near the frame's edge or in bright speckle
 * never get so dark. The threshold rises from the peak while the merit keeps this share. */
static const double merit_kept = 0.7;

/* A threshold under the first may follow the black rings that a large object holds out of focus. In
 * focus its twin image lights it, and it is whole only at the second. */
static const double ring_threshold = 0.4, whole_threshold = 0.6;

/* Past this share of the minimum image, the mask is speckle and neighbours run together. */
static const double most_covered = 0.16;

/* Fainter shadows than this cannot be told from what flattening leaves of the beam. */
static const double highest_threshold = 0.9;

/* The Tenengrad of a slope of 0.3% a pixel: no camera's noise gives less. */
static const double least_speckle = 1e-5;

/* With speckle at this share of the edges' sharpness, many particles are lost in it. */
static const double murky_speckle = 0.55;

/* Of the greatest Tenengrad along z, in speckle with some particles. */
static const double median_over_mean = 0.85;

/* A GPU needs many short strips to keep busy. */
static int strip_rows(const cn_device *device, int height)
{
    return CN_DIVIDE_UP(height, device->info.is_gpu ? 16 : 2);
}

cn_level_finder cn_level_finder_create(cn_arena *arena, int width, int height)
{
    const int strips = width * CN_DIVIDE_UP(height, strip_rows(arena->device, height));
    const size_t bytes = sizeof(cn_level_sums);
    return (cn_level_finder){
        .strips = strips,
        .strip_sums = cn_arena_buffer(arena, strips * bytes),
        .group_sums = cn_arena_buffer(arena, GROUPS * bytes),
        .sums = cn_arena_buffer(arena, bytes),
        .smooth_sharpness = cn_smooth_create(arena, width, height, CN_MAX(width, height) / 20.0)};
}

cornu_status cn_level_measure(const cn_level_finder *finder, const cn_projection *projection,
                              cn_level_sums *sums, cn_error *error)
{
    cn_device *device = projection->device;
    const int width = projection->width, height = projection->height;
    cn_buffer_fill(device, finder->strip_sums, 0, finder->strips * sizeof *sums);
    cn_launch_level_sum_strips(device,
                               (cn_grid){.x = width, .y = finder->strips / width, .grain = 32},
                               projection->minimum, projection->sharpness, width, height,
                               strip_rows(device, height), finder->strips, finder->strip_sums);
    cn_launch_level_sum_groups(device, (cn_grid){.x = GROUPS, .y = SUMS}, finder->strip_sums,
                               finder->strips, GROUPS, finder->group_sums);
    cn_launch_level_sum_all(device, (cn_grid){.x = SUMS}, finder->group_sums, GROUPS, finder->sums);
    return cn_buffer_read(device, finder->sums, 0, sums, sizeof *sums, error);
}

static double total_of(const float *bins)
{
    double total = 0;
    for (int bin = 0; bin < CN_LEVELS; bin++)
        total += bins[bin];
    return total;
}

static double median_sharpness(const float *bins)
{
    double left = total_of(bins) / 2;
    int bin = 0;
    for (; bin < CN_LEVELS - 1 && bins[bin] < left; bin++)
        left -= bins[bin];
    return ldexp(1 + (bin % 2 + left / bins[bin]) / 2, bin / 2 + CN_LEAST_SHARPNESS_EXPONENT);
}

/* The highest level that may be chosen. */
static int top_level(const float *dark)
{
    double room = most_covered * total_of(dark) - dark[0];
    int level = 0;
    while (level + 2 <= highest_threshold * CN_LEVELS && dark[level + 1] <= room)
        room -= dark[++level];
    return level;
}

static double merit_at(const cn_level_sums *sums, int level)
{
    /* Counting a few more edge pixels keeps a mask of one or two specks from winning. */
    return sums->of[CN_SUM_MERIT][level] / (sums->of[CN_SUM_EDGES][level] + 8.0);
}

cn_threshold_level cn_level_choose(const cn_level_sums *sums)
{
    const int top = top_level(sums->of[CN_SUM_DARK]);
    int best = 0;
    for (int level = 1; level <= top; level++)
        if (merit_at(sums, level) > merit_at(sums, best))
            best = level;
    int chosen = best;
    while (chosen < top && merit_at(sums, chosen + 1) >= merit_kept * merit_at(sums, best))
        chosen++;
    const int for_large = chosen + 1 < ring_threshold * CN_LEVELS
                              ? CN_MIN(top, (int)(whole_threshold * CN_LEVELS) - 1)
                              : chosen;

    const float gradient = sums->of[CN_SUM_GRADIENT][best];
    return (cn_threshold_level){
        .threshold = (float)(chosen + 1) / CN_LEVELS,
        .for_large = (float)(for_large + 1) / CN_LEVELS,
        .speckle = (float)fmax(median_sharpness(sums->of[CN_SUM_SHARPNESS]), least_speckle),
        .edge = gradient > 0 ? sums->of[CN_SUM_MERIT][best] / gradient : 0};
}

bool cn_level_is_murky(const cn_threshold_level *level)
{
    return level->speckle > murky_speckle * level->edge;
}

cornu_status cn_speckle_map_measure(const cn_level_finder *finder, const cn_projection *projection,
                                    cn_speckle_map *map, cn_error *error)
{
    const cn_smooth *smooth = &finder->smooth_sharpness;
    const int cells = smooth->columns * smooth->rows;
    assert(cells <= CN_SPECKLE_CELLS * CN_SPECKLE_CELLS);
    cn_smooth_run(smooth, projection->sharpness);
    map->columns = smooth->columns;
    map->rows = smooth->rows;
    return cn_buffer_read(smooth->device, smooth->cells, 0, map->cells,
                          cells * sizeof map->cells[0], error);
}

double cn_speckle_near(const cn_speckle_map *map, double across, double down)
{
    const int column = (int)CN_CLAMP(across * map->columns, 0, map->columns - 1);
    const int row = (int)CN_CLAMP(down * map->rows, 0, map->rows - 1);
    return median_over_mean * map->cells[row * map->columns + column][0];
}
