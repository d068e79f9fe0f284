#include "os/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __APPLE__
#include <crt_externs.h>
#define environ (*_NSGetEnviron())
#define BROWSER "open"
#else
#define BROWSER "xdg-open"
#endif

static size_t count_of(const char *const *texts)
{
    size_t count = 0;
    while (texts && texts[count])
        count++;
    return count;
}

static bool is_changed(const char *entry, const char *const *changes)
{
    const size_t length = strcspn(entry, "=");
    for (; changes && *changes; changes++)
        if (strcspn(*changes, "=") == length && strncmp(*changes, entry, length) == 0)
            return true;
    return false;
}

/* Release the list alone with free. */
static const char **make_environment(const char *const *changes)
{
    const char *const *own = (const char *const *)environ;
    const char **entries = calloc(count_of(own) + count_of(changes) + 1, sizeof *entries);
    size_t count = 0;
    for (; entries && own && *own; own++)
        if (!is_changed(*own, changes))
            entries[count++] = *own;
    for (; entries && changes && *changes; changes++)
        if (strchr(*changes, '='))
            entries[count++] = *changes;
    return entries;
}

/* A NULL stream is the null device. */
static int spawn(const char *const *arguments, const char *const *environment,
                 FILE *const streams[3], short flags, pid_t *id)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int cause = posix_spawn_file_actions_init(&actions);
    if (cause)
        return cause;
    for (int i = 0; i < 3 && !cause; i++)
        cause = streams[i] ? posix_spawn_file_actions_adddup2(&actions, fileno(streams[i]), i)
                           : posix_spawn_file_actions_addopen(&actions, i, "/dev/null", O_RDWR, 0);
    if (!cause)
        cause = posix_spawnattr_init(&attributes);
    if (!cause) {
        posix_spawnattr_setflags(&attributes, flags);
        cause = posix_spawnp(id, arguments[0], &actions, &attributes, (char *const *)arguments,
                             (char *const *)environment);
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

int cn_child_start(const cn_child_setup *setup, cn_child *child)
{
    FILE *const streams[] = {setup->input, setup->output, setup->messages};
    const char **environment = make_environment(setup->changes);
    pid_t id = 0;
    const int cause = environment ? spawn(setup->arguments, environment, streams,
                                          setup->hears_ctrl_c ? 0 : POSIX_SPAWN_SETPGROUP, &id)
                                  : ENOMEM;
    free(environment);
    *child = cause ? 0 : id;
    return cause;
}

bool cn_child_await(cn_child child)
{
    int status = 0;
    while (waitpid((pid_t)child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status == 0;
}

void cn_child_stop(cn_child child)
{
    if (waitpid((pid_t)child, NULL, WNOHANG) != 0)
        return;
    kill((pid_t)child, SIGKILL);
    cn_child_await(child);
}

void cn_open_in_browser(const char *address)
{
    spawn((const char *const[]){BROWSER, address, NULL}, (const char *const *)environ,
          (FILE *const[3]){NULL}, POSIX_SPAWN_SETSID, NULL);
}
