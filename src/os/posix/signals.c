#include "os/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <time.h>

static atomic_int caught;
static void (*_Atomic stop_handler)(void);
static struct sigaction remembered[NSIG];

static void on_signal(int number)
{
    void (*handler)(void) = stop_handler;
    caught = number;
    if (handler)
        handler();
}

static void catch_signal(int number, bool even_if_ignored)
{
    const struct sigaction stop = {.sa_handler = on_signal, .sa_flags = SA_RESTART | SA_RESETHAND};
    struct sigaction before;
    if (even_if_ignored || (sigaction(number, NULL, &before) == 0 && before.sa_handler != SIG_IGN))
        sigaction(number, &stop, NULL);
}

static void catch_stops(bool even_if_ignored)
{
    catch_signal(SIGINT, even_if_ignored);
    catch_signal(SIGTERM, even_if_ignored);
    catch_signal(SIGHUP, false);
    signal(SIGXFSZ, SIG_IGN);
}

void cn_catch_stops(void (*on_stop)(void))
{
    stop_handler = on_stop;
    catch_stops(false);
}

bool cn_has_caught_stop(void)
{
    return caught != 0;
}

void cn_end_as_stopped(void)
{
    signal(caught, SIG_DFL);
    raise(caught);
}

void cn_begin_serving(void)
{
    catch_stops(true);
    signal(SIGPIPE, SIG_IGN);
}

/* Another thread may get the signal, so this one looks from time to time. */
void cn_await_stop(void)
{
    while (!caught)
        nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
}

void cn_call_keeping_handlers(void (*start_driver)(void))
{
    static const int kept[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE,
                               SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};
    enum { KEPT = sizeof kept / sizeof *kept };
    struct sigaction before[KEPT];
    for (int i = 0; i < KEPT; i++)
        sigaction(kept[i], NULL, &before[i]);
    start_driver();
    for (int i = 0; i < KEPT; i++)
        sigaction(kept[i], &before[i], NULL);
}

/* Those from 32 on are for real time. */
enum { LAST_SIGNAL = 31 };

void cn_remember_handlers(void)
{
    for (int number = 1; number <= LAST_SIGNAL; number++)
        sigaction(number, NULL, &remembered[number]);
}

static bool is_as_remembered(int number)
{
    struct sigaction now;
    return sigaction(number, NULL, &now) != 0 || now.sa_handler == remembered[number].sa_handler;
}

void cn_restore_handlers(void)
{
    if (is_as_remembered(SIGSEGV) && is_as_remembered(SIGFPE))
        return;
    for (int number = 1; number <= LAST_SIGNAL; number++)
        if (!is_as_remembered(number))
            sigaction(number, &remembered[number], NULL);
}
