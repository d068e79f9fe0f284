#include "holo/cpu_projection.h"

#include "core/arithmetic.h"
#include "fft/cpu_lanes.h"

#include <math.h>

/* Rows that are taken together and share their sums. */
enum { STRIP = CN_LANES == 16 ? 4 : 2 };

#define LANE_BEFORE(i) ((i) + CN_LANES - 1)
#define LANE_AFTER(i) ((i) + 1)

/* Plane numbers are moved as bits. */
typedef struct extremes {
    cn_floats least, least_plane, sharpest, sharpest_plane;
} extremes;

/* The maps all start in the same sets of the cache, so a task works on an interleaved copy. */
typedef struct patch {
    int left, right, top, bottom;
    extremes seen[CN_PATCH_HEIGHT / STRIP][CN_PATCH_WIDTH / CN_LANES][STRIP];
} patch;

/* A strip of one plane. */
typedef struct strip {
    const float *rows[STRIP + 2]; /* from the one above to the one below */
    int width;
    ptrdiff_t to_next_plane;
    cn_floats plane;
} strip;

/* Pixels past the end repeat the last. */
CN_INLINE cn_floats load_clamped(const float *row, int x, int width)
{
    const cn_floats last = cn_splat(row[width - 1]);
    if (x >= width)
        return last;
    return cn_select(cn_lane_numbers() < width - x, cn_load_some(row + x, width - x), last);
}

CN_INLINE void compare(extremes *seen, cn_floats amplitude, cn_floats tenengrad, cn_floats plane)
{
    seen->least_plane = cn_select(amplitude < seen->least, plane, seen->least_plane);
    seen->least = cn_lesser(amplitude, seen->least);
    seen->sharpest_plane = cn_select(tenengrad > seen->sharpest, plane, seen->sharpest_plane);
    seen->sharpest = cn_greater(tenengrad, seen->sharpest);
}

/* Takes the vectors at x, and moves `previous` and `current` on. `inside` promises that these and
 * the next ones lie wholly in the frame. */
CN_INLINE void add_vectors(extremes *seen, const strip *part, int x, bool inside,
                           cn_floats *previous, cn_floats *current)
{
    cn_floats slope[STRIP + 2], sum[STRIP + 2];
    CN_UNROLL
    for (int i = 0; i < STRIP + 2; i++) {
        const float *row = part->rows[i];
        const cn_floats next =
            inside ? cn_load(row + x + CN_LANES) : load_clamped(row, x + CN_LANES, part->width);
        const cn_floats before = CN_SHUFFLE(previous[i], current[i], LANE_BEFORE);
        const cn_floats after = CN_SHUFFLE(current[i], next, LANE_AFTER);
        slope[i] = after - before;
        sum[i] = before + after + 2 * current[i];
        previous[i] = current[i];
        current[i] = next;
        __builtin_prefetch(row + x + part->to_next_plane, 0, 2);
    }
    CN_UNROLL
    for (int i = 0; i < STRIP; i++) {
        const cn_floats across = slope[i] + slope[i + 2] + 2 * slope[i + 1];
        const cn_floats down = sum[i + 2] - sum[i];
        compare(seen + i, previous[i + 1], (across * across + down * down) * (1.0f / 64),
                part->plane);
    }
}

static void add_strip(extremes (*seen)[STRIP], strip part, int left, int right)
{
    cn_floats previous[STRIP + 2], current[STRIP + 2];
    CN_UNROLL
    for (int i = 0; i < STRIP + 2; i++) {
        previous[i] = cn_splat(part.rows[i][CN_MAX(left - 1, 0)]);
        current[i] = load_clamped(part.rows[i], left, part.width);
    }
    int x = left;
    for (; x < right && x + 2 * CN_LANES <= part.width; x += CN_LANES)
        add_vectors(*seen++, &part, x, true, previous, current);
    for (; x < right; x += CN_LANES)
        add_vectors(*seen++, &part, x, false, previous, current);
}

CN_INLINE extremes *seen_at(patch *area, int x, int y)
{
    const unsigned column = (unsigned)(x - area->left), row = (unsigned)(y - area->top);
    return &area->seen[row / STRIP][column / CN_LANES][row % STRIP];
}

CN_INLINE float *pixel_of(const cn_projection *projection, const cn_buffer *map, int x, int y)
{
    return (float *)map->memory + (ptrdiff_t)y * projection->width + x;
}

static void read_patch(const cn_projection *maps, bool anew, patch *area)
{
    for (int y = area->top; y < CN_ROUND_UP(area->bottom, STRIP); y++) {
        for (int x = area->left; x < area->right; x += CN_LANES) {
            const int count = area->right - x;
            extremes *seen = seen_at(area, x, y);
            if (anew || y >= area->bottom) {
                *seen = (extremes){.least = cn_splat(INFINITY)};
                continue;
            }
            seen->least = cn_load_some(pixel_of(maps, maps->minimum, x, y), count);
            seen->least_plane = cn_load_some(pixel_of(maps, maps->minimum_plane, x, y), count);
            seen->sharpest = cn_load_some(pixel_of(maps, maps->sharpness, x, y), count);
            seen->sharpest_plane = cn_load_some(pixel_of(maps, maps->sharpness_plane, x, y), count);
        }
    }
}

static void write_patch(const cn_projection *maps, patch *area)
{
    for (int y = area->top; y < area->bottom; y++) {
        for (int x = area->left; x < area->right; x += CN_LANES) {
            const int count = area->right - x;
            const extremes *seen = seen_at(area, x, y);
            cn_store_some(pixel_of(maps, maps->minimum, x, y), seen->least, count);
            cn_store_some(pixel_of(maps, maps->minimum_plane, x, y), seen->least_plane, count);
            cn_store_some(pixel_of(maps, maps->sharpness, x, y), seen->sharpest, count);
            cn_store_some(pixel_of(maps, maps->sharpness_plane, x, y), seen->sharpest_plane, count);
        }
    }
}

static void project_patch(void *argument, size_t index, int worker)
{
    (void)worker;
    const cn_projection_job *job = argument;
    const int width = job->projection->width, height = job->projection->height;
    const int across = CN_DIVIDE_UP(width, CN_PATCH_WIDTH);
    const ptrdiff_t pixels = (ptrdiff_t)width * height;
    patch area;
    area.left = (int)index % across * CN_PATCH_WIDTH;
    area.top = (int)index / across * CN_PATCH_HEIGHT;
    area.right = CN_MIN(area.left + CN_PATCH_WIDTH, width);
    area.bottom = CN_MIN(area.top + CN_PATCH_HEIGHT, height);

    read_patch(job->projection, job->first == 0, &area);
    for (int plane = 0; plane < job->count; plane++) {
        const float *amplitudes = (const float *)job->amplitudes->memory + plane * pixels;
        strip part = {.width = width,
                      .to_next_plane = plane + 1 < job->count ? pixels : 0,
                      .plane = (cn_floats)((cn_ints){0} + job->first + plane)};
        for (int y = area.top; y < area.bottom; y += STRIP) {
            for (int i = 0; i < STRIP + 2; i++)
                part.rows[i] = amplitudes + (ptrdiff_t)CN_CLAMP(y + i - 1, 0, height - 1) * width;
            add_strip(area.seen[(y - area.top) / STRIP], part, area.left, area.right);
        }
    }
    write_patch(job->projection, &area);
}

const cn_task CN_SIMD_NAME(cn_project_patch) = project_patch;
