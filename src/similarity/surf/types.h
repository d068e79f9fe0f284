/* SURF's records and sizes, shared by kernels and host. */
#ifndef CN_SIMILARITY_SURF_TYPES_H
#define CN_SIMILARITY_SURF_TYPES_H

#define CN_GREY(red, green, blue) ((77 * (red) + 150 * (green) + 29 * (blue) + 128) >> 8)

/* An integral image has height + 1 rows of width + 1 sums, each of the pixels above and to the left
 * of it. Sums wrap at 2^32, which leaves the sum of a box exact. */
typedef struct cn_integral_shape {
    int width, height; /* of the image */
    int stride;
} cn_integral_shape;

#define CN_INTEGRAL_GROUP 256
#define CN_INTEGRAL_STRIP 32 /* rows that are summed together */

/* Each octave has half the resolution of the one before, and the same four filters. */
#define CN_OCTAVES 4
#define CN_FILTER_REACH 13 /* of the largest filter, from its centre */
#define CN_PEAK_MARGIN (CN_FILTER_REACH + 1)
#define CN_TILES_ALONG(pixels, tile)                                                               \
    ((pixels) > 2 * CN_PEAK_MARGIN ? ((pixels)-2 * CN_PEAK_MARGIN + (tile)-1) / (tile) : 0)

#define CN_DETECT_GROUP 256
#define CN_DETECT_TILE 30 /* pixels across, whose responses and their neighbours' fill a warp */

/* A key point; with scale 0, the padding of a block. */
typedef struct cn_keypoint {
    float x, y, scale;
    float strength;
    unsigned place; /* unique in an image: its pixel, its octave and CN_BRIGHT */
} cn_keypoint;

#define CN_BRIGHT 0x80000000u /* a blob that is brighter than its surroundings */

/* Descriptors lie in blocks: the first number of each point of the block, then the second, ... */
#define CN_DESCRIPTOR 64
#define CN_BLOCK 64
#define CN_DESCRIPTOR_AT(point) ((point) / CN_BLOCK * CN_BLOCK * CN_DESCRIPTOR + (point) % CN_BLOCK)

#define CN_DESCRIBE_GROUP 64

/* Dark blobs have the first blocks, and bright ones the rest. Only like are matched with like. */
typedef struct cn_blocks {
    int dark, all;
} cn_blocks;

/* The two greatest dot products with a descriptor. They start at 0, with point -1. */
typedef struct cn_nearest {
    float best, second;
    int point;
} cn_nearest;

#define CN_MATCH_GROUP 256
#define CN_MATCH_SHARES 8 /* groups that divide the candidates of one block among them */

#endif
