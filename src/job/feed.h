/* Threads that decode a recording ahead of its use, into a ring of fixed size. */
#ifndef CN_JOB_FEED_H
#define CN_JOB_FEED_H

#include "job/sequence.h"

typedef struct cn_feed cn_feed;

typedef struct cn_feed_plan {
    cn_sequence *recording;
    /* The positions begin <= p < end. A position is a frame's number, unless they are `spread`
     * evenly over the whole recording, counting from 0. */
    size_t begin, end;
    bool spread;
    /* How many positions the users hold at once. The feed adds room to work ahead. */
    size_t held;
    bool measures_levels;
    /* A frame that would fill the ring is dropped, and the next takes its position. */
    bool drops;
    /* Position p is in memory pinned for contexts[p % context_count]. There may be none. */
    cornu_context *const *contexts;
    size_t context_count;
} cn_feed_plan;

typedef struct cn_slot {
    cornu_array *frame;
    bool damaged;
    cn_error damage;
    double level;     /* cn_frame_level, where the plan asks for it */
    double arrived_s; /* by cn_seconds */
    size_t position;
} cn_slot;

/* Release the feed also after a failure. */
cornu_status cn_feed_start(const cn_feed_plan *plan, cn_monitor *monitor, cn_feed **feed,
                           cn_error *error);
void cn_feed_release(cn_feed *feed);

/* Waits for a position. NULL past the end, and once the job has halted. */
const cn_slot *cn_feed_wait(cn_feed *feed, size_t position);

/* The positions below this one are no longer needed. */
void cn_feed_drop_before(cn_feed *feed, size_t position);

#endif
