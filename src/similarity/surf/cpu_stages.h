/* The tasks that SURF's stages run on the CPU, for each instruction set. */
#ifndef CN_SIMILARITY_SURF_CPU_STAGES_H
#define CN_SIMILARITY_SURF_CPU_STAGES_H

#include "device/simd.h"
#include "similarity/surf/types.h"

typedef void cn_surf_task(void *job, size_t index, int worker);

typedef struct cn_integral_job {
    const uint8_t *samples;
    int channels;
    cn_integral_shape shape;
    uint8_t *grey;     /* room for a colour image's grey */
    uint32_t *columns; /* `stride` sums for each strip */
    uint32_t *sums;
} cn_integral_job;

/* A task is a strip. The first gives `columns` the strip's own sums. The second wants the sums of
 * all strips above there. */
CN_SIMD_DECLARE(cn_surf_task, cn_cpu_sum_strip);
CN_SIMD_DECLARE(cn_surf_task, cn_cpu_integrate_strip);

/* A task is a patch of one octave. Its rows of sums stay in the first-level cache for long. */
enum { CN_PATCH_WIDTH = 254, CN_PATCH_HEIGHT = 96 };
enum { CN_PATCH_STRIDE = 288 }; /* whole vectors, with the margins */
enum { CN_PATCH_SUMS = CN_PATCH_STRIDE * (CN_PATCH_HEIGHT + 2 * CN_PEAK_MARGIN + 1) };

typedef struct cn_detect_job {
    const uint32_t *sums;
    cn_integral_shape shape;
    float threshold;
    uint32_t *patches; /* CN_PATCH_SUMS for each worker */
    cn_keypoint *points;
    uint32_t *count;
} cn_detect_job;

CN_SIMD_DECLARE(cn_surf_task, cn_cpu_detect);

/* A task is as many points as share a cache line of descriptors. */
enum { CN_TASK_POINTS = 16 };

typedef struct cn_describe_job {
    const uint32_t *sums;
    cn_integral_shape shape;
    const cn_keypoint *points;
    float *descriptors;
} cn_describe_job;

CN_SIMD_DECLARE(cn_surf_task, cn_cpu_describe);

typedef struct cn_nearest_job {
    const float *sought, *offered;
    cn_blocks sought_blocks, offered_blocks;
    cn_nearest *nearest;
} cn_nearest_job;

/* A task is a block of the points sought. */
CN_SIMD_DECLARE(cn_surf_task, cn_cpu_find_nearest);

#endif
