#include "os/threads.h"

#include <signal.h>
#include <time.h>

void cn_lock(cn_mutex *mutex)
{
    pthread_mutex_lock(mutex);
}

void cn_unlock(cn_mutex *mutex)
{
    pthread_mutex_unlock(mutex);
}

void cn_wait(cn_condition_variable *condition, cn_mutex *mutex)
{
    pthread_cond_wait(condition, mutex);
}

/* On the calendar's clock, which every system has; a jump of it only changes one wait. */
bool cn_wait_briefly(cn_condition_variable *condition, cn_mutex *mutex, int milliseconds)
{
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_nsec += milliseconds * 1000000L;
    limit.tv_sec += limit.tv_nsec / 1000000000;
    limit.tv_nsec %= 1000000000;
    return pthread_cond_timedwait(condition, mutex, &limit) == 0;
}

void cn_wake_one(cn_condition_variable *condition)
{
    pthread_cond_signal(condition);
}

void cn_wake_all(cn_condition_variable *condition)
{
    pthread_cond_broadcast(condition);
}

void cn_run_once(cn_once *once, void (*work)(void))
{
    pthread_once(once, work);
}

int cn_thread_create(cn_thread *thread, void *(*work)(void *), void *argument, bool is_deaf)
{
    pthread_attr_t attributes;
    int cause = pthread_attr_init(&attributes);
    if (cause)
        return cause;
    pthread_attr_setstacksize(&attributes, 8 << 20);
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, is_deaf ? &all : NULL, &previous);
    cause = pthread_create(thread, &attributes, work, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    return cause;
}

void cn_thread_join(cn_thread thread)
{
    pthread_join(thread, NULL);
}
