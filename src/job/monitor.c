#include "job/monitor.h"

#include "core/pool.h"
#include "core/text.h"
#include "operation/context.h"

#include <math.h>
#include <string.h>
#include <time.h>

enum { MOST_WARNINGS = 30, SECONDS_TO_HOLD_WARNINGS = 3 };

void cn_monitor_init(cn_monitor *monitor)
{
    memset(monitor, 0, sizeof *monitor);
    pthread_mutex_init(&monitor->lock, NULL);
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    for (int event = 0; event < CN_EVENTS; event++)
        pthread_cond_init(&monitor->events[event], &steady);
    pthread_condattr_destroy(&steady);
}

void cn_monitor_clear(cn_monitor *monitor)
{
    cn_paths_clear(&monitor->messages);
    cn_paths_clear(&monitor->warnings);
    for (int event = 0; event < CN_EVENTS; event++)
        pthread_cond_destroy(&monitor->events[event]);
    pthread_mutex_destroy(&monitor->lock);
}

void cn_monitor_wait(cn_monitor *monitor, cn_event event)
{
    pthread_cond_wait(&monitor->events[event], &monitor->lock);
}

void cn_monitor_wake(cn_monitor *monitor, cn_event event)
{
    pthread_cond_broadcast(&monitor->events[event]);
}

cornu_status cn_monitor_fail(cn_monitor *monitor, cornu_status status, const cn_error *error)
{
    pthread_mutex_lock(&monitor->lock);
    if (status != CORNU_OK && !monitor->halted && !monitor->finished) {
        monitor->status = status;
        monitor->error = *error;
        monitor->halted = true;
        for (cn_event event = 0; event < CN_EVENTS; event++)
            cn_monitor_wake(monitor, event);
    }
    pthread_mutex_unlock(&monitor->lock);
    return status;
}

void cn_monitor_finish(cn_monitor *monitor)
{
    pthread_mutex_lock(&monitor->lock);
    monitor->finished = true;
    cn_monitor_wake(monitor, CN_NEWS);
    pthread_mutex_unlock(&monitor->lock);
}

cornu_status cn_monitor_check(const cn_monitor *monitor, cn_error *error)
{
    return monitor->halted ? cn_fail(error, CORNU_ERROR_STOPPED, "stopped") : CORNU_OK;
}

/* What is to be said of a warning: itself, that there are too many, or nothing. */
static const char *filter_warning(cn_monitor *monitor, const char *message)
{
    cn_error unused;
    if (monitor->warnings.count > MOST_WARNINGS)
        return NULL;
    for (size_t i = 0; i < monitor->warnings.count; i++)
        if (strcmp(monitor->warnings.names[i], message) == 0)
            return NULL;
    cn_paths_add(&monitor->warnings, message, &unused);
    return monitor->warnings.count > MOST_WARNINGS ? "further warnings are left out" : message;
}

