#include "os/system.h"

#include "os/windows/win32.h"

#include <bcrypt.h>
#include <malloc.h>

double cn_seconds(void)
{
    LARGE_INTEGER ticks, rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return (double)ticks.QuadPart / (double)rate.QuadPart;
}

/* A process that spans several groups of 64 has no mask. */
int cn_available_cores(void)
{
    DWORD_PTR own = 0, all = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &own, &all);
    return own ? __builtin_popcountll(own) : (int)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

void cn_processor_name(char *name, size_t size)
{
    DWORD room = (DWORD)size;
    if (RegGetValueA(HKEY_LOCAL_MACHINE, "HARDWARE\\DESCRIPTION\\System\\CentralProcessor\\0",
                     "ProcessorNameString", RRF_RT_REG_SZ, NULL, name, &room) != ERROR_SUCCESS)
        name[0] = '\0';
    for (size_t length = strlen(name); length > 0 && name[length - 1] == ' ';)
        name[--length] = '\0';
}

size_t cn_host_memory(void)
{
    MEMORYSTATUSEX memory = {sizeof memory};
    GlobalMemoryStatusEx(&memory);
    return memory.ullTotalPhys;
}

void *cn_allocate_aligned(size_t bytes)
{
    return _aligned_malloc(bytes ? bytes : 1, 64);
}

void cn_free_aligned(void *memory)
{
    _aligned_free(memory);
}

int cn_process_id(void)
{
    return (int)GetCurrentProcessId();
}

bool cn_random_bytes(void *bytes, size_t size)
{
    errno = EIO;
    return BCryptGenRandom(NULL, bytes, (ULONG)size, BCRYPT_USE_SYSTEM_PREFERRED_RNG) == 0;
}

/* getenv would give the ANSI code page, and miss what a host with another C library has set. */
const char *cn_environment(const char *name)
{
    static _Thread_local char value[PATH_MAX];
    wchar_t wide[PATH_MAX];
    const DWORD length = GetEnvironmentVariableW(cn_widen(name).text, wide, PATH_MAX);
    return length > 0 && length < PATH_MAX && cn_narrow(wide, value, sizeof value) ? value : NULL;
}

/* A C library has only a copy here, and children get the system's own. */
void cn_call_keeping_variable(const char *name, void (*work)(void))
{
    (void)name;
    work();
}
