/* SURF's orientation and descriptor on the CPU. Vectors do all but fetch the wavelets' corners,
 * where gathers are no faster than plain loads. */
#include "device/prelude.clh"
#include "similarity/surf/cpu_stages.h"
#include "similarity/surf/wavelets.clh"

/* What all points share. */
typedef struct layout {
    float compass_u[COMPASS_SAMPLES], compass_v[COMPASS_SAMPLES], compass_weights[COMPASS_SAMPLES];
    float direction_x[DIRECTIONS], direction_y[DIRECTIONS];
    float grid_u[GRID_SAMPLES], grid_v[GRID_SAMPLES];
} layout;

static void lay_out(layout *places)
{
    for (int i = 0; i < COMPASS_SAMPLES; i++) {
        const int u = i % COMPASS - COMPASS / 2, v = i / COMPASS - COMPASS / 2;
        places->compass_u[i] = (float)u;
        places->compass_v[i] = (float)v;
        places->compass_weights[i] = compass_weight(i);
    }
    for (int i = 0; i < DIRECTIONS; i++) {
        places->direction_x[i] = direction(i).x;
        places->direction_y[i] = direction(i).y;
    }
    for (int v = 0; v < GRID; v++)
        for (int u = 0; u < GRID; u++) {
            places->grid_u[v * GRID + u] = (float)u - (GRID - 1) / 2.0f;
            places->grid_v[v * GRID + u] = (float)v - (GRID - 1) / 2.0f;
        }
}

typedef struct samples {
    int32_t x[GRID_SAMPLES], y[GRID_SAMPLES];
} samples;

CN_INLINE void sample(const cn_describe_job *job, cn_keypoint point, float2 axis, float side,
                      const float *u, const float *v, int count, samples *restrict found)
{
    const cn_integral_shape shape = job->shape;
    const int reach = wavelet_reach(point, side);
    int middles[GRID_SAMPLES];
    for (int i = 0; i < count; i++)
        middles[i] = wavelet_middle(shape, point, axis, u[i], v[i], reach);
    for (int i = 0; i < count; i++) {
        const slopes slope = haar(job->sums, shape.stride, middles[i], reach);
        found->x[i] = slope.x;
        found->y[i] = slope.y;
    }
}

static float2 orient(const cn_describe_job *job, const layout *places, cn_keypoint point)
{
    samples found;
    sample(job, point, make_float2(1, 0), 4, places->compass_u, places->compass_v, COMPASS_SAMPLES,
           &found);
    float x[COMPASS_SAMPLES], y[COMPASS_SAMPLES], least[COMPASS_SAMPLES];
    for (int i = 0; i < COMPASS_SAMPLES; i++) {
        x[i] = places->compass_weights[i] * (float)found.x[i];
        y[i] = places->compass_weights[i] * (float)found.y[i];
        least[i] = WINDOW_COSINE * sqrtf(x[i] * x[i] + y[i] * y[i]);
    }

    float sum_x[DIRECTIONS], sum_y[DIRECTIONS];
    for (int first = 0; first < DIRECTIONS; first += 2 * CN_LANES) {
        cn_floats window_x[2] = {0}, window_y[2] = {0};
        for (int i = 0; i < COMPASS_SAMPLES; i++)
            for (int part = 0; part < 2; part++) {
                const int at = first + part * CN_LANES;
                const cn_ints inside = x[i] * cn_load(places->direction_x + at) +
                                           y[i] * cn_load(places->direction_y + at) >
                                       least[i];
                window_x[part] += (cn_floats)(inside & (cn_ints)cn_splat(x[i]));
                window_y[part] += (cn_floats)(inside & (cn_ints)cn_splat(y[i]));
            }
        memcpy(sum_x + first, window_x, sizeof window_x);
        memcpy(sum_y + first, window_y, sizeof window_y);
    }

    int best = 0;
    float longest = -1;
    for (int i = 0; i < DIRECTIONS; i++) {
        const float length = sum_x[i] * sum_x[i] + sum_y[i] * sum_y[i];
        best = length > longest ? i : best;
        longest = fmaxf(length, longest);
    }
    return unit_axis(sum_x[best], sum_y[best]);
}

/* One row of regions: down each column of samples first, and then along. */
static void sum_regions(const float *along, const float *across, int row, float *restrict numbers)
{
    float columns[GRID][4];
    for (int u = 0; u < GRID; u++) {
        float sums[4] = {0};
        UNROLL
        for (int v = 0; v < REGION_SAMPLES; v++) {
            const int i = (row * REGION_STEP + v) * GRID + u;
            sums[0] += bell[v + 1] * along[i];
            sums[1] += bell[v + 1] * across[i];
            sums[2] += bell[v + 1] * fabsf(along[i]);
            sums[3] += bell[v + 1] * fabsf(across[i]);
        }
        for (int kind = 0; kind < 4; kind++)
            columns[u][kind] = sums[kind];
    }
    for (int column = 0; column < REGIONS; column++)
        for (int kind = 0; kind < 4; kind++) {
            float sum = 0;
            for (int u = 0; u < REGION_SAMPLES; u++)
                sum += bell[u + 1] * columns[column * REGION_STEP + u][kind];
            numbers[(row * REGIONS + column) * 4 + kind] =
                sum * region_weights[row] * region_weights[column];
        }
}

static void describe(const cn_describe_job *job, const layout *places, cn_keypoint point,
                     float *descriptor)
{
    const float2 axis = orient(job, places, point);
    samples found;
    sample(job, point, axis, 2, places->grid_u, places->grid_v, GRID_SAMPLES, &found);
    float along[GRID_SAMPLES], across[GRID_SAMPLES], numbers[CN_DESCRIPTOR], squares = 0;
    for (int i = 0; i < GRID_SAMPLES; i++) {
        along[i] = (float)found.x[i] * axis.x + (float)found.y[i] * axis.y;
        across[i] = (float)found.y[i] * axis.x - (float)found.x[i] * axis.y;
    }
    for (int row = 0; row < REGIONS; row++)
        sum_regions(along, across, row, numbers);
    for (int i = 0; i < CN_DESCRIPTOR; i++)
        squares += numbers[i] * numbers[i];
    const float gain = squares > 0 ? 1 / sqrtf(squares) : 0;
    for (size_t i = 0; i < CN_DESCRIPTOR; i++)
        descriptor[i * CN_BLOCK] = gain * numbers[i];
}

void CN_SIMD_NAME(cn_cpu_describe)(void *argument, size_t task, int worker)
{
    (void)worker;
    const cn_describe_job *job = argument;
    layout places;
    lay_out(&places);
    for (size_t i = task * CN_TASK_POINTS; i < (task + 1) * CN_TASK_POINTS; i++)
        describe(job, &places, job->points[i], job->descriptors + CN_DESCRIPTOR_AT(i));
}
