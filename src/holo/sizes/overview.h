/* The size figures of a detection's report: those of holo.sizes with its defaults and the geometric
 * sample volume, and the concentration along z. */
#ifndef CN_HOLO_SIZES_OVERVIEW_H
#define CN_HOLO_SIZES_OVERVIEW_H

#include "holo/sizes/region.h"

#include <jansson.h>

typedef struct cn_size_overview cn_size_overview;

/* NULL when memory ran out. */
cn_size_overview *cn_size_overview_create(cn_count_region region);
void cn_size_overview_destroy(cn_size_overview *overview);

/* The rows of one usable frame, which may be none, and their points. */
cornu_status cn_size_overview_add(cn_size_overview *overview, const cornu_table *table,
                                  cn_points points, cn_error *error);

/* A Sizes of report/page/types.js, or null without a volume. NULL when memory ran out. */
json_t *cn_size_overview_json(cn_size_overview *overview);

#endif
