/* The verdicts of an inquiry, as a table of evidence and as rules. */
#ifndef CN_STEREO_FINDINGS_H
#define CN_STEREO_FINDINGS_H

#include "core/table.h"
#include "stereo/placement.h"

#include <jansson.h>

/* A row for each candidate, and for each other matrix parameter. The caller releases the table,
 * also after a failure. */
cornu_status cn_evidence_table(const cn_survey *survey, const cn_candidates *candidates,
                               cornu_table **table, cn_error *error);

/* These give NULL when memory ran out. A row becomes an object without its empty cells. */
json_t *cn_evidence_to_json(const cornu_table *table);
json_t *cn_accepted_rules(const cn_survey *survey, const cn_candidates *candidates);
json_t *cn_placement_rules(const cn_placement *placement);
json_t *cn_depths_to_json(const cn_placement *placement);

/* As a measured depth is written. */
double cn_to_three_digits(double number);

#endif
