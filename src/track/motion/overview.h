/* What the report of `track` shows of the operations `motion`. report/page/types.js describes it.
 */
#ifndef CN_TRACK_MOTION_OVERVIEW_H
#define CN_TRACK_MOTION_OVERVIEW_H

#include "core/pool.h"
#include "core/table.h"

#include <jansson.h>

/* Adds to an object. A part that the tracks are too few for is left out. */
cornu_status cn_motion_overview(cn_pool *pool, const cornu_table *tracks, json_t *overview,
                                cn_error *error);

#endif
