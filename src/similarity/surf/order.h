/* Key points in an order that does not depend on who found them first. */
#ifndef CN_SIMILARITY_SURF_ORDER_H
#define CN_SIMILARITY_SURF_ORDER_H

#include "similarity/surf/types.h"

#include <stddef.h>

/* Keeps the strongest `most` of the points, and lays them out in blocks, each kind by place.
 * `found` is spoilt. Both lists need room for count + 2 CN_BLOCK points. */
cn_blocks cn_order_keypoints(cn_keypoint *found, size_t count, size_t most, cn_keypoint *ordered);

#endif
