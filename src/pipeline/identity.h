/* What must stay the same for a run to take up the results of another. */
#ifndef CN_PIPELINE_IDENTITY_H
#define CN_PIPELINE_IDENTITY_H

#include "pipeline/division.h"

/* Of the nodes before the serial zone: the settings that differ from their defaults, and the name,
 * size and time of every file that is read. Folders do not count, so that a whole experiment can
 * move. Memory counts by its content, and a handler by its length and its first frame, which must
 * not have been read yet. */
cornu_status cn_identity_create(const cornu_flow *flow, const cn_division *division,
                                json_t **identity);

/* The same for notebook.h, to which all nodes matter but those that write. */
cornu_status cn_identity_of_notes(const cornu_flow *flow, json_t **identity);

/* Whether this release can read the checkpoint that starts with `earlier`, which may be NULL. */
cornu_status cn_identity_check_format(const json_t *earlier, const char *path, cn_error *error);

/* Fails, naming the first difference. */
cornu_status cn_identity_compare(const json_t *earlier, const json_t *identity, const char *path,
                                 cn_error *error);

/* Another device or release only draws a warning. */
void cn_identity_warn(const json_t *earlier, const json_t *identity, cn_monitor *monitor);

#endif
