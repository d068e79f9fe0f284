/* The CPU's twins of the group kernels in patches.cl. */
#ifndef CN_HOLO_FIT_PATCH_PASSES_H
#define CN_HOLO_FIT_PATCH_PASSES_H

#include "device/simd.h"
#include "holo/fit/solve/patches.h"

typedef struct cn_patch_job {
    const cn_patches *patches;
    cn_batch batch;
    int lobes, every;
} cn_patch_job;

typedef struct cn_patch_passes {
    cn_task profile; /* for each particle */
    cn_task draw;    /* for each row of tiles of the window, as a batch has one plane */
    cn_task measure; /* for each particle of the batch */
} cn_patch_passes;

CN_SIMD_DECLARE(const cn_patch_passes, cn_patch_passes);

#endif
