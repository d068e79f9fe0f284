/* The two nearest descriptors on the CPU. Each lane keeps the maxima of its own candidates. */
#include "device/prelude.clh"
#include "similarity/surf/cpu_stages.h"
#include "similarity/surf/nearest.clh"

/* Points sought, by vectors of points offered: as many dot products as the registers hold. */
enum { POINTS = 4, VECTORS = CN_LANES == 16 ? 4 : 2 };

typedef struct lanes {
    cn_floats best, second;
    cn_ints first_point; /* of the vector that had the best */
} lanes;

CN_INLINE void search(const float *sought, const float *offered, int first_point, lanes *nearest)
{
    cn_floats dots[POINTS][VECTORS] = {0};
    for (int at = 0; at < BLOCK_NUMBERS; at += CN_BLOCK) {
        UNROLL
        for (int i = 0; i < POINTS * VECTORS; i++)
            dots[i / VECTORS][i % VECTORS] +=
                sought[at + i / VECTORS] * cn_load(&offered[at + i % VECTORS * CN_LANES]);
    }
    UNROLL
    for (int i = 0; i < POINTS * VECTORS; i++) {
        lanes *own = &nearest[i / VECTORS];
        const cn_floats dot = dots[i / VECTORS][i % VECTORS];
        const cn_ints better = dot > own->best;
        own->first_point =
            (better & (first_point + i % VECTORS * CN_LANES)) | (~better & own->first_point);
        own->second = cn_greater(own->second, cn_lesser(own->best, dot));
        own->best = cn_greater(own->best, dot);
    }
}

void CN_SIMD_NAME(cn_cpu_find_nearest)(void *argument, size_t block, int worker)
{
    (void)worker;
    const cn_nearest_job *job = argument;
    const block_range range = blocks_like((int)block, job->sought_blocks, job->offered_blocks);
    const float *sought = job->sought + CN_DESCRIPTOR_AT(block * CN_BLOCK);
    lanes nearest[CN_BLOCK] = {0};
    for (int other = range.first * CN_BLOCK; other < range.end * CN_BLOCK;
         other += VECTORS * CN_LANES)
        for (int point = 0; point < CN_BLOCK; point += POINTS)
            search(sought + point, job->offered + CN_DESCRIPTOR_AT((size_t)other), other,
                   nearest + point);

    for (int point = 0; point < CN_BLOCK; point++) {
        const lanes *own = &nearest[point];
        cn_nearest all = {0, 0, -1};
        for (int lane = 0; lane < CN_LANES; lane++)
            all = join_nearest(all, (cn_nearest){own->best[lane], own->second[lane],
                                                 own->first_point[lane] + lane});
        job->nearest[block * CN_BLOCK + (size_t)point] = all;
    }
}
