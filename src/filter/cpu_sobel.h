/* The CPU's twin of sobel.cl. */
#ifndef CN_FILTER_CPU_SOBEL_H
#define CN_FILTER_CPU_SOBEL_H

#include "device/simd.h"
#include "filter/sobel.h"

typedef struct cn_cpu_sobel_job {
    const char *in;
    char *out;
    cn_image_format format; /* at least two pixels wide */
    int band_rows;
    bool streams; /* the result is written past the caches */
} cn_cpu_sobel_job;

/* A task for each band of rows. */
CN_SIMD_DECLARE(const cn_task, cn_cpu_sobel_task);

#endif
