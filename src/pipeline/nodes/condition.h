/* Conditions on the rows of a table, such as `50um < diameter_um <= 200 and not at_edge == 1`.
 * docs/flows.md has the rules. */
#ifndef CN_PIPELINE_NODES_CONDITION_H
#define CN_PIPELINE_NODES_CONDITION_H

#include "core/table.h"

/* Sets `holds` for each row. Without a table, it only checks the form. */
cornu_status cn_condition_test(const char *text, const cornu_table *table, bool *holds,
                               cn_error *error);

#endif
