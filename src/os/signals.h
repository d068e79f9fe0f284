/* Ctrl-C and its kin. Only a program may catch them; the library just guards its host's handlers.
 */
#ifndef CN_OS_SIGNALS_H
#define CN_OS_SIGNALS_H

#include <stdbool.h>

/* Calls `on_stop`, in a signal handler or on another thread, at the first request to stop. A second
 * one ends the program at once. One that is ignored, as under nohup, stays so. From here on, a
 * limit on the size of files gives an error, like a full disk. */
void cn_catch_stops(void (*on_stop)(void));
bool cn_has_caught_stop(void);

/* Ends the program as that request would have. */
void cn_end_as_stopped(void);

/* For a server: catches requests to stop even if Ctrl-C is ignored, and makes a closed pipe an
 * error of one write. cn_await_stop then sleeps until one comes. */
void cn_begin_serving(void);
void cn_await_stop(void);

/* A driver built on LLVM takes the program's handlers as it starts, and swallows some signals. This
 * leaves it only those for faults, which its kernels need. */
void cn_call_keeping_handlers(void (*start_driver)(void));

/* For a host that needs its handlers for faults too, as Java does for null pointers. The second
 * puts back what the first saw, if they have been taken. */
void cn_remember_handlers(void);
void cn_restore_handlers(void);

#endif
