/* The frames of a source node, step by step, and the medians that are taken of them. */
#ifndef CN_PIPELINE_FEED_H
#define CN_PIPELINE_FEED_H

#include "image/median.h"
#include "io/prefetch.h"
#include "pipeline/node.h"

/* The frames that a live source holds back for learning. */
enum { CN_LIVE_SAMPLES = 4 };

/* Starts as zeros. All workers use that of the original node. */
typedef struct cn_feed {
    cn_sequence sequence;
    size_t first, stride, length; /* step s has the frame first + (s - 1) * stride */
    size_t window;                /* the longest sliding median that is taken of it */
    bool drops, names_files;
    cn_prefetch *prefetch;
    size_t step;    /* that it was last brought to */
    bool is_shared; /* workers use it, so it never starts over */
} cn_feed;

/* For a node's `check`, once the sequence is open: `frames` is the selection, or NULL. */
cornu_status cn_feed_check(cn_feed *feed, cn_node *node, const char *frames);

/* A live source's `anticipate`: waits for the step's frame, or sets the node's length. */
cornu_status cn_feed_await(cn_node *node, size_t step);

/* A source's `run`. */
cornu_status cn_feed_give(cn_node *node, const cn_pass *pass);
void cn_feed_stop(cn_feed *feed);

/* Workers that take turns at `block` steps, and go back for `lead` more, from `step` on. */
typedef struct cn_sharing {
    size_t step, workers, block, lead;
    cornu_context *const *contexts;
} cn_sharing;

cornu_status cn_feed_share(cn_feed *feed, cn_node *node, const cn_sharing *sharing);

/* Frames that are held together. Clear it also after a failure. */
typedef struct cn_samples {
    cn_frame_set set;
    size_t numbers[CN_MEDIAN_MOST];
    cn_error damage;  /* of one that was left out; else empty */
    cn_prefetch *own; /* NULL where they lie in the feed's ring */
} cn_samples;

/* The sound ones of `count` frames spread over the whole recording; of a live one, its first. */
cornu_status cn_feed_sample(cn_feed *feed, cn_node *node, size_t count, cn_samples *samples);

/* The sound frames of a window that is centred on a frame, and moves inwards at the ends of the
 * recording. The frame is that of a step, or one of the samples. */
cornu_status cn_feed_window(cn_feed *feed, cn_node *node, size_t step, size_t window,
                            cn_samples *samples);
cornu_status cn_feed_sample_window(cn_feed *feed, cn_node *node, size_t number, size_t window,
                                   cn_samples *samples);
void cn_samples_clear(cn_samples *samples);

#endif
