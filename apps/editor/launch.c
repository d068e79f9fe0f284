#include "launch.h"

#include "folder.h"
#include "preview.h"
#include "server.h"

#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static sem_t interrupted;

__attribute__((format(printf, 1, 2))) static const char *because(const char *format, ...)
{
    static char reason[PATH_MAX + 256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    return reason;
}

/* A file that does not exist yet is made by the first save. */
static const char *find_first_file(editor *self, const char *file)
{
    char real[PATH_MAX];
    struct stat metadata;
    int cause = folder_resolve(self->root, file, real);
    if (cause == EXDEV)
        return because("%s: the editor keeps to the folder it is started in; go to a folder that "
                       "holds this flow and its data",
                       file);
    if (!cause && stat(real, &metadata) == 0 && S_ISDIR(metadata.st_mode))
        cause = EISDIR;
    if (cause)
        return because("%s: %s", file, strerror(cause));
    snprintf(self->first_file, sizeof self->first_file, "%s", folder_relative(self->root, real));
    return NULL;
}

/* In a session of its own, so that Ctrl-C does not close the browser. */
static void open_browser(const server *serving)
{
    char address[96], program[] = "xdg-open";
    snprintf(address, sizeof address, "http://127.0.0.1:%u/%s/", serving->port,
             serving->guard.ticket);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    /* Where this fails, the printed address serves. */
    posix_spawnp(NULL, program, &actions, &attributes, (char *[]){program, address, NULL}, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
}

static void on_signal(int number)
{
    (void)number;
    sem_post(&interrupted);
}

/* A second signal kills at once. */
static void catch_signals(void)
{
    const struct sigaction action = {.sa_handler = on_signal,
                                     .sa_flags = SA_RESTART | SA_RESETHAND};
    sem_init(&interrupted, 0, 0);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* Under nohup, a hang-up stays ignored. */
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
    /* A closed pipe or a file over the size limit is an error of one run, not the editor's end. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

const char *launch_editor(cornu_context *context, const char *file, const editor_options *options)
{
    const char *reason = server_load_library();
    if (reason)
        return because("the editor needs libmicrohttpd (libmicrohttpd12 on Debian and Ubuntu): %s",
                       reason);
    editor self = {.context = context, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!realpath(".", self.root))
        return because("the current folder: %s", strerror(errno));
    reason = file ? find_first_file(&self, file) : NULL;
    if (reason)
        return reason;
    if (cornu_context_device(context, &self.device, &self.device_name) != CORNU_OK)
        return cornu_context_error(context);
    /* The page shows them on their nodes. */
    cornu_context_on_warning(context, NULL, NULL);

    server serving;
    catch_signals();
    if (!server_start(&serving, &self, options->port))
        return because("cannot listen on port %u: %s", options->port, strerror(errno));
    fputs("The editor runs at this address until you press Ctrl-C:\n", stderr);
    printf("http://127.0.0.1:%u/%s/\n", serving.port, serving.guard.token);
    fflush(stdout);
    if (!options->is_without_browser)
        open_browser(&serving);
    while (sem_wait(&interrupted) != 0)
        continue;
    self.is_closing = true;
    server_stop(&serving);
    preview_close(&self);
    return NULL;
}
