#include "pipeline/monitor.h"

#include "core/text.h"
#include "core/threads.h"
#include "io/sequence.h"
#include "operation/context.h"

#include <math.h>
#include <string.h>

enum { MOST_WARNINGS = 30, SECONDS_TO_HOLD_WARNINGS = 3, PROGRESS_MS = 100, WIND_UP_MS = 500 };

typedef struct cn_frame_request {
    const cn_supplier *supplier;
    size_t index;
    cornu_array **frame;
    bool *found;
    cn_error *error;
    enum { ASKED, TAKEN_UP, ANSWERED } state;
    cornu_status status;
} cn_frame_request;

double cn_progress_get(const cn_progress *progress, const char *name)
{
    const double seconds = progress->latest_s - progress->first_s, timed = (double)progress->timed;
    const struct {
        const char *name;
        double value;
    } known[] = {
        {"total", progress->total > 0 ? (double)progress->total : NAN},
        {"done", (double)progress->done},
        {"skipped", (double)progress->skipped},
        {"dropped", (double)progress->dropped},
        {"live", progress->is_live},
        {"prints", progress->prints},
        {"latency_s", progress->latency_sum_s > 0 ? progress->latency_sum_s / timed : NAN},
        {"rate", seconds > 0 ? (timed - 1) / seconds : NAN},
    };
    for (size_t i = 0; i < CN_COUNT(known); i++)
        if (strcmp(known[i].name, name) == 0)
            return known[i].value;
    return NAN;
}

static void release_delivery(cn_delivery result)
{
    cornu_array_release(result.image);
    cornu_table_release(result.table);
}

void cn_monitor_clear(cn_monitor *monitor)
{
    cn_paths_clear(&monitor->messages);
    cn_paths_clear(&monitor->warnings);
    for (; monitor->taken < monitor->delivered; monitor->taken++)
        release_delivery(monitor->deliveries[monitor->taken % CN_MOST_DELIVERIES]);
}

static cornu_status check_running(const cn_monitor *monitor, cn_error *error)
{
    return monitor->halted ? cn_fail(error, CORNU_ERROR_STOPPED, "stopped") : CORNU_OK;
}

static void halt(cn_monitor *monitor, cornu_status status, const cn_error *error)
{
    if (monitor->halted || monitor->finished)
        return;
    monitor->status = status;
    monitor->error = *error;
    monitor->halted = true;
    cn_wake_all(&monitor->news);
    cn_wake_all(&monitor->change);
}

cornu_status cn_monitor_fail(cn_monitor *monitor, cornu_status status, const cn_error *error)
{
    cn_lock(&monitor->lock);
    if (status != CORNU_OK)
        halt(monitor, status, error);
    cn_unlock(&monitor->lock);
    return status;
}

cornu_status cn_monitor_begin_commit(cn_monitor *monitor, cn_error *error)
{
    cn_lock(&monitor->lock);
    const cornu_status status = check_running(monitor, error);
    monitor->is_committing = true;
    cn_unlock(&monitor->lock);
    return status;
}

void cn_monitor_finish(cn_monitor *monitor)
{
    cn_lock(&monitor->lock);
    monitor->finished = true;
    cn_wake_all(&monitor->news);
    cn_unlock(&monitor->lock);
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
    cn_lock(&monitor->lock);
    const char *message = filtered ? filter_warning(monitor, text) : text;
    if (message && !monitor->halted)
        cn_paths_add(&monitor->messages, message, &unused);
    cn_unlock(&monitor->lock);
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
    (*context)->cancel.halted = &monitor->halted;
    return CORNU_OK;
}

void cn_monitor_set_progress(cn_monitor *monitor, const cn_progress *progress)
{
    cn_lock(&monitor->lock);
    monitor->progress = *progress;
    cn_unlock(&monitor->lock);
}

cn_progress cn_monitor_progress(cn_monitor *monitor)
{
    cn_lock(&monitor->lock);
    const cn_progress progress = monitor->progress;
    cn_unlock(&monitor->lock);
    return progress;
}

cornu_status cn_monitor_deliver(cn_monitor *monitor, cn_delivery result, cn_error *error)
{
    cn_lock(&monitor->lock);
    while (!monitor->halted && monitor->delivered == monitor->taken + CN_MOST_DELIVERIES)
        cn_wait(&monitor->change, &monitor->lock);
    const cornu_status status = check_running(monitor, error);
    if (status == CORNU_OK)
        monitor->deliveries[monitor->delivered++ % CN_MOST_DELIVERIES] = result;
    else
        release_delivery(result);
    cn_wake_one(&monitor->news);
    cn_unlock(&monitor->lock);
    return status;
}

