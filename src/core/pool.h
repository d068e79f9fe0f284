/* A pool of threads that share out numbered tasks. It keeps working in a forked child. */
#ifndef CN_CORE_POOL_H
#define CN_CORE_POOL_H

#include "os/system.h"

#include <stddef.h>

typedef struct cn_pool cn_pool;

/* `worker` is below cn_pool_threads and indexes per-thread scratch memory. Which worker gets which
 * task varies from run to run, so results must not depend on it. */
typedef void (*cn_task)(void *argument, size_t index, int worker);

/* `threads` counts the caller. The others start on first use. NULL when memory ran out. */
cn_pool *cn_pool_create(int threads);
void cn_pool_destroy(cn_pool *pool);
int cn_pool_threads(const cn_pool *pool);

/* Returns when all tasks are done. A task must not call it. */
void cn_pool_run(cn_pool *pool, size_t count, cn_task task, void *argument);

#endif
