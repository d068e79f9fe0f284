#include "holo/fit/select/search.h"

#include "core/arithmetic.h"
#include "holo/fit/select/search.cl.h"

#include <math.h>
#include <stdlib.h>

/* A sweep gives |1 + u|. With u this large, that is |u|. */
static const double AMPLIFICATION = 1000;

/* In deviations of the noise, for a search of up to so many cells. Probing sorts out the few
 * hundred peaks of noise that pass it. In a larger search it rises as the price of a place does. */
static const double THRESHOLD = 4.7, USUAL_CELLS = 3e8;

/* The images of bundles that keep a GPU busy. A sweep takes twelve times as much. */
static const size_t GPU_IMAGE_BYTES = 48 << 20;

/* With room for fewer images of the finest level, the sweeps' batches would leave none for the
 * lists of particles. */
enum { AMPLE_IMAGES = 32 };

/* A low-pass filter much like the main lobe of the disc's spectrum. */
static double filter_weight(double distance, double diameter)
{
    const double angle = 2 * CN_PI * 0.68 * distance / diameter;
    const double bell = distance / (0.59 * diameter);
    return (fabs(angle) > 1e-9 ? sin(angle) / angle : 1) * exp(-bell * bell / 2);
}

static cornu_status make_resampler(cn_arena *arena, const cn_level *level, int length, int count,
                                   double origin, cn_resampler *resampler, cn_error *error)
{
    const double reach = 1.5 * level->diameter;
    const int taps = (int)(2 * reach) + 1;
    int *starts = malloc((size_t)count * sizeof(int));
    float *weights = malloc((size_t)count * taps * sizeof(float));
    const bool allocated = starts && weights;
    for (int i = 0; allocated && i < count; i++) {
        const double centre = origin + i * level->pixel;
        starts[i] = CN_MAX((int)ceil(centre - reach), 0);
        for (int tap = 0; tap < taps; tap++) {
            const double distance = starts[i] + tap - centre;
            const bool counts = starts[i] + tap < length && distance <= reach;
            weights[i * taps + tap] =
                counts ? (float)(AMPLIFICATION * filter_weight(distance, level->diameter)) : 0;
        }
    }
    if (allocated)
        *resampler = (cn_resampler){
            cn_arena_upload(arena, starts, (size_t)count * sizeof(int)),
            cn_arena_upload(arena, weights, (size_t)count * taps * sizeof(float)), taps};
    free(starts);
    free(weights);
    return allocated ? CORNU_OK : cn_out_of_memory(error);
}

static int bundles_at_once(const cn_search *search, const cn_level *level)
{
    const size_t image = (size_t)level->width * level->height * sizeof(float);
    return (int)CN_CLAMP(search->image_bytes / image, 1, (size_t)level->bundles);
}

static cornu_status create_level(cn_search *search, cn_arena *arena, int index, bool is_frugal,
                                 cn_error *error)
{
    const cn_fit_limits *limits = &search->layout->limits;
    const cn_level *level = &search->layout->levels[index];
    const cn_geometry geometry = {
        .optics = {limits->wavelength, level->pixel, CN_EXACT},
        .planes = {level->z_first, level->z_step, level->bundles * level->bundle},
        .width = level->width,
        .height = level->height,
        .padded_width = level->width,
        .padded_height = level->height,
        .periodic = true,
        .band = level->band,
    };
    CN_TRY(make_resampler(arena, level, limits->width, level->width, level->left,
                          &search->across[index], error));
    CN_TRY(make_resampler(arena, level, limits->height, level->height, level->top,
                          &search->down[index], error));
    const int pairs = is_frugal ? 1 : bundles_at_once(search, level) * level->bundle / 2;
    const int most_planes = search->device->info.is_gpu ? pairs : level->bundle;
    return cn_sweep_create_within(arena, &geometry, most_planes, &search->sweeps[index], error);
}

