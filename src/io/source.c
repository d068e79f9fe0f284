#include "io/source.h"

#include "core/arithmetic.h"
#include "core/cancel.h"
#include "os/file.h"
#include "os/pipe.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static cornu_status cannot_read(int cause, cn_error *error)
{
    return cn_fail(error, CORNU_ERROR_FILE, "cannot read it: %s", strerror(cause));
}

const char *cn_source_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

cornu_status cn_source_open(const char *path, cn_source *source, cn_error *error)
{
    /* The wait for a named pipe's writer can be ended only in a read. */
    *source = (cn_source){.file = strcmp(path, "-") == 0 ? cn_file_duplicate(0, false)
                                                         : cn_file_open(path, CN_READ_AT_ONCE)};
    if (!source->file)
        return cannot_read(errno, error);
    const cn_file_status about = cn_file_behind(source->file);
    if (about.kind == CN_NO_FILE || about.kind == CN_FOLDER) {
        const int cause = about.kind == CN_FOLDER ? EISDIR : errno;
        cn_source_close(source);
        return cannot_read(cause, error);
    }
    source->is_pipe = about.kind != CN_REGULAR_FILE;
    source->size = source->is_pipe ? 0 : about.size;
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
    cn_pipe_widen(source->file);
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
static ptrdiff_t read_pipe(cn_source *source, void *bytes, size_t size)
{
    while (!source->is_ending) {
        source->is_ending =
            source->watch.has_ended && source->watch.has_ended(source->watch.argument);
        if (source->is_ending)
            source->bytes_left = cn_pipe_bytes_waiting(source->file);
        else if (cn_pipe_await(source->file, CN_POLL_MS))
            return cn_pipe_read(source->file, bytes, size);
    }
    const ptrdiff_t got = cn_pipe_read(source->file, bytes, CN_MIN(size, source->bytes_left));
    source->bytes_left -= got > 0 ? (size_t)got : 0;
    return got;
}

cornu_status cn_source_read_some(cn_source *source, uint64_t offset, void *bytes, size_t size,
                                 size_t *count, cn_error *error)
{
    *count = 0;
    if (!source->is_pipe && offset >= source->size)
        return CORNU_OK;
    while (*count < size) {
        char *target = (char *)bytes + *count;
        const ptrdiff_t got =
            source->is_pipe ? read_pipe(source, target, size - *count)
                            : cn_file_read_at(source->file, target, size - *count, offset + *count);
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
