/* Medians of a recording: the node background, and what read and learning share with it. */
#ifndef CN_PIPELINE_NODES_BACKGROUND_H
#define CN_PIPELINE_NODES_BACKGROUND_H

#include "pipeline/feed.h"

/* Publishes the median of the whole recording. As a background, it evens out each frame's light
 * above what the node's input `dark` has. Without `is_strict`, damaged frames are left out, and
 * there must be enough others to hide a particle; with it, one image stands for itself. */
cornu_status cn_give_median(cn_node *node, cn_feed *feed, bool is_strict);

/* A median's `infer_wires`: its dark frame is that of the node whose background it gives. */
void cn_infer_dark(cn_node *node);

/* For a node background with a window: that of one of cn_feed_sample's frames, or nothing. */
cornu_status cn_background_of_sample(cn_node *node, size_t number, cn_datum *background);

#endif