cornu_status cn_monitor_fetch(void *supplier, size_t index, cornu_array **frame, bool *found,
                              cn_error *error)
{
    cn_frame_request request = {supplier, index, frame, found, error};
    cn_monitor *monitor = request.supplier->monitor;
    cn_lock(&monitor->lock);
    while (!monitor->halted && monitor->request)
        cn_wait(&monitor->change, &monitor->lock);
    if (!monitor->halted) {
        monitor->request = &request;
        cn_wake_one(&monitor->news);
        while (request.state == TAKEN_UP || (request.state == ASKED && !monitor->halted))
            cn_wait(&monitor->change, &monitor->lock);
        monitor->request = NULL;
        cn_wake_all(&monitor->change);
    }
    const cornu_status status =
        request.state == ANSWERED ? request.status : check_running(monitor, error);
    cn_unlock(&monitor->lock);
    return status;
}

static cornu_status ask_caller(const cn_frame_request *request)
{
    const cn_supplier *supplier = request->supplier;
    cornu_array *given = NULL;
    cornu_status status = supplier->handler(request->index, &given, supplier->user_data);
    if (status != CORNU_OK)
        cn_error_set(request->error, "the source could not give frame %zu", request->index);
    *request->found = given != NULL;
    if (status == CORNU_OK && given)
        status = cn_array_host(given, request->error);
    if (status == CORNU_OK && given)
        status = cn_frame_copy(given, 0, request->frame, request->error);
    cornu_array_release(given);
    return status;
}

/* These have the lock, and let go of it while they call the caller's code. */
static void answer_request(cn_monitor *monitor)
{
    cn_frame_request *request = monitor->request;
    request->state = TAKEN_UP;
    cn_unlock(&monitor->lock);
    request->status = ask_caller(request);
    cn_lock(&monitor->lock);
    request->state = ANSWERED;
    /* Nothing else is to be asked of a caller that has failed. */
    if (request->status != CORNU_OK && request->status != CORNU_ERROR_DATA)
        halt(monitor, request->status, request->error);
    cn_wake_all(&monitor->change);
}

/* Warnings wait a little for the first frame: if that fails, the error should stand alone. */
static void relay_messages(cn_monitor *monitor, cornu_context *context)
{
    const bool has_waited = cn_seconds() - monitor->began_s > SECONDS_TO_HOLD_WARNINGS;
    const bool has_begun = monitor->progress.done > 0 || monitor->delivered > 0;
    if (!has_begun && (monitor->halted || !(monitor->finished || has_waited)))
        return;
    cn_paths messages = monitor->messages;
    monitor->messages = (cn_paths){0};
    cn_unlock(&monitor->lock);
    for (size_t i = 0; i < messages.count; i++)
        cn_context_warn(context, "%s", messages.names[i]);
    cn_paths_clear(&messages);
    cn_lock(&monitor->lock);
}

static void poll_caller(cn_monitor *monitor, bool (*wants_stop)(void *), void *argument)
{
    bool stops = monitor->stop && !monitor->progress.is_live;
    if (!stops && cn_seconds() - monitor->polled_s >= 1e-3 * PROGRESS_MS) {
        cn_unlock(&monitor->lock);
        stops = wants_stop(argument);
        monitor->polled_s = cn_seconds();
        cn_lock(&monitor->lock);
    }
    if (stops && !monitor->is_committing)
        halt(monitor, CORNU_ERROR_STOPPED, &(cn_error){"stopped"});
}

static bool has_request(const cn_monitor *monitor)
{
    return monitor->request && monitor->request->state == ASKED;
}

cornu_status cn_monitor_serve(cn_monitor *monitor, cornu_context *context,
                              bool (*wants_stop)(void *), void *argument, cn_delivery *result)
{
    *result = (cn_delivery){0};
    if (monitor->began_s == 0)
        monitor->began_s = monitor->polled_s = cn_seconds();
    cn_lock(&monitor->lock);
    while (!monitor->halted) {
        relay_messages(monitor, context);
        poll_caller(monitor, wants_stop, argument);
        if (monitor->halted || monitor->taken < monitor->delivered || monitor->finished)
            break;
        if (has_request(monitor))
            answer_request(monitor);
        else
            cn_wait_briefly(&monitor->news, &monitor->lock, PROGRESS_MS);
    }
    if (!monitor->halted && monitor->taken < monitor->delivered) {
        *result = monitor->deliveries[monitor->taken++ % CN_MOST_DELIVERIES];
        cn_wake_all(&monitor->change);
    }
    /* Unfinished files go with the job's threads, unless one is held up, as by a full pipe. */
    while (monitor->halted && !monitor->finished &&
           cn_wait_briefly(&monitor->news, &monitor->lock, WIND_UP_MS)) {
    }
    relay_messages(monitor, context);
    const cornu_status status = result->port ? CORNU_OK : monitor->status;
    if (status != CORNU_OK)
        context->error = monitor->error;
    cn_unlock(&monitor->lock);
    return status;
}
