/* Where a job's threads meet the caller's: the first failure, warnings, progress, frames that the
 * caller supplies and results that it takes. The caller's thread does no work of its own, so it can
 * answer a stop at any moment. */
#ifndef CN_PIPELINE_MONITOR_H
#define CN_PIPELINE_MONITOR_H

#include "core/array.h"
#include "io/paths.h"
#include "os/threads.h"

#include <cornu/job.h>

/* Starts as zeros. */
typedef struct cn_progress {
    size_t total; /* 0 when unknown */
    size_t done, skipped, dropped;
    bool is_live, prints;
    /* Of the steps that this run has computed. The rate counts from the first, without start-up. */
    size_t timed;
    double first_s, latest_s, latency_sum_s, longest_latency_s;
} cn_progress;

/* See cornu_job_get. */
double cn_progress_get(const cn_progress *progress, const char *name);

/* An image or a table for the caller. */
typedef struct cn_delivery {
    const char *port;
    cornu_array *image;
    cornu_table *table;
    size_t step;
} cn_delivery;

enum { CN_MOST_DELIVERIES = 4 };

/* Starts as CN_MONITOR. */
typedef struct cn_monitor {
    atomic_bool halted; /* by a failure or a stop: every thread should wind up */
    atomic_bool stop;   /* see cornu_job_stop */

    cn_mutex lock;                      /* of all that follows */
    cn_condition_variable news, change; /* for the caller, and for the job's threads */
    bool is_committing, finished;
    cornu_status status;
    cn_error error;
    cn_progress progress;
    cn_paths messages; /* not yet relayed */
    cn_paths warnings; /* all that were accepted, to drop repeats */
    struct cn_frame_request *request;
    cn_delivery deliveries[CN_MOST_DELIVERIES];
    size_t delivered, taken;
    double began_s, polled_s; /* the caller's own */
} cn_monitor;

#define CN_MONITOR                                                                                 \
    {                                                                                              \
        .lock = CN_MUTEX, .news = CN_CONDITION_VARIABLE, .change = CN_CONDITION_VARIABLE           \
    }

void cn_monitor_clear(cn_monitor *monitor);

/* Halts the job with its first failure. Gives `status`. */
cornu_status cn_monitor_fail(cn_monitor *monitor, cornu_status status, const cn_error *error);

/* From here on the caller cannot stop the job, whose files are about to appear. Fails if it has. */
cornu_status cn_monitor_begin_commit(cn_monitor *monitor, cn_error *error);
void cn_monitor_finish(cn_monitor *monitor);

/* A warning is dropped if it is a repeat or one of very many; a notice never is. */
void cn_monitor_post(cn_monitor *monitor, bool filtered, const char *format, ...) CN_PRINTF(3, 4);
#define cn_monitor_warn(monitor, ...) cn_monitor_post(monitor, true, __VA_ARGS__)
#define cn_monitor_notify(monitor, ...) cn_monitor_post(monitor, false, __VA_ARGS__)

/* A context whose warnings come here, and whose work a halt cancels. */
cornu_status cn_monitor_context(cn_monitor *monitor, cornu_context **context, cn_error *error);

void cn_monitor_set_progress(cn_monitor *monitor, const cn_progress *progress);
cn_progress cn_monitor_progress(cn_monitor *monitor);

/* Waits for room. The monitor owns the result, whatever the outcome. */
cornu_status cn_monitor_deliver(cn_monitor *monitor, cn_delivery result, cn_error *error);

typedef struct cn_supplier {
    cn_monitor *monitor;
    cornu_frame_handler handler;
    void *user_data;
} cn_supplier;

/* The `fetch` of a cn_supply, whose argument is a cn_supplier. It waits for the caller's thread. */
cornu_status cn_monitor_fetch(void *supplier, size_t index, cornu_array **frame, bool *found,
                              cn_error *error);

/* For the caller's thread: supplies frames, relays warnings to the context and asks `wants_stop`,
 * until there is a result or the job has ended. Without a result, its port is NULL. */
cornu_status cn_monitor_serve(cn_monitor *monitor, cornu_context *context,
                              bool (*wants_stop)(void *argument), void *argument,
                              cn_delivery *result);

#endif
