/* Starting a thread, with a message if that fails. */
#ifndef CN_CORE_THREADS_H
#define CN_CORE_THREADS_H

#include "core/error.h"
#include "os/threads.h"

cornu_status cn_thread_start(cn_thread *thread, void *(*work)(void *), void *argument,
                             cn_error *error);

#endif
