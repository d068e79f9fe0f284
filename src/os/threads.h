/* Threads, locks and conditions. Locks and conditions need no release. */
#ifndef CN_OS_THREADS_H
#define CN_OS_THREADS_H

#include <stdbool.h>

#ifdef _WIN32
/* Each holds Windows's own type, which is one pointer. */
typedef struct {
    void *state;
} cn_mutex, cn_condition_variable, cn_once;
typedef void *cn_thread;

// clang-format off
#define CN_MUTEX {0}
#define CN_CONDITION_VARIABLE {0}
#define CN_ONCE {0}
// clang-format on
#else
#include <pthread.h>

typedef pthread_mutex_t cn_mutex;
typedef pthread_cond_t cn_condition_variable;
typedef pthread_once_t cn_once;
typedef pthread_t cn_thread;

#define CN_MUTEX PTHREAD_MUTEX_INITIALIZER
#define CN_CONDITION_VARIABLE PTHREAD_COND_INITIALIZER
#define CN_ONCE PTHREAD_ONCE_INIT
#endif

void cn_lock(cn_mutex *mutex);
void cn_unlock(cn_mutex *mutex);

/* Both may wake without cause. The second gives false if the time ran out. */
void cn_wait(cn_condition_variable *condition, cn_mutex *mutex);
bool cn_wait_briefly(cn_condition_variable *condition, cn_mutex *mutex, int milliseconds);
void cn_wake_one(cn_condition_variable *condition);
void cn_wake_all(cn_condition_variable *condition);

void cn_run_once(cn_once *once, void (*work)(void));

/* Gives 0 or an errno. A thread has a stack of 8 MiB. One that is deaf leaves all signals to the
 * host program's own threads. */
int cn_thread_create(cn_thread *thread, void *(*work)(void *), void *argument, bool is_deaf);
void cn_thread_join(cn_thread thread);

#endif