cornu_status cn_search_create(cn_search *search, cn_arena *arena, const cn_layout *layout,
                              cn_error *error)
{
    const cn_level *finest = &layout->levels[0];
    const size_t image = (size_t)finest->width * finest->height * sizeof(float);
    const size_t wanted = arena->device->info.is_gpu
                              ? CN_MIN(GPU_IMAGE_BYTES, cn_device_memory_left(arena->device) / 64)
                              : 0;
    const bool is_frugal = cn_device_memory_left(arena->device) / image < AMPLE_IMAGES;
    const int pixels = layout->limits.width * layout->limits.height;
    *search = (cn_search){
        .device = arena->device,
        .layout = layout,
        .image_bytes = CN_CLAMP(wanted, image, finest->bundles * image),
        .capacity = CN_CLAMP(pixels / 40, 1024, CN_MAX_PARTICLES / 2),
    };
    search->columns =
        cn_arena_buffer(arena, (size_t)layout->limits.width * finest->height * sizeof(float));
    search->image = cn_arena_buffer(arena, image);
    search->brightest = cn_arena_buffer(arena, search->image_bytes);
    search->levels = cn_arena_buffer(arena, search->image_bytes / CN_TILE / CN_TILE);
    search->noise = cn_arena_buffer(arena, search->image_bytes / CN_TILE / CN_TILE);
    search->peaks = cn_arena_buffer(arena, search->capacity * sizeof(cn_peak));
    search->count = cn_arena_buffer(arena, sizeof(int));

    search->host_peaks = malloc(search->capacity * sizeof(cn_peak));
    if (!search->host_peaks)
        return cn_out_of_memory(error);
    for (int index = layout->level_count - 1; index >= 0; index--)
        CN_TRY(create_level(search, arena, index, is_frugal, error));
    return cn_device_status(arena->device, error);
}

void cn_search_destroy(cn_search *search)
{
    for (int index = 0; index < CN_MAX_LEVELS; index++)
        cn_sweep_destroy(search->sweeps[index]);
    free(search->host_peaks);
}

static void load_level(const cn_search *search, int index, const cn_buffer *whitened)
{
    const cn_fit_limits *limits = &search->layout->limits;
    const cn_level *level = &search->layout->levels[index];
    const cn_resampler *down = &search->down[index], *across = &search->across[index];
    const int run = search->device->info.kind == CN_CPU ? CN_CPU_COLUMNS : 1;
    cn_launch_fit_shrink_columns(
        search->device,
        (cn_grid){.x = CN_DIVIDE_UP(limits->width, run), .y = level->height, .grain = 512},
        whitened, down->starts, down->weights, search->columns, limits->width, limits->height,
        down->taps);
    cn_launch_fit_shrink_rows(search->device, (cn_grid){.x = level->width, .y = level->height},
                              search->columns, across->starts, across->weights, search->image,
                              limits->width, level->width, across->taps);
    cn_sweep_load(search->sweeps[index], search->image);
}

static void search_bundles(const cn_search *search, int index, int first, int count,
                           double threshold)
{
    cn_device *device = search->device;
    const cn_level *level = &search->layout->levels[index];
    const int width = level->width, height = level->height;
    cn_sweep_brightest(search->sweeps[index], level->bundle, first, count, search->brightest);

    /* The geometric mean of the greatest of n exponential powers is near ln(n + 0.75) times their
     * mean, and neighbouring planes count as 0.7 of one each. Bits give 4% too little. */
    const double scale = sqrt(2 * log(1.05 + 0.7 * level->bundle)) / 1.02;
    const cn_grid tiles = {.x = width / CN_TILE, .y = count * height / CN_TILE, .grain = 128};
    if (device->info.kind == CN_CPU)
        cn_launch_fit_tile_level(device, tiles, search->brightest, search->levels, width);
    else
        cn_launch_fit_tile_level_in_groups(device, (cn_grid){tiles.x, tiles.y, 1, CN_TILE_GROUP},
                                           search->brightest, search->levels, width);
    cn_launch_fit_noise_level(device, (cn_grid){tiles.x, height / CN_TILE, count, .grain = 128},
                              search->levels, search->noise, tiles.x, height / CN_TILE);
    cn_launch_fit_find_peaks(device, (cn_grid){2 * tiles.x, height, count}, search->brightest,
                             search->noise, search->peaks, search->count, search->capacity, width,
                             height, index, first, level->bundle, (float)scale, (float)threshold);
}

