/* SURF's detector on the CPU. Only three rows of responses exist at a time. */
#include "device/prelude.clh"
#include "similarity/surf/cpu_stages.h"

#define TILE_WIDTH CN_PATCH_WIDTH
#define TILE_HEIGHT CN_PATCH_HEIGHT
#define SUMS_ACROSS CN_PATCH_STRIDE
#include "similarity/surf/hessian.clh"

/* A row of one layer starts a pixel before the tile. */
enum { ROW = TILE_WIDTH + 2, PADDED_ROW = ROW + CN_MAX_LANES };
enum { ROWS_AHEAD = 3 };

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
    if (y + ROWS_AHEAD <= where.height) { /* the rows are too short for the processor to foresee */
        const uint32_t *ahead = source + (((size_t)job->shape.stride * ROWS_AHEAD) << where.octave);
        for (int x = 0; x < (count - 1) << where.octave; x += 16)
            __builtin_prefetch(ahead + x, 0, 2);
    }
    if (where.octave == 0)
        take_every(source, 1, count, target);
    else if (where.octave == 1)
        take_every(source, 2, count, target);
    else
        take_every(source, (size_t)1 << where.octave, count, target);
    memset(target + count, 0, (size_t)(SUMS_ACROSS - count) * sizeof *target);
}

/* The box filters taken apart: down the columns first, where vectors are aligned, and then along.
 * That needs 20 loads, where box_filters needs 32. `level` starts a row of the patch. */
CN_INLINE void respond(const uint32_t *level, int vectors, int layer, int octave,
                       float *restrict responses)
{
    const int lobe = 3 + 2 * layer, inner = lobe / 2, outer = inner + lobe, side = lobe - 1;
    const ptrdiff_t down = SUMS_ACROSS;
    _Alignas(64) uint32_t xx[SUMS_ACROSS], yy[SUMS_ACROSS], xy[SUMS_ACROSS];
    for (int x = 0; x < SUMS_ACROSS; x++) {
        const uint32_t *at = level + x;
        xx[x] = at[(side + 1) * down] - at[-side * down];
        yy[x] = at[(outer + 1) * down] - at[-outer * down] -
                3 * (at[(inner + 1) * down] - at[-inner * down]);
        xy[x] = at[(lobe + 1) * down] - at[down] - at[0] + at[-lobe * down];
    }
    for (int i = 0; i < min(vectors * CN_MAX_LANES, ROW); i++) {
        const int x = i + CN_FILTER_REACH;
        const curvatures c = {
            (int32_t)(xx[x + outer + 1] - xx[x - outer] - 3 * (xx[x + inner + 1] - xx[x - inner])),
            (int32_t)(yy[x + side + 1] - yy[x - side]),
            (int32_t)(xy[x + lobe + 1] - xy[x + 1] - xy[x] + xy[x - lobe])};
        responses[i] = determinant_of(c, layer, octave);
    }
}

CN_INLINE rows moved(rows near, int x)
{
    return (rows){near.above + x, near.level + x, near.below + x, PADDED_ROW};
}

CN_INLINE uint32_t bits_of(cn_ints mask)
{
#if CN_LANES == 16
    return _mm512_movepi32_mask((__m512i)mask);
#elif defined CN_X86
    return (uint32_t)CN_X86(movemask)((cn_floats)mask);
#else
    uint32_t bits = 0;
    for (int lane = 0; lane < CN_LANES; lane++)
        bits |= (uint32_t)mask[lane] & 1u << lane;
    return bits;
#endif
}

CN_INLINE cn_floats greater_layer(const float *row)
{
    return cn_greater(cn_load(row), cn_load(row + PADDED_ROW));
}

/* Vectors pick the pixels that no nearest neighbour tops, and the full test judges those few. */
static void search_row(const cn_detect_job *job, tile where, int y, int across, rows near,
                       const uint32_t *corners)
{
    const float threshold = job->threshold;
    for (int first = 0; first < across; first += CN_LANES) {
        const rows here = moved(near, first);
        const cn_floats own = greater_layer(here.level);
        uint32_t tops = bits_of(own > threshold);
        if (!tops)
            continue;
        tops &= bits_of(own >= cn_greater(greater_layer(here.above), greater_layer(here.below)));
        tops &= bits_of(own >=
                        cn_greater(greater_layer(here.level - 1), greater_layer(here.level + 1)));
        for (; tops; tops &= tops - 1) {
            const int x = first + __builtin_ctz(tops);
            if (x < across && tops_neighbours(moved(near, x), threshold))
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
    const int vectors = (across + 1) / CN_MAX_LANES + 1;
    uint32_t *patch = job->patches + (size_t)worker * CN_PATCH_SUMS;
    _Alignas(64) float ring[3][2 * PADDED_ROW] = {0};

    for (int row = 0; row <= 2 * CN_FILTER_REACH; row++)
        load_row(job, where, row, patch);
    for (int row = 0; row < down + 2; row++) {
        const uint32_t *level = patch + (size_t)(row + CN_FILTER_REACH) * SUMS_ACROSS;
        load_row(job, where, row + 2 * CN_FILTER_REACH + 1, patch);
        respond(level, vectors, 1, where.octave, ring[row % 3]);
        respond(level, vectors, 2, where.octave, ring[row % 3] + PADDED_ROW);
        if (row < 2)
            continue;
        const rows near = {ring[(row - 2) % 3], ring[(row - 1) % 3], ring[row % 3], PADDED_ROW};
        search_row(job, where, where.top + row - 2, across, moved(near, 1),
                   level - SUMS_ACROSS + CN_PEAK_MARGIN);
    }
}
