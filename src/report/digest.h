/* What a report shows of a table of any length: histograms of all its rows, and a sample of them.
 * page/types.js describes the JSON. */
#ifndef CN_REPORT_DIGEST_H
#define CN_REPORT_DIGEST_H

#include "core/points.h"

#include <jansson.h>

typedef struct cn_digest cn_digest;

/* NULL when memory ran out. Release it with free. */
cn_digest *cn_digest_create(void);

/* The detections of one frame, which may be none. */
void cn_digest_add_frame(cn_digest *digest, int64_t frame, cn_points detections);

/* All that `track` gave, at once. The sample is then of whole tracks. */
cornu_status cn_digest_add_tracks(cn_digest *digest, const cornu_table *tracks, cn_error *error);

/* NULL when memory ran out. */
json_t *cn_digest_json(const cn_digest *digest);

/* [x, y, z, diameter] */
json_t *cn_point_json(const cn_point *point);

#endif
