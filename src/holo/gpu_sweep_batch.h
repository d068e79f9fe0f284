/* A batch of planes on its way through the two passes of the GPU sweep. */
#ifndef CN_HOLO_GPU_SWEEP_BATCH_H
#define CN_HOLO_GPU_SWEEP_BATCH_H

/* Between the passes a plane is `rows` rows of `padded_width` waves, transformed along y only.
 * 2^interleave rows are interleaved wave by wave, so that a narrow group of columns still
 * writes whole sectors. */
typedef struct cn_sweep_batch {
    int width, height, padded_width;
    int rows; /* the height, rounded up to whole interleaved blocks */
    int interleave;
    int first, count;
    int planes_per_group;
} cn_sweep_batch;

/* The minimum stores no plane, so neighbouring work-items may take neighbouring rows, and read the
 * widest interleave in whole sectors. */
#define CN_SWEEP_MAX_INTERLEAVE 3
#define CN_SWEEP_READS_ACROSS(group_rows) ((group_rows) >= 4)

/* A group keeps its columns of the spectrum in registers from plane to plane where they fit:
 * reading them for each plane would take more of the cache's bandwidth than the results do. */
#define CN_SWEEP_HOLDS_WAVES(columns, length) ((columns) * (length) <= 8192)

#endif
