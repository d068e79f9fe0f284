/* SURF's detector on the CPU. Only three rows of responses exist at a time. */
#include "device/prelude.clh"
#include "similarity/surf/cpu_stages.h"

#define TILE_WIDTH CN_PATCH_WIDTH
#define TILE_HEIGHT CN_PATCH_HEIGHT
#include "similarity/surf/hessian.clh"

/* A row of one layer starts a pixel before the tile. */
enum { ROW = TILE_WIDTH + 2, PADDED_ROW = ROW + CN_MAX_LANES };

CN_INLINE void take_every(const uint32_t *source, size_t step, int count, uint32_t *restrict target)
{
    for (int x = 0; x < count; x++)
        target[x] = source[(size_t)x * step];
}

/* With a stride that is known, every corner of a filter is a constant away from one pointer. */
static void load_row(const cn_detect_job *job, tile where, int row, uint32_t *patch)
{
    const int left = where.left - CN_PEAK_MARGIN, y = where.top - CN_PEAK_MARGIN + row;
    const int count = min(SUMS_ACROSS, where.width + 1 - left);
    const uint32_t *source =
        job->sums + (((size_t)y * (size_t)job->shape.stride + (size_t)left) << where.octave);
    uint32_t *target = patch + (size_t)row * SUMS_ACROSS;
    if (where.octave == 0)
        take_every(source, 1, count, target);
    else if (where.octave == 1)
        take_every(source, 2, count, target);
    else
        take_every(source, (size_t)1 << where.octave, count, target);
    memset(target + count, 0, (size_t)(SUMS_ACROSS - count) * sizeof *target);
}

static void respond(const uint32_t *corners, int vectors, int octave, float *restrict responses)
{
    for (int x = 0; x < vectors * CN_MAX_LANES; x++)
        responses[x] = response(corners + x, 1, octave);
    for (int x = 0; x < vectors * CN_MAX_LANES; x++)
        responses[PADDED_ROW + x] = response(corners + x, 2, octave);
}

CN_INLINE rows moved(rows near, int x)
{
    return (rows){near.above + x, near.level + x, near.below + x, PADDED_ROW};
}

static void search_row(const cn_detect_job *job, tile where, int y, int across, rows near,
                       const uint32_t *corners)
{
    const float threshold = job->threshold;
    for (int first = 0; first < across; first += CN_MAX_LANES) {
        uint32_t tops = 0;
        static const uint32_t bits[CN_MAX_LANES] = {1,   2,   4,    8,    16,   32,   64,    128,
                                                    256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
#pragma GCC unroll 1
        for (int lane = 0; lane < CN_MAX_LANES; lane++)
            tops |= bits[lane] & -(uint32_t)tops_neighbours(moved(near, first + lane), threshold);
        for (; tops; tops &= tops - 1) {
            const int x = first + __builtin_ctz(tops);
            if (x < across)
                add_if_peak(corners + x, moved(near, x), where, where.left + x, y, job->points,
                            job->count);
        }
    }
}

void CN_SIMD_NAME(cn_cpu_detect)(void *argument, size_t index, int worker)
{
    const cn_detect_job *job = argument;
    const tile where = find_tile(job->shape, (int)index);
    const int across = min(TILE_WIDTH, where.width - CN_PEAK_MARGIN - where.left);
    const int down = min(TILE_HEIGHT, where.height - CN_PEAK_MARGIN - where.top);
    uint32_t *patch = job->patches + (size_t)worker * CN_PATCH_SUMS;
    _Alignas(64) float ring[3][2 * PADDED_ROW] = {0};

    for (int row = 0; row <= 2 * CN_FILTER_REACH; row++)
        load_row(job, where, row, patch);
    for (int row = 0; row < down + 2; row++) {
        const uint32_t *corners =
            patch + (size_t)(row + CN_FILTER_REACH) * SUMS_ACROSS + CN_FILTER_REACH;
        load_row(job, where, row + 2 * CN_FILTER_REACH + 1, patch);
        respond(corners, (across + 1) / CN_MAX_LANES + 1, where.octave, ring[row % 3]);
        if (row < 2)
            continue;
        const rows near = {ring[(row - 2) % 3], ring[(row - 1) % 3], ring[row % 3], PADDED_ROW};
        search_row(job, where, where.top + row - 2, across, moved(near, 1),
                   corners - SUMS_ACROSS + 1);
    }
}
