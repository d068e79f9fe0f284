#include "io/source.h"

#include "core/arithmetic.h"
#include "core/cancel.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

static cornu_status cannot_read(int cause, cn_error *error)
{
    return cn_fail(error, CORNU_ERROR_FILE, "cannot read it: %s", strerror(cause));
}

const char *cn_source_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

/* A named pipe waits for its writer at the first read instead, where the wait can be ended. */
static int open_without_waiting(const char *path)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor >= 0)
        fcntl(descriptor, F_SETFL, 0);
    return descriptor;
}

cornu_status cn_source_open(const char *path, cn_source *source, cn_error *error)
{
    *source = (cn_source){0};
    const int descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                  : open_without_waiting(path);
    if (descriptor < 0)
        return cannot_read(errno, error);
    struct stat about;
    if (fstat(descriptor, &about) == 0)
        source->file = fdopen(descriptor, "rb");
    if (!source->file) {
        const int cause = errno;
        close(descriptor);
        return cannot_read(cause, error);
    }
    if (S_ISDIR(about.st_mode)) {
        cn_source_close(source);
        return cannot_read(EISDIR, error);
    }
    source->is_pipe = !S_ISREG(about.st_mode);
    source->size = source->is_pipe ? 0 : (uint64_t)about.st_size;
    return CORNU_OK;
}

void cn_source_close(cn_source *source)
{
    if (source->file)
        fclose(source->file);
    source->file = NULL;
}

void cn_source_widen_pipe(const cn_source *source)
{
    fcntl(fileno(source->file), F_SETPIPE_SZ, 1 << 20);
}

cornu_status cn_source_require(const cn_source *source, uint64_t offset, uint64_t size,
                               cn_error *error)
{
    const uint64_t end = cn_plus(offset, size);
    if (source->is_pipe || end <= source->size)
        return CORNU_OK;
    return cn_damaged(error,
                      "the file is truncated or damaged: it has %" PRIu64
                      " bytes and should have %" PRIu64,
                      source->size, end);
}

/* As read. */
static ssize_t read_pipe(cn_source *source, void *bytes, size_t size)
{
    struct pollfd watched = {.fd = fileno(source->file), .events = POLLIN};
    while (!source->is_ending) {
        source->is_ending =
            source->watch.has_ended && source->watch.has_ended(source->watch.argument);
        int waiting = 0;
        if (source->is_ending && ioctl(watched.fd, FIONREAD, &waiting) == 0)
            source->bytes_left = (size_t)waiting;
        if (!source->is_ending && poll(&watched, 1, CN_POLL_MS) > 0)
            return read(watched.fd, bytes, size);
    }
    const ssize_t got = read(watched.fd, bytes, CN_MIN(size, source->bytes_left));
    source->bytes_left -= got > 0 ? (size_t)got : 0;
    return got;
}

cornu_status cn_source_read_some(cn_source *source, uint64_t offset, void *bytes, size_t size,
                                 size_t *count, cn_error *error)
{
    const int descriptor = fileno(source->file);
    *count = 0;
    if (!source->is_pipe && offset >= source->size)
        return CORNU_OK;
    while (*count < size) {
        char *target = (char *)bytes + *count;
        const ssize_t got =
            source->is_pipe ? read_pipe(source, target, size - *count)
                            : pread(descriptor, target, size - *count, (off_t)(offset + *count));
        if (got == 0)
            break;
        if (got > 0)
            *count += (size_t)got;
        else if (errno != EINTR)
            return cannot_read(errno, error);
    }
    if (source->is_pipe)
        source->piped_bytes += *count;
    return CORNU_OK;
}

cornu_status cn_source_read(cn_source *source, uint64_t offset, void *bytes, size_t size,
                            cn_error *error)
{
    size_t count = 0;
    CN_TRY(cn_source_require(source, offset, size, error));
    CN_TRY(cn_source_read_some(source, offset, bytes, size, &count, error));
    if (count < size)
        return cn_damaged(error, "the data ends after %zu of %zu bytes", count, size);
    return CORNU_OK;
}

cornu_status cn_source_seek(cn_source *source, uint64_t offset, cn_error *error)
{
    CN_TRY(cn_source_require(source, offset, 0, error));
    return fseeko(source->file, (off_t)offset, SEEK_SET) == 0 ? CORNU_OK
                                                              : cannot_read(errno, error);
}

static cornu_status load_growing(cn_source *source, char **text, size_t *size, cn_error *error)
{
    for (size_t capacity = source->size + 4096;; capacity *= 2) {
        char *grown = realloc(*text, capacity + 1);
        if (!grown)
            return cn_out_of_memory(error);
        *text = grown;
        size_t count = 0;
        CN_TRY(cn_source_read_some(source, *size, grown + *size, capacity - *size, &count, error));
        *size += count;
        grown[*size] = '\0';
        if (*size < capacity)
            return CORNU_OK;
    }
}

cornu_status cn_source_load(cn_source *source, char **text, size_t *size, cn_error *error)
{
    *text = NULL;
    *size = 0;
    const cornu_status status = load_growing(source, text, size, error);
    if (status != CORNU_OK) {
        free(*text);
        *text = NULL;
    }
    return status;
}
