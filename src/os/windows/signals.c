#include "os/signals.h"

#include "os/windows/win32.h"

#include <stdatomic.h>

static atomic_bool has_caught;
static void (*_Atomic stop_handler)(void);

static BOOL WINAPI on_event(DWORD event)
{
    void (*handler)(void) = stop_handler;
    if (atomic_exchange(&has_caught, true))
        return false;
    if (handler)
        handler();
    /* When its window closes, the program ends as this returns, or after some seconds. */
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT)
        Sleep(INFINITE);
    return true;
}

void cn_catch_stops(void (*on_stop)(void))
{
    if (!atomic_exchange(&stop_handler, on_stop))
        SetConsoleCtrlHandler(on_event, true);
}

bool cn_has_caught_stop(void)
{
    return has_caught;
}

void cn_end_as_stopped(void)
{
    fflush(stderr);
    ExitProcess(CONTROL_C_EXIT);
}

void cn_begin_serving(void)
{
    SetConsoleCtrlHandler(NULL, false);
    SetConsoleCtrlHandler(on_event, true);
}

void cn_await_stop(void)
{
    while (!has_caught)
        Sleep(100);
}

/* Handlers form a chain here, so a driver cannot take the host's. */
void cn_call_keeping_handlers(void (*start_driver)(void))
{
    start_driver();
}

void cn_remember_handlers(void)
{
}

void cn_restore_handlers(void)
{
}
