#include "os/pipe.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* macOS cannot set these flags as it makes the ends. */
#ifdef __APPLE__
#define pipe2(ends, flags) pipe(ends)
#define SOCK_CLOEXEC 0
#endif

static bool make_streams(const int ends[2], FILE **reading, FILE **writing)
{
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    *reading = fdopen(ends[0], "rb");
    *writing = *reading ? fdopen(ends[1], "wb") : NULL;
    if (*writing)
        return true;
    if (*reading)
        fclose(*reading);
    else
        close(ends[0]);
    close(ends[1]);
    *reading = NULL;
    errno = ENOMEM;
    return false;
}

bool cn_pipe_create(FILE **reading, FILE **writing)
{
    int ends[2];
    return pipe2(ends, O_CLOEXEC) == 0 && make_streams(ends, reading, writing);
}

void cn_pipe_widen(FILE *pipe)
{
#ifdef F_SETPIPE_SZ
    fcntl(fileno(pipe), F_SETPIPE_SZ, 1 << 20);
#endif
    (void)pipe;
}

bool cn_pipe_await(FILE *pipe, int milliseconds)
{
    return poll(&(struct pollfd){.fd = fileno(pipe), .events = POLLIN}, 1, milliseconds) > 0;
}

size_t cn_pipe_bytes_waiting(FILE *pipe)
{
    int waiting = 0;
    return ioctl(fileno(pipe), FIONREAD, &waiting) == 0 ? (size_t)waiting : 0;
}

ptrdiff_t cn_pipe_read(FILE *pipe, void *bytes, size_t size)
{
    return read(fileno(pipe), bytes, size);
}

bool cn_supply_pipe_create(FILE **reading, FILE **writing)
{
    int ends[2];
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 &&
           make_streams(ends, reading, writing);
}

bool cn_supply_pipe_write(FILE *pipe, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t sent =
            send(fileno(pipe), (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += sent > 0 ? (size_t)sent : 0;
    }
    return true;
}

/* A forked child may hold a copy, which closing alone would leave open. */
void cn_supply_pipe_close(FILE *pipe)
{
    shutdown(fileno(pipe), SHUT_WR);
    fclose(pipe);
}
