/* The CPU's form of cn_projection_add. A task takes a patch through all the planes, so that its
 * part of the maps stays in the cache. */
#ifndef CN_HOLO_CPU_PROJECTION_H
#define CN_HOLO_CPU_PROJECTION_H

#include "device/simd.h"
#include "holo/projection.h"

/* Long rows suit the memory best. A patch's maps take 128 KB of the stack. */
enum { CN_PATCH_WIDTH = 1024, CN_PATCH_HEIGHT = 8 };

typedef struct cn_projection_job {
    const cn_projection *projection;
    const cn_buffer *amplitudes;
    int first, count;
} cn_projection_job;

/* Its argument is a job, and its index counts patches row by row. */
CN_SIMD_DECLARE(const cn_task, cn_project_patch);

#endif
