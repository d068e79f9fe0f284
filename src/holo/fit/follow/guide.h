/* Goes through fitted frames, forwards or backwards in time, and foretells the particles of the
 * next. Its links only serve the fit: a wrong one costs time, and the rows are linked anew. */
#ifndef CN_HOLO_FIT_FOLLOW_GUIDE_H
#define CN_HOLO_FIT_FOLLOW_GUIDE_H

#include "holo/fit/follow/frame.h"
#include "linking/linker.h"

/* Frames in a row that a particle may be missing from. */
enum { CN_FOLLOWED_GAP = 2 };

typedef struct cn_guided_frame {
    int32_t first; /* the linker's number for its first particle */
    cn_particles particles;
    float *evidence; /* of each one's track */
} cn_guided_frame;

/* Starts as zeros. */
typedef struct cn_frame_guide {
    cn_pool *pool;
    int direction;     /* 1 or -1 */
    cn_linker *linker; /* NULL until there has been a particle */
    cn_guided_frame recent[CN_FOLLOWED_GAP + 1];
    int32_t numbered, frames;
} cn_frame_guide;

/* Forgets all. */
void cn_guide_begin(cn_frame_guide *guide, cn_pool *pool, int direction);
void cn_guide_free(cn_frame_guide *guide);

cornu_status cn_guide_pass(cn_frame_guide *guide, const cn_followed_frame *frame, cn_error *error);

/* Replaces `expected` by the particles of the frames passed, where they should be at that time. It
 * leaves out those whose place is too uncertain to start from. */
cornu_status cn_guide_expect(cn_frame_guide *guide, const cn_fit_limits *limits, cn_instant when,
                             cn_particles *expected, cn_error *error);

/* The same for tracks beyond doubt that have no particle in this frame's model. */
cornu_status cn_guide_miss(cn_frame_guide *guide, const cn_fit_limits *limits,
                           const cn_followed_frame *frame, cn_particles *missed, cn_error *error);

#endif
