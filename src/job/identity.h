/* What must stay the same for a run to go on where another stopped. */
#ifndef CN_JOB_IDENTITY_H
#define CN_JOB_IDENTITY_H

#include "job/lanes.h"

#include <jansson.h>

/* FNV-1a: pass CN_HASH_START, or the hash so far. */
#define CN_HASH_START UINT64_C(0xcbf29ce484222325)
uint64_t cn_hash(uint64_t hash, const void *bytes, size_t size);

/* The operation, the settings that differ from their defaults, and the name, size and time of
 * every file that is read. Folders do not count, so that a whole experiment can move. */
cornu_status cn_identity_create(const cn_settings *settings, const cn_paths *recording,
                                const cn_lanes *lanes, json_t **identity, cn_error *error);

/* Whether this release can read the resume file that starts with `earlier`, which may be NULL. */
cornu_status cn_identity_check_format(const json_t *earlier, const char *path, cn_error *error);

/* Fails, naming the first difference. Another device or release only draws a warning. */
cornu_status cn_identity_compare(const json_t *earlier, const json_t *identity, const char *path,
                                 cn_monitor *monitor, cn_error *error);

#endif
