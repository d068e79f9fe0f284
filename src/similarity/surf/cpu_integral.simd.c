/* Integral images on the CPU. A row of sums is the running total of the sums of the columns. */
#include "core/arithmetic.h"
#include "similarity/surf/cpu_stages.h"

static const uint8_t *grey_row(const cn_integral_job *job, int y)
{
    return (job->channels == 1 ? job->samples : job->grey) + (size_t)y * (size_t)job->shape.width;
}

static void make_grey(const uint8_t *rgb, int width, uint8_t *restrict grey)
{
    for (int x = 0; x < width; x++, rgb += 3)
        grey[x] = (uint8_t)CN_GREY(rgb[0], rgb[1], rgb[2]);
}

static void add_row(const uint8_t *grey, int width, uint32_t *restrict columns)
{
    for (int x = 0; x < width; x++)
        columns[x] += grey[x];
}

void CN_SIMD_NAME(cn_cpu_sum_strip)(void *argument, size_t strip, int worker)
{
    (void)worker;
    const cn_integral_job *job = argument;
    const int top = (int)strip * CN_INTEGRAL_STRIP, width = job->shape.width;
    uint32_t *columns = job->columns + strip * (size_t)job->shape.stride;
    memset(columns, 0, (size_t)width * sizeof *columns);
    for (int y = top; y < CN_MIN(top + CN_INTEGRAL_STRIP, job->shape.height); y++) {
        const size_t first = (size_t)y * (size_t)width;
        if (job->channels == 3)
            make_grey(job->samples + first * 3, width, job->grey + first);
        add_row(grey_row(job, y), width, columns);
    }
}

static void total_along(const uint32_t *columns, int width, uint32_t *restrict sums)
{
    uint32_t total = sums[0] = 0;
#pragma GCC unroll 8
    for (int x = 0; x < width; x++)
        sums[x + 1] = total += columns[x];
}

void CN_SIMD_NAME(cn_cpu_integrate_strip)(void *argument, size_t strip, int worker)
{
    (void)worker;
    const cn_integral_job *job = argument;
    const int top = (int)strip * CN_INTEGRAL_STRIP, width = job->shape.width;
    const size_t stride = (size_t)job->shape.stride;
    uint32_t *columns = job->columns + strip * stride;
    if (strip == 0)
        memset(job->sums, 0, stride * sizeof *job->sums);
    for (int y = top; y < CN_MIN(top + CN_INTEGRAL_STRIP, job->shape.height); y++) {
        add_row(grey_row(job, y), width, columns);
        total_along(columns, width, job->sums + (size_t)(y + 1) * stride);
    }
}
