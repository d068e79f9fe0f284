/* Where a job's threads meet: their lock, the first failure, warnings and progress. The caller's
 * thread does no work; it waits here, so that it can answer a stop at any moment. */
#ifndef CN_JOB_MONITOR_H
#define CN_JOB_MONITOR_H

#include "job/paths.h"

#include <pthread.h>
#include <stdatomic.h>

/* What a thread can wait for. */
typedef enum cn_event { CN_ROOM, CN_FRAME_READY, CN_TURN, CN_NEWS, CN_EVENTS } cn_event;

typedef struct cn_monitor {
    pthread_mutex_t lock;
    pthread_cond_t events[CN_EVENTS];

    atomic_bool halted; /* by a failure or a stop: every thread should wind up */
    bool finished;
    cornu_status status;
    cn_error error;

    cn_paths messages; /* not yet relayed */
    cn_paths warnings; /* all that were accepted, to drop repeats */
    double first_relay_s;

    size_t total; /* 0 when unknown */
    size_t done, skipped, dropped;
    double latency_sum_s, longest_latency_s;
    /* The rate counts from the first frame that this run finished, which excludes start-up. */
    size_t done_at_start;
    double start_s, latest_s;
} cn_monitor;

void cn_monitor_init(cn_monitor *monitor);
void cn_monitor_clear(cn_monitor *monitor);

/* With the lock held. */
void cn_monitor_wait(cn_monitor *monitor, cn_event event);
void cn_monitor_wake(cn_monitor *monitor, cn_event event);

/* The rest take the lock themselves. Only the first failure is kept. Gives `status`. */
cornu_status cn_monitor_fail(cn_monitor *monitor, cornu_status status, const cn_error *error);
void cn_monitor_finish(cn_monitor *monitor);

/* CORNU_ERROR_STOPPED once the job has halted. */
cornu_status cn_monitor_check(const cn_monitor *monitor, cn_error *error);

/* A warning is dropped if it is a repeat or one of very many; a notice never is. */
void cn_monitor_post(cn_monitor *monitor, bool filtered, const char *format, ...) CN_PRINTF(3, 4);
#define cn_monitor_warn(monitor, ...) cn_monitor_post(monitor, true, __VA_ARGS__)
#define cn_monitor_notify(monitor, ...) cn_monitor_post(monitor, false, __VA_ARGS__)

/* A context whose warnings come here. */
cornu_status cn_monitor_context(cn_monitor *monitor, cornu_context **context, cn_error *error);

/* Gives `status`, and copies the context's message if it is a failure. */
cornu_status cn_pass_on(cornu_status status, const cornu_context *context, cn_error *error);

cornu_status cn_thread_start(pthread_t *thread, void *(*work)(void *), void *argument,
                             cn_error *error);

void cn_monitor_set_total(cn_monitor *monitor, size_t total);

/* One more frame is through. One that an earlier run did is not `timed`. */
void cn_monitor_count(cn_monitor *monitor, bool skipped, bool timed);

/* A frame that had been read at this time has been written. */
void cn_monitor_note_latency(cn_monitor *monitor, double arrived_s);

/* See cornu_job_get. */
double cn_monitor_get(cn_monitor *monitor, const char *name);

/* Waits for a tenth of a second at most, and hands warnings to the context's handler. False once
 * the job has finished or halted. */
bool cn_monitor_relay(cn_monitor *monitor, cornu_context *context);

#endif
