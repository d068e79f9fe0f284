#include "io/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Gives an errno. In a group of its own, Ctrl-C reaches only us; it ends when its pipe closes. */
static int spawn(pid_t *id, const char *const *arguments, char *const *environment,
                 const int descriptors[3])
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int cause = posix_spawn_file_actions_init(&actions);
    if (cause)
        return cause;
    for (int i = 0; i < 3 && !cause; i++)
        cause = posix_spawn_file_actions_adddup2(&actions, descriptors[i], i);
    if (!cause)
        cause = posix_spawnattr_init(&attributes);
    if (!cause) {
        posix_spawnattr_setflags(&attributes, environment ? 0 : POSIX_SPAWN_SETPGROUP);
        cause = posix_spawnp(id, arguments[0], &actions, &attributes, (char *const *)arguments,
                             environment ? environment : environ);
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

/* Gives an errno. */
static int connect_and_spawn(cn_process *process, const char *const *arguments,
                             char *const *environment, int input)
{
    int ends[2];
    process->messages = tmpfile();
    if (!process->messages || pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    process->output = (cn_source){.file = fdopen(ends[0], "rb"), .is_pipe = true};
    int cause = ENOMEM;
    if (process->output.file) {
        const int descriptors[3] = {input, ends[1], fileno(process->messages)};
        cn_source_widen_pipe(&process->output);
        cause = spawn(&process->id, arguments, environment, descriptors);
    } else {
        close(ends[0]);
    }
    close(ends[1]);
    return cause;
}

/* Through a socket, because writing to a pipe that has closed would raise a signal. */
static int connect_and_spawn_fed(cn_process *process, const char *const *arguments, int output)
{
    int ends[2];
    process->messages = tmpfile();
    if (!process->messages || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    const int messages = fileno(process->messages);
    const int descriptors[3] = {ends[0], output < 0 ? messages : output, messages};
    process->input = fdopen(ends[1], "wb");
    const int cause = process->input ? spawn(&process->id, arguments, NULL, descriptors) : ENOMEM;
    if (!process->input)
        close(ends[1]);
    close(ends[0]);
    return cause;
}

static cornu_status check_start(cn_process *process, const char *const *arguments, int cause,
                                cn_error *error)
{
    if (!cause)
        return CORNU_OK;
    process->id = 0;
    cn_process_stop(process);
    return cn_fail(error, CORNU_ERROR_FILE, "cannot run %s: %s", arguments[0],
                   cause == ENOENT ? "it is not installed" : strerror(cause));
}

cornu_status cn_process_start(cn_process *process, const char *const *arguments,
                              const cn_source *input, cn_error *error)
{
    return cn_process_start_in(process, arguments, NULL, input, error);
}

cornu_status cn_process_start_in(cn_process *process, const char *const *arguments,
                                 char *const *environment, const cn_source *input, cn_error *error)
{
    *process = (cn_process){0};
    const int cause = connect_and_spawn(process, arguments, environment, fileno(input->file));
    return check_start(process, arguments, cause, error);
}

cornu_status cn_process_start_fed(cn_process *process, const char *const *arguments, int output,
                                  cn_error *error)
{
    *process = (cn_process){.name = arguments[0]};
    return check_start(process, arguments, connect_and_spawn_fed(process, arguments, output),
                       error);
}

static cornu_status report_end(const cn_process *process, cn_error *error)
{
    cn_error complaint;
    if (cn_process_complaint(process, &complaint))
        return cn_fail(error, CORNU_ERROR_FILE, "%s failed: %s", process->name, complaint.message);
    return cn_fail(error, CORNU_ERROR_FILE, "%s has ended early", process->name);
}

cornu_status cn_process_feed(cn_process *process, const void *bytes, size_t size, cn_error *error)
{
    for (size_t done = 0; done < size;) {
        const ssize_t sent =
            send(fileno(process->input), (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return report_end(process, error);
        done += sent > 0 ? (size_t)sent : 0;
    }
    return CORNU_OK;
}

cornu_status cn_process_finish(cn_process *process, cn_error *error)
{
    shutdown(fileno(process->input), SHUT_WR);
    int status = 0;
    while (waitpid(process->id, &status, 0) < 0 && errno == EINTR)
        continue;
    process->id = 0;
    /* ffmpeg can end with 0 after it failed to write the end of a file. */
    cn_error complaint;
    return status == 0 && !cn_process_complaint(process, &complaint) ? CORNU_OK
                                                                     : report_end(process, error);
}

bool cn_process_complaint(const cn_process *process, cn_error *complaint)
{
    char text[256] = {0};
    if (!process->messages || pread(fileno(process->messages), text, sizeof text - 1, 0) <= 0)
        return false;
    text[strcspn(text, "\r\n")] = '\0';
    /* ffmpeg begins with the part that speaks, as in "[h264 @ 0x55d0] ". */
    const char *start = text[0] == '[' ? strstr(text, "] ") : NULL;
    cn_error_set(complaint, "%s", start ? start + 2 : text);
    return true;
}

void cn_process_stop(cn_process *process)
{
    cn_source_close(&process->output);
    if (process->id > 0 && waitpid(process->id, NULL, WNOHANG) == 0) {
        kill(process->id, SIGKILL);
        while (waitpid(process->id, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    if (process->input)
        fclose(process->input);
    if (process->messages)
        fclose(process->messages);
    *process = (cn_process){0};
}
