/* Gates suit the majority, so a few particles that move among many that are stuck get no links. */
#ifndef CN_TRACK_STRAYS_H
#define CN_TRACK_STRAYS_H

#include "track/link.h"

/* After cn_link: links the points that it left alone among themselves, with gates of their own.
 * Adds to `next` only long tracks, and none if the steps are no more predictable than chance. */
cornu_status cn_link_strays(cn_pool *pool, const cn_points *points, const cn_link_options *options,
                            int32_t *next, cn_error *error);

#endif
