/* Where a job's results go, checked before anything is read. */
#ifndef CN_JOB_TARGETS_H
#define CN_JOB_TARGETS_H

#include "job/settings.h"

enum { CN_MOST_PORTS = 16 };

/* Starts as zeros, and owns its names. NULL means that there is no such file. */
typedef struct cn_targets {
    char *ports[CN_MOST_PORTS]; /* "-" is standard output */
    size_t port_count;
    char *sidecar, *journal, *report;
} cn_targets;

/* A required output that the user did not name goes beside the main one, as STEM.PORT.csv or .tif.
 * Clear the targets also after a failure. */
cornu_status cn_targets_choose(cn_targets *targets, const cn_settings *settings, cn_error *error);
void cn_targets_clear(cn_targets *targets);

/* Fails if a result would replace one of these files. */
cornu_status cn_targets_protect(const cn_targets *targets, const cn_paths *inputs, cn_error *error);

#endif
