#include "core/pool.h"

#include "core/cancel.h"
#include "os/threads.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

/* Passes follow each other within microseconds, and waking a sleeping thread takes about fifty. */
enum { SPINS_BEFORE_SLEEP = 2000 };

typedef struct worker {
    cn_pool *pool;
    cn_thread thread;
    int number;
} worker;

struct cn_pool {
    int threads;
    int started;
    int process; /* where the workers run; 0 before they start */
    cn_mutex lock;
    cn_condition_variable work_posted, work_done;
    bool stopping;

    /* Workers may join a job only while it is open, so one that is slow to wake delays nobody. */
    bool open;
    atomic_uint generation;
    atomic_int joined;
    atomic_size_t next;
    size_t count;
    cn_task task;
    void *argument;

    worker workers[];
};

static void relax(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#elif defined __aarch64__
    __asm__ volatile("isb"); /* `yield` takes no time on most cores */
#endif
}

static void take_tasks(cn_pool *pool, int number)
{
    for (size_t index; (index = atomic_fetch_add(&pool->next, 1)) < pool->count;)
        pool->task(pool->argument, index, number);
}

static void *work(void *argument)
{
    const worker *self = argument;
    cn_pool *pool = self->pool;
    for (unsigned seen = 0;;) {
        for (int spin = 0; spin < SPINS_BEFORE_SLEEP && pool->generation == seen; spin++)
            relax();
        cn_lock(&pool->lock);
        while (pool->generation == seen)
            cn_wait(&pool->work_posted, &pool->lock);
        seen = pool->generation;
        const bool stopping = pool->stopping;
        const bool joins = pool->open;
        pool->joined += joins;
        cn_unlock(&pool->lock);
        if (stopping)
            return NULL;
        if (!joins)
            continue;
        take_tasks(pool, self->number);
        if (atomic_fetch_sub(&pool->joined, 1) == 1) {
            cn_lock(&pool->lock);
            cn_wake_one(&pool->work_done);
            cn_unlock(&pool->lock);
        }
    }
}

/* Also after a fork, which leaves the child no workers and locks in any state. If the system
 * refuses a thread, the others do its share. */
static void start_workers(cn_pool *pool)
{
    pool->lock = (cn_mutex)CN_MUTEX;
    pool->work_posted = pool->work_done = (cn_condition_variable)CN_CONDITION_VARIABLE;
    pool->process = cn_process_id();
    pool->open = false;
    pool->generation = 0;
    pool->joined = 0;

    for (pool->started = 0; pool->started < pool->threads - 1; pool->started++) {
        worker *next = &pool->workers[pool->started];
        next->pool = pool;
        next->number = pool->started + 1;
        if (cn_thread_create(&next->thread, work, next, true) != 0)
            break;
    }
}

cn_pool *cn_pool_create(int threads)
{
    cn_pool *pool = calloc(1, sizeof *pool + (size_t)threads * sizeof(worker));
    if (pool)
        pool->threads = threads;
    return pool;
}

void cn_pool_destroy(cn_pool *pool)
{
    if (pool && pool->process == cn_process_id()) {
        cn_lock(&pool->lock);
        pool->stopping = true;
        pool->generation++;
        cn_wake_all(&pool->work_posted);
        cn_unlock(&pool->lock);
        for (int i = 0; i < pool->started; i++)
            cn_thread_join(pool->workers[i].thread);
    }
    free(pool);
}

int cn_pool_threads(const cn_pool *pool)
{
    return pool->threads;
}

static void wait_for_workers(cn_pool *pool)
{
    for (int spin = 0; spin < SPINS_BEFORE_SLEEP && pool->joined > 0; spin++)
        relax();
    cn_lock(&pool->lock);
    pool->open = false;
    /* Tasks that wait for another program learn of a cancellation only through this thread. */
    while (pool->joined > 0)
        if (!cn_wait_briefly(&pool->work_done, &pool->lock, CN_POLL_MS))
            cn_cancel_poll();
    cn_unlock(&pool->lock);
}

void cn_pool_run(cn_pool *pool, size_t count, cn_task task, void *argument)
{
    if (count <= 1 || pool->threads == 1) {
        for (size_t index = 0; index < count; index++)
            task(argument, index, 0);
        return;
    }
    if (pool->process != cn_process_id())
        start_workers(pool);
    cn_lock(&pool->lock);
    pool->task = task;
    pool->argument = argument;
    pool->count = count;
    pool->next = 0;
    pool->open = true;
    pool->generation++;
    cn_wake_all(&pool->work_posted);
    cn_unlock(&pool->lock);
    take_tasks(pool, 0);
    wait_for_workers(pool);
}
