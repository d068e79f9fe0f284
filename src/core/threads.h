/* What threads need beyond pthreads itself. */
#ifndef CN_CORE_THREADS_H
#define CN_CORE_THREADS_H

#include "core/error.h"

#include <pthread.h>
#include <stdbool.h>

cornu_status cn_thread_start(pthread_t *thread, void *(*work)(void *), void *argument,
                             cn_error *error);

/* As pthread_cond_wait, for this long at most. False if the time ran out. */
bool cn_wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock, int milliseconds);

#endif
