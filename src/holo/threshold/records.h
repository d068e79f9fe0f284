/* What the threshold method's kernels and its host code share. Sums that many items add to are
 * integers, so that they do not depend on the order. Lengths are in pixels and planes. */
#ifndef CN_HOLO_THRESHOLD_RECORDS_H
#define CN_HOLO_THRESHOLD_RECORDS_H

#ifndef ON_GPU
#include <stdint.h>
#endif

#define CN_NO_INDEX 0xffffffffu

/* Candidate thresholds are (level + 1) / CN_LEVELS. */
#define CN_LEVELS 64

/* The survey's sums, CN_LEVELS of each kind. For the mask "minimum image < threshold": */
#define CN_SUM_MERIT 0     /* its Tenengrad times the greatest Tenengrad along z */
#define CN_SUM_EDGES 1     /* pixels where its Tenengrad is not zero */
#define CN_SUM_GRADIENT 2  /* its Tenengrad */
#define CN_SUM_DARK 3      /* pixels that it gains at this level */
#define CN_SUM_SHARPNESS 4 /* a histogram of the greatest Tenengrad, which ignores the mask */
#define CN_SUM_KINDS 5

/* That histogram's bins are half an octave wide, from 2^-30 up. */
#define CN_LEAST_SHARPNESS_EXPONENT (-30)

/* The planes of the sweep, with z in depths of focus. */
typedef struct cn_depths {
    int32_t planes;
    float first, step;
} cn_depths;

/* Consecutive dark voxels of one pixel. Their number hardly grows as the planes get closer. */
typedef struct cn_streak {
    uint32_t pixel;
    uint32_t previous; /* the pixel's streak before this one, or CN_NO_INDEX */
    int32_t first, last;
    float darkest;       /* amplitude */
    float sharpness;     /* the greatest Tenengrad */
    float end_sharpness; /* the same, on the first and last planes of the sweep only */
    float weight;        /* sum of Tenengrad^4, which peaks sharply at the focus */
    float moment;        /* the same sum, each term times (plane - first) */
} cn_streak;

/* What is known about a set of streaks before it is given a cn_region. */
typedef struct cn_seed {
    uint64_t energy;    /* sum of the streaks' sharpness^2, in units of 1 / CN_ENERGY_SCALE */
    uint32_t sharpness; /* the greatest, as a float's bits */
    uint32_t region;    /* index, or CN_NO_INDEX */
} cn_seed;

#define CN_ENERGY_SCALE 1099511627776.0f
#define CN_WEIGHT_SCALE 65536.0f

/* Sums over the streaks that cross a region's plane of best focus. */
typedef struct cn_section {
    uint64_t area, x, y, xx, xy, yy;
    uint64_t depth, depth_x, depth_y; /* weighted by how far each streak is under the threshold */
} cn_section;

/* Pixels from left to right and from top to bottom, all included. */
typedef struct cn_box {
    uint32_t left, top, right, bottom;
} cn_box;

typedef struct cn_region {
    uint64_t weight, moment; /* moment / weight is the plane of best focus */
    uint64_t energy;         /* as in cn_seed */
    uint64_t voxels;
    cn_box box;
    cn_section section;
    float sharpness;
    uint32_t end_sharpness, darkest; /* as floats' bits; darkest is in the section */
    uint32_t unused;                 /* so that no byte is undefined */
} cn_region;

/* The planes that one patch of the minimum image spans, and its place in the table of depths. */
typedef struct cn_plane_span {
    uint32_t first, last, offset;
} cn_plane_span;

#endif
