#include "core/threads.h"

#include <string.h>

cornu_status cn_thread_start(cn_thread *thread, void *(*work)(void *), void *argument,
                             cn_error *error)
{
    const int cause = cn_thread_create(thread, work, argument, false);
    if (cause != 0)
        return cn_fail(error, CORNU_ERROR_MEMORY, "cannot start a thread: %s", strerror(cause));
    return CORNU_OK;
}
