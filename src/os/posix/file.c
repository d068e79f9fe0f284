#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

static cn_file_status status_from(int result, const struct stat *about)
{
    if (result != 0)
        return (cn_file_status){CN_NO_FILE};
    return (cn_file_status){.kind = S_ISREG(about->st_mode)   ? CN_REGULAR_FILE
                                    : S_ISDIR(about->st_mode) ? CN_FOLDER
                                    : S_ISLNK(about->st_mode) ? CN_LINK
                                                              : CN_PIPE_OR_DEVICE,
                            .size = (uint64_t)about->st_size,
                            .volume = (uint64_t)about->st_dev,
                            .number = about->st_ino,
                            .modified = {about->st_mtim.tv_sec, (int)about->st_mtim.tv_nsec},
                            .changed = {about->st_ctim.tv_sec, (int)about->st_ctim.tv_nsec},
                            .permissions = about->st_mode & 0777,
                            .is_removed = about->st_nlink == 0};
}

cn_file_status cn_file_at(const char *path)
{
    struct stat about;
    return status_from(stat(path, &about), &about);
}

cn_file_status cn_entry_at(const char *path)
{
    struct stat about;
    return status_from(lstat(path, &about), &about);
}

cn_file_status cn_file_behind(FILE *file)
{
    struct stat about;
    return status_from(fstat(fileno(file), &about), &about);
}

bool cn_file_is_writable(const char *path)
{
    return access(path, W_OK) == 0;
}

/* Takes over the descriptor, which may be -1. */
static FILE *stream_on(int descriptor, const char *mode)
{
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, mode);
    if (!file && descriptor >= 0) {
        const int cause = errno;
        close(descriptor);
        errno = cause;
    }
    return file;
}

FILE *cn_file_open(const char *path, cn_file_use use)
{
    static const struct {
        int flags;
        const char *mode;
    } ways[] = {[CN_READ_FILE] = {O_RDONLY, "rb"},
                [CN_READ_AT_ONCE] = {O_RDONLY | O_NONBLOCK, "rb"},
                [CN_WRITE_NEW] = {O_WRONLY | O_CREAT | O_EXCL, "wb"},
                [CN_WRITE_DEVICE] = {O_WRONLY, "wb"},
                [CN_UPDATE_FILE] = {O_RDWR, "r+b"},
                [CN_APPEND_FILE] = {O_RDWR | O_CREAT | O_APPEND, "a+b"}};
    const int descriptor = open(path, ways[use].flags | O_CLOEXEC, 0666);
    if (descriptor >= 0 && use == CN_READ_AT_ONCE)
        fcntl(descriptor, F_SETFL, 0);
    return stream_on(descriptor, ways[use].mode);
}

FILE *cn_file_duplicate(int descriptor, bool writes)
{
    return stream_on(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), writes ? "wb" : "rb");
}

FILE *cn_file_temporary(const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/cornu-XXXXXX", folder ? folder : P_tmpdir);
    const int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    return stream_on(descriptor, "w+b");
}

FILE *cn_file_create_unnamed(const char *folder)
{
#ifdef O_TMPFILE
    if (access("/proc/self/fd", X_OK) == 0)
        return stream_on(open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666), "wb");
#endif
    (void)folder;
    errno = ENOTSUP;
    return NULL;
}

bool cn_file_give_name(FILE *file, const char *path)
{
    char handle[64];
    snprintf(handle, sizeof handle, "/proc/self/fd/%d", fileno(file));
    return linkat(AT_FDCWD, handle, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

ptrdiff_t cn_file_read_at(FILE *file, void *bytes, size_t size, uint64_t offset)
{
    return pread(fileno(file), bytes, size, (off_t)offset);
}

bool cn_file_truncate(FILE *file, uint64_t size)
{
    return ftruncate(fileno(file), (off_t)size) == 0;
}

bool cn_file_sync(FILE *file)
{
    return fsync(fileno(file)) == 0;
}

void cn_file_set_permissions(FILE *file, unsigned permissions)
{
    fchmod(fileno(file), (mode_t)permissions);
}

bool cn_file_lock(FILE *file, bool waits)
{
    return flock(fileno(file), LOCK_EX | (waits ? 0 : LOCK_NB)) == 0;
}

bool cn_file_is_held(const char *path)
{
    (void)path;
    return false;
}

bool cn_file_rename(const char *from, const char *to)
{
    return rename(from, to) == 0;
}

bool cn_file_remove(const char *path)
{
    return unlink(path) == 0;
}

bool cn_memory_stream_open(cn_memory_stream *stream)
{
    *stream = (cn_memory_stream){0};
    stream->file = open_memstream(&stream->bytes, &stream->size);
    return stream->file != NULL;
}

bool cn_memory_stream_close(cn_memory_stream *stream)
{
    const bool has_failed = ferror(stream->file);
    if (fclose(stream->file) == 0 && !has_failed)
        return true;
    free(stream->bytes);
    *stream = (cn_memory_stream){0};
    return false;
}
