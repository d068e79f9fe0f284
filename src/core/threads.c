#include "core/threads.h"

#include <string.h>
#include <time.h>

cornu_status cn_thread_start(pthread_t *thread, void *(*work)(void *), void *argument,
                             cn_error *error)
{
    const int cause = pthread_create(thread, NULL, work, argument);
    if (cause != 0)
        return cn_fail(error, CORNU_ERROR_MEMORY, "cannot start a thread: %s", strerror(cause));
    return CORNU_OK;
}

/* On the calendar's clock, which every system has; a jump of it only changes one wait. */
bool cn_wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock, int milliseconds)
{
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_nsec += milliseconds * 1000000L;
    limit.tv_sec += limit.tv_nsec / 1000000000;
    limit.tv_nsec %= 1000000000;
    return pthread_cond_timedwait(condition, lock, &limit) == 0;
}
