/* OUTPUT.json: how a result was made, and what --config reads back. */
#ifndef CN_JOB_SIDECAR_H
#define CN_JOB_SIDECAR_H

#include "job/lanes.h"

#include <jansson.h>

/* `last` is the operation that did the last sound frame. `skipped` lists frames, or is NULL for a
 * job without frames. NULL when memory ran out. */
json_t *cn_sidecar_create(const cn_settings *settings, const cn_lanes *lanes,
                          const cornu_operation *last, size_t frames, json_t *skipped);

/* Takes the recorded choices for whatever has no value yet. */
cornu_status cn_sidecar_restore(cn_settings *settings, const char *path, cn_error *error);

/* A file's name need not be UTF-8, and then loses what is beyond ASCII. NULL gives null. */
json_t *cn_json_text(const char *text);

/* The identifiers or the product names, with commas. */
json_t *cn_json_devices(const cn_lanes *lanes, bool names);

/* Fails unless `root` is of this format, in a version no later than `version`. */
cornu_status cn_json_check_format(const json_t *root, const char *format, int version,
                                  const char *path, const char *what, cn_error *error);

#endif
