#include "similarity/surf/stages.h"

#include "core/arithmetic.h"
#include "similarity/surf/cpu_stages.h"
#include "similarity/surf/describe.cl.h"
#include "similarity/surf/detect.cl.h"
#include "similarity/surf/integral.cl.h"
#include "similarity/surf/nearest.cl.h"

static void *memory_of(const cn_buffer *buffer)
{
    return buffer ? buffer->memory : NULL; /* after a failure, when no task runs */
}

/* Each strip's sums become those of all strips above it. */
static void carry_down(void *argument, size_t index, int worker)
{
    (void)index, (void)worker;
    const cn_integral_job *job = argument;
    const size_t stride = (size_t)job->shape.stride;
    uint32_t *above = job->sums; /* its first row is free until the strips are integrated */
    for (int x = 0; x < job->shape.width; x++)
        above[x] = 0;
    for (int strip = 0; strip * CN_INTEGRAL_STRIP < job->shape.height; strip++) {
        uint32_t *columns = job->columns + (size_t)strip * stride;
        for (int x = 0; x < job->shape.width; x++) {
            const uint32_t own = columns[x];
            columns[x] = above[x];
            above[x] += own;
        }
    }
}

void cn_integrate(cn_arena *arena, cn_byte_image image, cn_integral *integral)
{
    cn_device *device = arena->device;
    const cn_integral_shape shape = {image.width, image.height, CN_ROUND_UP(image.width + 1, 16)};
    const int strips = CN_DIVIDE_UP(image.height, CN_INTEGRAL_STRIP);
    const size_t row_bytes = (size_t)shape.stride * sizeof(uint32_t);
    const size_t strip_bytes = row_bytes * (size_t)strips;
    const bool on_cpu = device->info.kind == CN_CPU;
    const size_t grey_bytes = on_cpu ? (size_t)image.width * (size_t)image.height : 0;
    integral->shape = shape;
    cn_arena_reserve(arena, &integral->sums, row_bytes * (size_t)(image.height + 1));
    cn_arena_reserve(arena, &integral->scratch, strip_bytes + grey_bytes);
    if (!on_cpu) {
        const cn_grid rows = {.x = image.height + 1, .group_size = CN_INTEGRAL_GROUP};
        const cn_grid columns = {.x = image.width + 1, .y = strips};
        cn_launch_integral_rows(device, rows, image.samples, image.channels, shape, integral->sums);
        cn_launch_integral_strips(device, columns, integral->sums, shape, integral->scratch);
        cn_launch_integral_columns(device, columns, integral->scratch, shape, integral->sums);
    } else if (integral->scratch) {
        uint8_t *scratch = integral->scratch->memory;
        cn_integral_job job = {image.samples->memory, image.channels,  shape,
                               scratch + strip_bytes, (void *)scratch, memory_of(integral->sums)};
        cn_device_run(device, "integral_strips", (size_t)strips,
                      CN_SIMD_CHOOSE(device->simd_level, cn_cpu_sum_strip), &job);
        cn_device_run(device, "integral_carry", 1, carry_down, &job);
        cn_device_run(device, "integral_rows", (size_t)strips,
                      CN_SIMD_CHOOSE(device->simd_level, cn_cpu_integrate_strip), &job);
    }
}

/* Tiles that cover the pixels where a peak may lie, in all octaves. */
static int count_tiles(cn_integral_shape shape, int width, int height)
{
    int tiles = 0;
    for (int octave = 0; octave < CN_OCTAVES; octave++)
        tiles += CN_TILES_ALONG(shape.width >> octave, width) *
                 CN_TILES_ALONG(shape.height >> octave, height);
    return tiles;
}

void cn_detect(cn_arena *arena, const cn_integral *integral, float threshold, cn_peaks *peaks)
{
    cn_device *device = arena->device;
    const cn_integral_shape shape = integral->shape;
    const size_t most = (size_t)count_tiles(shape, 2, 2); /* no two peaks touch */
    cn_arena_reserve(arena, &peaks->points, most * sizeof(cn_keypoint));
    cn_arena_reserve(arena, &peaks->count, sizeof(uint32_t));
    cn_buffer_fill(device, peaks->count, 0, sizeof(uint32_t));
    if (device->info.kind != CN_CPU) {
        const cn_grid tiles = {.x = count_tiles(shape, CN_DETECT_TILE, CN_DETECT_TILE),
                               .group_size = CN_DETECT_GROUP};
        cn_launch_surf_detect(device, tiles, integral->sums, shape, threshold, peaks->points,
                              peaks->count);
        return;
    }
    cn_arena_reserve(arena, &peaks->scratch,
                     (size_t)cn_pool_threads(device->pool) * CN_PATCH_SUMS * sizeof(uint32_t));
    cn_detect_job job = {memory_of(integral->sums),
                         shape,
                         threshold,
                         memory_of(peaks->scratch),
                         memory_of(peaks->points),
                         memory_of(peaks->count)};
    cn_device_run(device, "surf_detect",
                  (size_t)count_tiles(shape, CN_PATCH_WIDTH, CN_PATCH_HEIGHT),
                  CN_SIMD_CHOOSE(device->simd_level, cn_cpu_detect), &job);
}

void cn_describe(cn_device *device, const cn_integral *integral, const cn_buffer *points,
                 int blocks, cn_buffer *descriptors)
{
    if (device->info.kind != CN_CPU) {
        const cn_grid grid = {.x = blocks * CN_BLOCK, .group_size = CN_DESCRIBE_GROUP};
        cn_launch_surf_describe(device, grid, integral->sums, integral->shape, points, descriptors);
        return;
    }
    cn_describe_job job = {memory_of(integral->sums), integral->shape, memory_of(points),
                           memory_of(descriptors)};
    cn_device_run(device, "surf_describe", (size_t)blocks * CN_BLOCK / CN_TASK_POINTS,
                  CN_SIMD_CHOOSE(device->simd_level, cn_cpu_describe), &job);
}

void cn_find_nearest(cn_arena *arena, cn_descriptors sought, cn_descriptors offered,
                     cn_surf_neighbours *neighbours)
{
    cn_device *device = arena->device;
    const int points = sought.blocks.all * CN_BLOCK;
    const size_t bytes = (size_t)points * sizeof(cn_nearest);
    cn_arena_reserve(arena, &neighbours->nearest, bytes);
    if (device->info.kind != CN_CPU) {
        const cn_grid grid = {
            .x = sought.blocks.all, .y = CN_MATCH_SHARES, .group_size = CN_MATCH_GROUP};
        cn_arena_reserve(arena, &neighbours->scratch, bytes * CN_MATCH_SHARES);
        cn_launch_surf_nearest(device, grid, sought.numbers, sought.blocks, offered.numbers,
                               offered.blocks, neighbours->scratch);
        cn_launch_surf_join_shares(device, (cn_grid){.x = points}, neighbours->scratch, points,
                                   neighbours->nearest);
        return;
    }
    cn_nearest_job job = {memory_of(sought.numbers), memory_of(offered.numbers), sought.blocks,
                          offered.blocks, memory_of(neighbours->nearest)};
    cn_device_run(device, "surf_nearest", (size_t)sought.blocks.all,
                  CN_SIMD_CHOOSE(device->simd_level, cn_cpu_find_nearest), &job);
}
