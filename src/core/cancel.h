/* Cancelling work that is under way, without a thread to watch over it. */
#ifndef CN_CORE_CANCEL_H
#define CN_CORE_CANCEL_H

#include <cornu/context.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { CN_POLL_MS = 50 };

/* Starts as zeros. */
typedef struct cn_cancel {
    atomic_bool is_requested;
    const atomic_bool *halted; /* of the job that it works for, or NULL */
    cornu_poll_handler handler;
    void *user_data;
    double polled_s;
} cn_cancel;

/* Makes it the one that this thread polls, and gives the one before, which may be NULL. */
cn_cancel *cn_cancel_watch(cn_cancel *cancel);

/* Whether this thread's work should give up. It calls the handler every CN_POLL_MS at most. */
bool cn_cancel_poll(void);

/* The same for work on any thread, which helps the one that watches. */
bool cn_is_cancelled(const cn_cancel *cancel);

#endif
