#include "similarity/histogram.h"

#include "core/arithmetic.h"
#include "similarity/histogram.cl.h"

#include <math.h>

enum { TASK_PIXELS = 1 << 17 };

typedef struct count_job {
    cn_colour_counter *count;
    cn_byte_image image;
    uint32_t *bins;
} count_job;

static void count_part(void *argument, size_t part, int worker)
{
    (void)worker;
    const count_job *job = argument;
    const cn_byte_image image = job->image;
    const int first = (int)part * TASK_PIXELS;
    job->count((const uint8_t *)image.samples->memory + (size_t)first * (size_t)image.channels,
               CN_MIN(TASK_PIXELS, image.width * image.height - first), image.channels, job->bins);
}

cornu_status cn_count_colours(cn_device *device, cn_byte_image image, cn_buffer *scratch,
                              cn_colour_counts *counts, cn_error *error)
{
    const int pixels = image.width * image.height;
    if (device->info.kind == CN_CPU) {
        *counts = (cn_colour_counts){0};
        count_job job = {CN_SIMD_CHOOSE(device->simd_level, cn_cpu_count_colours), image,
                         counts->bins};
        cn_device_run(device, "count_colours", (size_t)CN_DIVIDE_UP(pixels, TASK_PIXELS),
                      count_part, &job);
        return cn_device_status(device, error);
    }
    const cn_grid grid = {.x = CN_DIVIDE_UP(pixels, CN_HISTOGRAM_GROUP_PIXELS),
                          .group_size = CN_HISTOGRAM_GROUP};
    cn_buffer_fill(device, scratch, 0, sizeof *counts);
    cn_launch_count_colours(device, grid, image.samples, pixels, image.channels, scratch);
    return cn_buffer_read(device, scratch, 0, counts, sizeof *counts, error);
}

/* As half the sum of (sqrt a - sqrt b)^2, which is the same, but exactly 0 for equal shares. */
double cn_bhattacharyya_distance(const cn_colour_counts *a, const cn_colour_counts *b)
{
    double total_a = 0, total_b = 0, sum = 0;
    for (int bin = 0; bin < CN_COLOUR_BINS; bin++) {
        total_a += a->bins[bin];
        total_b += b->bins[bin];
    }
    for (int bin = 0; bin < CN_COLOUR_BINS; bin++) {
        const double difference = sqrt(a->bins[bin] / total_a) - sqrt(b->bins[bin] / total_b);
        sum += difference * difference;
    }
    return fmin(sqrt(sum / 2), 1);
}
