/* Joins the end of one track to the start of another, across a long gap or a sudden change of
 * velocity. Unlike a link, a join can draw on what comes after it. */
#ifndef CN_LINKING_JOIN_H
#define CN_LINKING_JOIN_H

#include "linking/linker.h"

/* Adds to `next`, which is as in link.h. False when memory ran out or the work was cancelled. */
bool cn_join_tracks(cn_pool *pool, const cn_detection_set *detections, const cn_crowd *crowd,
                    const cn_link_options *options, int32_t *next);

#endif
