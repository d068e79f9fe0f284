#include "os/threads.h"

#include "os/windows/win32.h"

#include <process.h>

void cn_lock(cn_mutex *mutex)
{
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void cn_unlock(cn_mutex *mutex)
{
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

void cn_wait(cn_condition_variable *condition, cn_mutex *mutex)
{
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, INFINITE, 0);
}

bool cn_wait_briefly(cn_condition_variable *condition, cn_mutex *mutex, int milliseconds)
{
    return SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex,
                                     (DWORD)milliseconds, 0);
}

void cn_wake_one(cn_condition_variable *condition)
{
    WakeConditionVariable((CONDITION_VARIABLE *)condition);
}

void cn_wake_all(cn_condition_variable *condition)
{
    WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}

void cn_run_once(cn_once *once, void (*work)(void))
{
    BOOL is_first = false;
    InitOnceBeginInitialize((INIT_ONCE *)once, 0, &is_first, NULL);
    if (!is_first)
        return;
    work();
    InitOnceComplete((INIT_ONCE *)once, 0, NULL);
}

typedef struct running_thread {
    HANDLE handle;
    void *(*work)(void *);
    void *argument;
} running_thread;

static unsigned __stdcall run(void *argument)
{
    const running_thread *self = argument;
    self->work(self->argument);
    return 0;
}

/* Ctrl-C has a thread of its own here, so every other is deaf. */
int cn_thread_create(cn_thread *thread, void *(*work)(void *), void *argument, bool is_deaf)
{
    (void)is_deaf;
    running_thread *self = malloc(sizeof *self);
    if (!self)
        return ENOMEM;
    *self = (running_thread){NULL, work, argument};
    *thread = self;
    self->handle =
        (HANDLE)_beginthreadex(NULL, 8 << 20, run, self, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (self->handle)
        return 0;
    free(self);
    return EAGAIN;
}

void cn_thread_join(cn_thread thread)
{
    running_thread *self = thread;
    WaitForSingleObject(self->handle, INFINITE);
    CloseHandle(self->handle);
    free(self);
}