void cn_monitor_post(cn_monitor *monitor, bool filtered, const char *format, ...)
{
    char text[CN_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    cn_format_list(text, sizeof text, format, arguments);
    va_end(arguments);
    cn_error unused;
    pthread_mutex_lock(&monitor->lock);
    const char *message = filtered ? filter_warning(monitor, text) : text;
    if (message && !monitor->halted)
        cn_paths_add(&monitor->messages, message, &unused);
    pthread_mutex_unlock(&monitor->lock);
}

static void take_warning(const char *message, void *monitor)
{
    cn_monitor_warn(monitor, "%s", message);
}

cornu_status cn_monitor_context(cn_monitor *monitor, cornu_context **context, cn_error *error)
{
    *context = cornu_context_create();
    if (!*context)
        return cn_out_of_memory(error);
    cornu_context_on_warning(*context, take_warning, monitor);
    (*context)->halted = &monitor->halted;
    return CORNU_OK;
}

cornu_status cn_pass_on(cornu_status status, const cornu_context *context, cn_error *error)
{
    if (status != CORNU_OK)
        cn_error_set(error, "%s", cornu_context_error(context));
    return status;
}

cornu_status cn_thread_start(pthread_t *thread, void *(*work)(void *), void *argument,
                             cn_error *error)
{
    const int cause = pthread_create(thread, NULL, work, argument);
    if (cause != 0)
        return cn_fail(error, CORNU_ERROR_MEMORY, "cannot start a thread: %s", strerror(cause));
    return CORNU_OK;
}

void cn_monitor_set_total(cn_monitor *monitor, size_t total)
{
    pthread_mutex_lock(&monitor->lock);
    monitor->total = total;
    pthread_mutex_unlock(&monitor->lock);
}

void cn_monitor_count(cn_monitor *monitor, bool skipped, bool timed)
{
    pthread_mutex_lock(&monitor->lock);
    monitor->done++;
    monitor->skipped += skipped;
    if (timed)
        monitor->latest_s = cn_seconds();
    if (timed && monitor->done_at_start == 0) {
        monitor->done_at_start = monitor->done;
        monitor->start_s = monitor->latest_s;
    }
    pthread_mutex_unlock(&monitor->lock);
}

void cn_monitor_note_latency(cn_monitor *monitor, double arrived_s)
{
    const double latency_s = cn_seconds() - arrived_s;
    pthread_mutex_lock(&monitor->lock);
    monitor->latency_sum_s += latency_s;
    monitor->longest_latency_s = fmax(monitor->longest_latency_s, latency_s);
    pthread_mutex_unlock(&monitor->lock);
}

double cn_monitor_get(cn_monitor *monitor, const char *name)
{
    double value = NAN;
    pthread_mutex_lock(&monitor->lock);
    const double seconds = monitor->latest_s - monitor->start_s;
    if (strcmp(name, "total") == 0 && monitor->total > 0)
        value = (double)monitor->total;
    else if (strcmp(name, "done") == 0)
        value = (double)monitor->done;
    else if (strcmp(name, "skipped") == 0)
        value = (double)monitor->skipped;
    else if (strcmp(name, "dropped") == 0)
        value = (double)monitor->dropped;
    else if (strcmp(name, "latency_s") == 0 && monitor->latency_sum_s > 0)
        value = monitor->latency_sum_s / (double)monitor->done;
    else if (strcmp(name, "rate") == 0 && seconds > 0)
        value = (double)(monitor->done - monitor->done_at_start) / seconds;
    pthread_mutex_unlock(&monitor->lock);
    return value;
}

/* Warnings wait a little for the first frame: if that fails, the error should stand alone. */
static bool may_speak(const cn_monitor *monitor)
{
    const bool has_waited = cn_seconds() - monitor->first_relay_s > SECONDS_TO_HOLD_WARNINGS;
    return monitor->done > 0 || (!monitor->halted && (monitor->finished || has_waited));
}

bool cn_monitor_relay(cn_monitor *monitor, cornu_context *context)
{
    struct timespec limit;
    clock_gettime(CLOCK_MONOTONIC, &limit);
    limit.tv_nsec += 100000000;
    limit.tv_sec += limit.tv_nsec / 1000000000;
    limit.tv_nsec %= 1000000000;

    pthread_mutex_lock(&monitor->lock);
    if (!monitor->finished && !monitor->halted)
        pthread_cond_timedwait(&monitor->events[CN_NEWS], &monitor->lock, &limit);
    const bool running = !monitor->finished && !monitor->halted;
    monitor->first_relay_s = monitor->first_relay_s > 0 ? monitor->first_relay_s : cn_seconds();
    cn_paths messages = {0};
    if (may_speak(monitor)) {
        messages = monitor->messages;
        monitor->messages = (cn_paths){0};
    }
    pthread_mutex_unlock(&monitor->lock);

    for (size_t i = 0; i < messages.count; i++)
        cn_context_warn(context, "%s", messages.names[i]);
    cn_paths_clear(&messages);
    return running;
}
