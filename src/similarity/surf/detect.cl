/* SURF's detector on a GPU. A group searches one tile, wholly in local memory. */
#include "similarity/surf/types.h"

#ifdef ON_GPU

#define TILE_WIDTH CN_DETECT_TILE
#define TILE_HEIGHT CN_DETECT_TILE
#define SUMS_ACROSS (CN_DETECT_TILE + 2 * CN_PEAK_MARGIN + 1)
#define SUMS_DOWN SUMS_ACROSS
#include "similarity/surf/hessian.clh"

#define SIDE (CN_DETECT_TILE + 2) /* of the responses */
#define LAYER (SIDE * SIDE)

FUNCTION rows rows_at(LOCAL const float *responses, int index)
{
    const rows near = {responses + index - SIDE, responses + index, responses + index + SIDE,
                       LAYER};
    return near;
}

FUNCTION int corner_of(int index)
{
    return (index / SIDE + CN_FILTER_REACH) * SUMS_ACROSS + index % SIDE + CN_FILTER_REACH;
}

GROUP_KERNEL_RESIDENT(CN_DETECT_GROUP, 4)
void surf_detect(GLOBAL const uint32_t *restrict sums, cn_integral_shape shape, float threshold,
                 GLOBAL cn_keypoint *points, GLOBAL uint32_t *count)
{
    LOCAL_ARRAY(uint32_t, patch, SUMS_ACROSS * SUMS_DOWN);
    LOCAL_ARRAY(float, responses, 2 * LAYER);
    LOCAL_ARRAY(int, candidates, CN_DETECT_TILE *CN_DETECT_TILE / 4);
    LOCAL_ARRAY(uint32_t, candidate_count, 1);
    const int id = LOCAL_ID;
    const tile where = find_tile(shape, GROUP_X);
    if (id == 0)
        candidate_count[0] = 0;
    UNROLL
    for (int first = 0; first < SUMS_ACROSS * SUMS_DOWN; first += CN_DETECT_GROUP) {
        const int index = first + id;
        const int x = min(where.left - CN_PEAK_MARGIN + index % SUMS_ACROSS, where.width);
        const int y = min(where.top - CN_PEAK_MARGIN + index / SUMS_ACROSS, where.height);
        if (index < SUMS_ACROSS * SUMS_DOWN)
            patch[index] = sums[((size_t)y * shape.stride + x) << where.octave];
    }
    BARRIER();

    for (int index = id; index < LAYER; index += CN_DETECT_GROUP) {
        responses[index] = response(patch + corner_of(index), 1, where.octave);
        responses[LAYER + index] = response(patch + corner_of(index), 2, where.octave);
    }
    BARRIER();

    /* Gathered first, so that they fill one warp instead of holding up many. */
    const int across = min(CN_DETECT_TILE, where.width - CN_PEAK_MARGIN - where.left);
    const int down = min(CN_DETECT_TILE, where.height - CN_PEAK_MARGIN - where.top);
    for (int index = SIDE + id; index < SIDE * (down + 1); index += CN_DETECT_GROUP)
        if (index % SIDE >= 1 && index % SIDE <= across &&
            fmaxf(responses[index], responses[LAYER + index]) > threshold &&
            tops_neighbours(rows_at(responses, index), threshold))
            candidates[atomic_add_u32(&candidate_count[0], 1)] = index;
    BARRIER();

    if (id < (int)candidate_count[0]) {
        const int index = candidates[id];
        add_if_peak(patch + corner_of(index), rows_at(responses, index), where,
                    where.left - 1 + index % SIDE, where.top - 1 + index / SIDE, points, count);
    }
}

#endif
