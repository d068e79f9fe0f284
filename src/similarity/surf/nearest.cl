/* The two nearest descriptors on a GPU, as a product of matrices that keeps only its maxima. */
#include "similarity/surf/nearest.clh"

#ifdef ON_GPU

#define QUADS (CN_BLOCK / 4) /* a work-item takes four points of each side */

FUNCTION void load_block(GLOBAL const float4 *blocks, int block, LOCAL float4 *target)
{
    UNROLL
    for (int first = 0; first < BLOCK_NUMBERS / 4; first += CN_MATCH_GROUP)
        target[first + LOCAL_ID] = blocks[block * (BLOCK_NUMBERS / 4) + first + LOCAL_ID];
}

FUNCTION void search_block(LOCAL const float4 *own, LOCAL const float4 *others, int first_point,
                           cn_nearest nearest[4])
{
    float dots[4][4] = {{0, 0, 0, 0}, {0, 0, 0, 0}, {0, 0, 0, 0}, {0, 0, 0, 0}};
#pragma unroll 8
    for (int number = 0; number < CN_DESCRIPTOR; number++) {
        const float4 a = own[number * QUADS], b = others[number * QUADS];
        const float sought[4] = {a.x, a.y, a.z, a.w}, offered[4] = {b.x, b.y, b.z, b.w};
        UNROLL
        for (int i = 0; i < 16; i++)
            dots[i / 4][i % 4] += sought[i / 4] * offered[i % 4];
    }
    UNROLL
    for (int i = 0; i < 16; i++) {
        const cn_nearest one = {dots[i / 4][i % 4], 0, first_point + i % 4};
        nearest[i / 4] = join_nearest(nearest[i / 4], one);
    }
}

/* A group is one block of the points sought, and one share of the blocks offered. */
GROUP_KERNEL(CN_MATCH_GROUP)
void surf_nearest(GLOBAL const float4 *restrict sought, cn_blocks sought_blocks,
                  GLOBAL const float4 *restrict offered, cn_blocks offered_blocks,
                  GLOBAL cn_nearest *restrict shares)
{
    LOCAL_ARRAY(float4, own, BLOCK_NUMBERS / 4);
    LOCAL_ARRAY(float4, others, BLOCK_NUMBERS / 4);
    const int id = LOCAL_ID, own_quad = id % QUADS, other_quad = id / QUADS;
    const block_range range = blocks_like(GROUP_X, sought_blocks, offered_blocks);
    cn_nearest nearest[4] = {{0, 0, -1}, {0, 0, -1}, {0, 0, -1}, {0, 0, -1}};
    load_block(sought, GROUP_X, own);
    for (int block = range.first + GROUP_Y; block < range.end; block += CN_MATCH_SHARES) {
        load_block(offered, block, others);
        BARRIER();
        search_block(own + own_quad, others + other_quad, block * CN_BLOCK + other_quad * 4,
                     nearest);
        BARRIER();
    }

    UNROLL
    for (int i = 0; i < 4; i++)
        others[other_quad * CN_BLOCK + own_quad * 4 + i] =
            make_float4(nearest[i].best, nearest[i].second, (float)nearest[i].point, 0);
    BARRIER();
    if (id >= CN_BLOCK)
        return;
    cn_nearest all = {0, 0, -1};
    for (int quad = 0; quad < QUADS; quad++) {
        const float4 packed = others[quad * CN_BLOCK + id];
        const cn_nearest part = {packed.x, packed.y, (int)packed.z};
        all = join_nearest(all, part);
    }
    shares[(GROUP_Y * sought_blocks.all + GROUP_X) * CN_BLOCK + id] = all;
}

#endif

ITEM_KERNEL void surf_join_shares(item_id item, GLOBAL const cn_nearest *shares, int points,
                                  GLOBAL cn_nearest *nearest)
{
    cn_nearest all = shares[item.x];
    UNROLL
    for (int share = 1; share < CN_MATCH_SHARES; share++)
        all = join_nearest(all, shares[share * points + item.x]);
    nearest[item.x] = all;
}
