#include "similarity/histogram.h"

#include "core/arithmetic.h"
#include "similarity/histogram.cl.h"

#include <math.h>
#include <stdlib.h>

enum { TASK_PIXELS = 1 << 17, SHARED_ROWS = 32, SHARED_COLUMNS = 256, BINS = 8, BIN_LEVELS = 32 };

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

/* The distance goes by square roots, and those of these shares change evenly with the level. */
static void share_pixel(const uint8_t *pixel, int channels, const float *upper_shares, float *bins)
{
    int lower[3];
    float shares[3][2];
    for (int colour = 0; colour < 3; colour++) {
        const int level =
            CN_CLAMP(pixel[colour % channels] - BIN_LEVELS / 2, 0, (BINS - 1) * BIN_LEVELS - 1);
        lower[colour] = level / BIN_LEVELS;
        shares[colour][1] = upper_shares[level % BIN_LEVELS];
        shares[colour][0] = 1 - shares[colour][1];
    }
    for (int r = 0; r < 2; r++)
        for (int g = 0; g < 2; g++)
            for (int b = 0; b < 2; b++)
                bins[((lower[0] + r) * BINS + lower[1] + g) * BINS + lower[2] + b] +=
                    shares[0][r] * shares[1][g] * shares[2][b];
}

cornu_status cn_share_colours(cn_device *device, cn_byte_image image, cn_colour_counts *counts,
                              cn_error *error)
{
    const size_t row_bytes = (size_t)image.width * (size_t)image.channels;
    const size_t rows = CN_MIN(image.height, SHARED_ROWS),
                 columns = CN_MIN(image.width, SHARED_COLUMNS);
    float upper_shares[BIN_LEVELS], bins[CN_COLOUR_BINS] = {0};
    for (int i = 0; i < BIN_LEVELS; i++)
        upper_shares[i] = (float)((1 - cos(CN_PI * (i + 0.5) / BIN_LEVELS)) / 2);
    uint8_t *row = malloc(row_bytes);
    if (!row)
        return cn_out_of_memory(error);
    cornu_status status = CORNU_OK;
    for (size_t y = 0; status == CORNU_OK && y < rows; y++) {
        status = cn_buffer_read(device, image.samples,
                                (2 * y + 1) * (size_t)image.height / (2 * rows) * row_bytes, row,
                                row_bytes, error);
        for (size_t x = 0; status == CORNU_OK && x < columns; x++)
            share_pixel(row + x * (size_t)image.width / columns * (size_t)image.channels,
                        image.channels, upper_shares, bins);
    }
    free(row);
    for (int bin = 0; bin < CN_COLOUR_BINS; bin++)
        counts->bins[bin] = (uint32_t)(bins[bin] * 0x1p16f);
    return status;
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
