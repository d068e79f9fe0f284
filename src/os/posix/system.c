#include "os/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>
#ifdef __linux__
#include <sched.h>
#endif

double cn_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int cn_available_cores(void)
{
#ifdef __linux__
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0)
        return CPU_COUNT(&cores);
#endif
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (int)online : 1;
}

/* What follows the key in the first line of the file that starts with it; else empty. */
static void read_entry(const char *path, const char *key, char *entry, size_t size)
{
    entry[0] = '\0';
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    for (char line[256]; fgets(line, sizeof line, file);)
        if (strncmp(line, key, strlen(key)) == 0) {
            const char *rest = line + strlen(key);
            rest += strspn(rest, "\t :");
            snprintf(entry, size, "%.*s", (int)strcspn(rest, "\n"), rest);
            break;
        }
    fclose(file);
}

void cn_processor_name(char *name, size_t size)
{
    read_entry("/proc/cpuinfo", "model name", name, size);
}

size_t cn_host_memory(void)
{
    const size_t installed = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    char entry[32];
    read_entry("/sys/fs/cgroup/memory.max", "", entry, sizeof entry);
    const size_t limit = strtoull(entry, NULL, 10);
    return limit && limit < installed ? limit : installed;
}

void *cn_allocate_aligned(size_t bytes)
{
    /* Column passes stride through large blocks and would miss the TLB on small pages. */
    const size_t huge_page = (size_t)2 << 20;
    const size_t alignment = bytes >= huge_page ? huge_page : 64;
    void *memory = NULL;
    if (posix_memalign(&memory, alignment, bytes ? bytes : 1) != 0)
        return NULL;
#ifdef MADV_HUGEPAGE
    if (alignment == huge_page)
        madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    return memory;
}

void cn_free_aligned(void *memory)
{
    free(memory);
}

int cn_process_id(void)
{
    return getpid();
}

bool cn_random_bytes(void *bytes, size_t size)
{
    return getentropy(bytes, size) == 0;
}

const char *cn_environment(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

void cn_call_keeping_variable(const char *name, void (*work)(void))
{
    char *value = getenv(name);
    char *whole = value ? strdup(value) : NULL;
    work();
    if (whole)
        memcpy(value, whole, strlen(whole) + 1);
    free(whole);
}
