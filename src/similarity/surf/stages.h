/* The stages of SURF (Bay, Ess, Tuytelaars and Van Gool 2008). Each queues its work on the device:
 * group kernels on a GPU, and their twins of cpu_stages.h on the CPU. */
#ifndef CN_SIMILARITY_SURF_STAGES_H
#define CN_SIMILARITY_SURF_STAGES_H

#include "similarity/pixels.h"
#include "similarity/surf/types.h"

/* It starts as zeros, and its buffers grow in the arena. */
typedef struct cn_integral {
    cn_integral_shape shape;
    cn_buffer *sums, *scratch;
} cn_integral;

void cn_integrate(cn_arena *arena, cn_byte_image image, cn_integral *integral);

/* It starts as zeros, and its buffers grow in the arena. */
typedef struct cn_peaks {
    cn_buffer *points; /* in no fixed order */
    cn_buffer *count;  /* one uint32_t */
    cn_buffer *scratch;
} cn_peaks;

void cn_detect(cn_arena *arena, const cn_integral *integral, float threshold, cn_peaks *peaks);

/* Finds each point's orientation, and describes it along that. Padding gets zeros. */
void cn_describe(cn_device *device, const cn_integral *integral, const cn_buffer *points,
                 int blocks, cn_buffer *descriptors);

typedef struct cn_descriptors {
    cn_buffer *numbers;
    cn_blocks blocks;
} cn_descriptors;

/* It starts as zeros, and its buffers grow in the arena. */
typedef struct cn_surf_neighbours {
    cn_buffer *nearest; /* a cn_nearest for each point sought, padding included */
    cn_buffer *scratch;
} cn_surf_neighbours;

void cn_find_nearest(cn_arena *arena, cn_descriptors sought, cn_descriptors offered,
                     cn_surf_neighbours *neighbours);

#endif
