#include "core/cancel.h"

#include "os/system.h"

#include <stddef.h>

static _Thread_local cn_cancel *watched;

cn_cancel *cn_cancel_watch(cn_cancel *cancel)
{
    cn_cancel *before = watched;
    watched = cancel;
    return before;
}

static bool is_set(const cn_cancel *cancel)
{
    return cancel->is_requested || (cancel->halted && *cancel->halted);
}

static bool is_due(cn_cancel *cancel)
{
    const double now_s = cn_seconds();
    if (now_s - cancel->polled_s < 1e-3 * CN_POLL_MS)
        return false;
    cancel->polled_s = now_s;
    return true;
}

bool cn_cancel_poll(void)
{
    cn_cancel *cancel = watched;
    if (!cancel)
        return false;
    if (cancel->handler && !is_set(cancel) && is_due(cancel)) {
        watched = NULL; /* the handler may use other contexts */
        if (cancel->handler(cancel->user_data) != 0)
            cancel->is_requested = true;
        watched = cancel;
    }
    return is_set(cancel);
}

bool cn_is_cancelled(const cn_cancel *cancel)
{
    cn_cancel_poll();
    return cancel && is_set(cancel);
}
