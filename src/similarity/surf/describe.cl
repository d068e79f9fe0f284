/* SURF's orientation and descriptor on a GPU. A group is a key point; a work-item is first a
 * direction, and then a number of the descriptor. */
#include "similarity/surf/types.h"

#ifdef ON_GPU

#include "similarity/surf/wavelets.clh"

/* Leaves each direction's sum in `windows`, and gives the longest as a unit vector. */
FUNCTION float2 orient(GLOBAL const uint32_t *sums, cn_integral_shape shape, cn_keypoint point,
                       LOCAL float4 *samples, LOCAL float2 *windows)
{
    const int id = LOCAL_ID, reach = wavelet_reach(point, 4);
    for (int i = id; i < COMPASS_SAMPLES; i += CN_DESCRIBE_GROUP) {
        const int middle =
            wavelet_middle(shape, point, make_float2(1, 0), i % COMPASS - COMPASS / 2,
                           i / COMPASS - COMPASS / 2, reach);
        const slopes slope = haar(sums, shape.stride, middle, reach);
        const float x = compass_weight(i) * slope.x, y = compass_weight(i) * slope.y;
        samples[i] = make_float4(x, y, WINDOW_COSINE * sqrtf(x * x + y * y), 0);
    }
    BARRIER();

    const float2 own = direction(id);
    float2 sum = make_float2(0, 0);
    for (int i = 0; i < COMPASS_SAMPLES; i++) {
        const float4 sample = samples[i];
        if (sample.x * own.x + sample.y * own.y > sample.z) {
            sum.x += sample.x;
            sum.y += sample.y;
        }
    }
    windows[id] = sum;
    BARRIER();

    float longest = -1;
    for (int i = 0; i < DIRECTIONS; i++) {
        const float2 window = windows[i];
        const float length = window.x * window.x + window.y * window.y;
        if (length > longest) {
            longest = length;
            sum = window;
        }
    }
    return unit_axis(sum.x, sum.y);
}

FUNCTION float sum_region(LOCAL const float *slopes_along_and_across)
{
    const int id = LOCAL_ID, column = id / 4 % REGIONS, row = id / 4 / REGIONS;
    LOCAL const float *first =
        slopes_along_and_across + (row * GRID + column) * REGION_STEP * 2 + id % 2;
    const uint32_t kept_bits = id & 2 ? 0x7fffffffu : 0xffffffffu; /* the magnitude, or all */
    float sum = 0;
    for (int v = 0; v < REGION_SAMPLES; v++) {
        float line = 0;
        UNROLL
        for (int u = 0; u < REGION_SAMPLES; u++)
            line +=
                bell[u + 1] * float_from_bits(float_bits(first[(v * GRID + u) * 2]) & kept_bits);
        sum += bell[v + 1] * line;
    }
    return sum * region_weights[row] * region_weights[column];
}

GROUP_KERNEL(CN_DESCRIBE_GROUP)
void surf_describe(GLOBAL const uint32_t *restrict sums, cn_integral_shape shape,
                   GLOBAL const cn_keypoint *restrict points, GLOBAL float *restrict descriptors)
{
    LOCAL_ARRAY(float4, compass, COMPASS_SAMPLES);
    LOCAL_ARRAY(float2, windows, DIRECTIONS);
    LOCAL_ARRAY(float, turned, 2 * GRID_SAMPLES);
    LOCAL_ARRAY(float, numbers, CN_DESCRIPTOR);
    const int id = LOCAL_ID;
    const cn_keypoint point = points[GROUP_X];
    GLOBAL float *number = descriptors + CN_DESCRIPTOR_AT(GROUP_X) + id * CN_BLOCK;
    if (point.scale == 0) {
        *number = 0;
        return;
    }
    const float2 axis = orient(sums, shape, point, compass, windows);

    /* Neighbouring work-items go the way that is nearer to a row, and so share cache lines. */
    const bool is_steep = fabsf(axis.y) > fabsf(axis.x);
    const int reach = wavelet_reach(point, 2);
    UNROLL
    for (int first = 0; first < GRID_SAMPLES; first += CN_DESCRIBE_GROUP) {
        const int fast = (first + id) % GRID, slow = (first + id) / GRID;
        const int i = is_steep ? fast * GRID + slow : slow * GRID + fast;
        const int middle = wavelet_middle(shape, point, axis, i % GRID - (GRID - 1) / 2.0f,
                                          i / GRID - (GRID - 1) / 2.0f, reach);
        const slopes slope = haar(sums, shape.stride, middle, reach);
        turned[2 * i] = slope.x * axis.x + slope.y * axis.y;
        turned[2 * i + 1] = slope.y * axis.x - slope.x * axis.y;
    }
    BARRIER();

    const float own = numbers[id] = sum_region(turned);
    BARRIER();
    float squares = 0;
    for (int i = 0; i < CN_DESCRIPTOR; i++)
        squares += numbers[i] * numbers[i];
    *number = squares > 0 ? own / sqrtf(squares) : 0;
}

#endif