typedef struct scope {
    int finest, end;
    double share;  /* of the usual threshold */
    double growth; /* of the threshold, where the peaks are too many */
} scope;

static cornu_status find_peaks(const cn_search *search, const cn_buffer *whitened, scope within,
                               double raise, int *count, cn_error *error)
{
    const double square =
        THRESHOLD * THRESHOLD + 2 * fmax(log(cn_layout_cells(search->layout) / USUAL_CELLS), 0);
    cn_buffer_fill(search->device, search->count, 0, sizeof(int));
    for (int index = within.finest; index < within.end; index++) {
        /* Coarser levels have fewer places where noise might peak. */
        const double threshold = within.share * raise * sqrt(square - 4 * CN_MIN(index, 2));
        const cn_level *level = &search->layout->levels[index];
        const int most = bundles_at_once(search, level);
        load_level(search, index, whitened);
        for (int first = 0; first < level->bundles; first += most)
            search_bundles(search, index, first, CN_MIN(most, level->bundles - first), threshold);
    }
    return cn_buffer_read(search->device, search->count, 0, count, sizeof *count, error);
}

static cn_particle candidate_at(const cn_layout *layout, cn_peak peak)
{
    const cn_level *level = &layout->levels[peak.level];
    const int row = peak.pixel / level->width, column = peak.pixel % level->width;
    return (cn_particle){
        .x = (float)(level->left + column * level->pixel),
        .y = (float)(level->top + row * level->pixel),
        .z = (float)(level->z_first + peak.plane * level->z_step),
        .radius = (float)(level->diameter / 2),
        .strength = 1,
        .role = CN_PROBING,
        .scanning = CN_SCAN_NEAR,
        .level = peak.level,
        .saving = peak.significance * peak.significance,
        .noise = 1,
    };
}

/* By level and plane, then by pixel: peaks arrive in any order. */
static void list_in_order(const cn_search *search, int count, cn_particles *candidates)
{
    const cn_peak *peaks = search->host_peaks;
    cn_sort_key *keys = candidates->keys;
    for (int i = 0; i < count; i++)
        keys[i] = (cn_sort_key){(uint32_t)peaks[i].pixel, i};
    const cn_sort_key *order = cn_sort_keys(keys, count);
    for (int i = 0; i < count; i++) {
        const cn_peak *peak = &peaks[order[i].index];
        keys[i] =
            (cn_sort_key){(uint32_t)(peak->plane * CN_MAX_LEVELS + peak->level), order[i].index};
    }
    order = cn_sort_keys(keys, count);
    for (int i = 0; i < count; i++)
        candidates->items[i] = candidate_at(search->layout, peaks[order[i].index]);
    candidates->count = count;
}

static cornu_status run(cn_search *search, const cn_buffer *whitened, scope within,
                        cn_particles *candidates, cn_error *error)
{
    /* Which peaks fit into a full list is chance, so the threshold rises until all do. */
    int count = search->capacity + 1;
    for (int attempt = 0; count > search->capacity; attempt++)
        CN_TRY(find_peaks(search, whitened, within, pow(within.growth, attempt * attempt), &count,
                          error));
    candidates->count = 0;
    CN_TRY(cn_particles_reserve(candidates, count, error));
    if (count > 0)
        CN_TRY(cn_buffer_read(search->device, search->peaks, 0, search->host_peaks,
                              count * sizeof(cn_peak), error));
    list_in_order(search, count, candidates);
    return CORNU_OK;
}

cornu_status cn_search_run(cn_search *search, const cn_buffer *whitened, int finest,
                           cn_particles *candidates, cn_error *error)
{
    return run(search, whitened, (scope){finest, search->layout->level_count, 1, 1.2}, candidates,
               error);
}

cornu_status cn_search_level(cn_search *search, const cn_buffer *whitened, int level,
                             double threshold, cn_particles *candidates, cn_error *error)
{
    return run(search, whitened, (scope){level, level + 1, threshold / THRESHOLD, 1.03}, candidates,
               error);
}
