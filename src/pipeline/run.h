/* A job's work, on a thread of its own. Mistakes that are cheap to find are found first. */
#ifndef CN_PIPELINE_RUN_H
#define CN_PIPELINE_RUN_H

#include "pipeline/notebook.h"
#include "pipeline/settings.h"
#include "pipeline/workers.h"

typedef struct cn_part {
    char *path;
    cn_coverage coverage;
} cn_part;

/* Starts as {settings, monitor, the caller's context}. */
typedef struct cn_run {
    cn_settings *settings;
    cn_monitor *monitor;
    const cornu_context *caller;
    cn_error error;            /* of any call that fails */
    struct cornu_cache *cache; /* or NULL; the run has a reference */

    cornu_flow *flow; /* NULL until it is checked */
    cn_division division;
    cn_devices devices;
    bool has_devices;
    cn_merger merger;
    cn_workers *workers;
    cn_run_notebook notebook;
    json_t *identity;
    cn_part *parts;
    size_t part_count;
    json_t *provenance; /* once it has run */
} cn_run;

/* Loads the flow, once; with `only`, just one input: see cn_command_load. */
cornu_status cn_run_check(cn_run *run, const char *only);

/* These follow a check. The identity stays the run's. */
cornu_status cn_run_identify(cn_run *run);
cornu_status cn_run_add_part(cn_run *run, const char *path);
cornu_status cn_run_part(cn_run *run, size_t first, size_t end, const char *path);
cornu_status cn_run_all(cn_run *run);

/* Drops unfinished files, and stops all reading. */
void cn_run_close(cn_run *run);
void cn_run_clear(cn_run *run);

#endif
