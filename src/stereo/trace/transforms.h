/* The fixed-function matrix calls that an excerpt must keep. Each waits, and is kept only if a
 * later call reads a matrix that it helped to make. */
#ifndef CN_STEREO_TRACE_TRANSFORMS_H
#define CN_STEREO_TRACE_TRANSFORMS_H

#include "stereo/trace/reader.h"

enum { CN_MOST_SELECTORS = 3, CN_MOST_STACKS = 16 };

/* With the calls that selected the state which it sets. Each is its number plus one, or 0. */
typedef struct cn_waiting_call {
    uint32_t calls[1 + CN_MOST_SELECTORS];
} cn_waiting_call;

void cn_keep_call(cn_waiting_call call, uint8_t *kept);

/* Transforms are named by their index plus one, and 0 is the state that kept calls have made. */
typedef struct cn_transform {
    cn_waiting_call call;
    uint32_t before; /* the one that it builds on */
    uint32_t push;   /* that began its level of the stack, which may be itself */
    uint32_t pop;    /* of a push */
} cn_transform;

/* Starts as zeros; release with free(all.items). */
typedef struct cn_transforms {
    CN_LIST(cn_transform) all;
    struct {
        uint64_t key;
        uint32_t top;
    } stacks[CN_MOST_STACKS];
    int stack_count;
} cn_transforms;

cornu_status cn_transforms_add(cn_transforms *transforms, uint64_t stack, cn_gl_action action,
                               cn_waiting_call call, uint8_t *kept, cn_error *error);
uint32_t cn_transforms_top(const cn_transforms *transforms, uint64_t stack);

/* With all that it builds on. */
void cn_transforms_keep(const cn_transforms *transforms, uint32_t transform, uint8_t *kept);
void cn_transforms_keep_tops(cn_transforms *transforms, uint8_t *kept);

#endif
