#include "io/output.h"

#include "core/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40, NAME_ATTEMPTS = 100 };

struct cn_output {
    char *name;      /* for messages */
    char *target;    /* what the commit replaces; NULL for a stream */
    char *temporary; /* NULL while the file has no name, so that not even kill -9 leaves one */
    FILE *file;
    FILE *stream; /* where a spooled file goes at the end */
    cornu_status closing;
};

static cornu_status cannot_write(const cn_output *output, cn_error *error)
{
    return cn_fail(error, CORNU_ERROR_FILE, "%s: cannot write it: %s", output->name,
                   strerror(errno ? errno : EIO));
}

/* `name` in the folder of `path`, as new memory. */
static char *beside(const char *path, const char *name)
{
    const char *slash = strrchr(path, '/');
    const int folder_length = slash && name[0] != '/' ? (int)(slash - path) + 1 : 0;
    char *joined = NULL;
    return asprintf(&joined, "%.*s%s", folder_length, path, name) < 0 ? NULL : joined;
}

/* A symbolic link stays, and its target is replaced, even one that does not exist yet. */
static char *follow_links(const char *path)
{
    char *target = strdup(path);
    for (int links = 0; target && links < MOST_LINKS; links++) {
        char content[PATH_MAX] = {0};
        if (readlink(target, content, sizeof content - 1) < 0)
            break;
        char *next = beside(target, content);
        free(target);
        target = next;
    }
    return target;
}

/* Names the open file `unnamed`, or with -1 creates one. Gives its descriptor, or -1. */
static int take_temporary_name(cn_output *output, int unnamed)
{
    static atomic_uint counter;
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        char name[64], handle[64];
        cn_format(name, sizeof name, ".cornu-%d-%u.tmp", getpid(), atomic_fetch_add(&counter, 1));
        cn_format(handle, sizeof handle, "/proc/self/fd/%d", unnamed);
        char *path = beside(output->target, name);
        if (!path)
            return -1;
        int descriptor = unnamed;
        if (unnamed < 0)
            descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        else if (linkat(AT_FDCWD, handle, AT_FDCWD, path, AT_SYMLINK_FOLLOW) != 0)
            descriptor = -1;
        if (descriptor >= 0) {
            output->temporary = path;
            return descriptor;
        }
        free(path);
        if (errno != EEXIST)
            break;
    }
    return -1;
}

static int create_temporary(cn_output *output)
{
    char *folder = beside(output->target, ".");
    const bool can_link = folder && access("/proc/self/fd", X_OK) == 0;
    const int descriptor = can_link ? open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666) : -1;
    free(folder);
    return descriptor >= 0 ? descriptor : take_temporary_name(output, -1);
}

/* The descriptor that the path stands for, or -1. Opening it anew would undo a shell's >>. */
static int named_descriptor(const char *path)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    for (size_t i = 0; i < CN_COUNT(folders); i++) {
        const size_t length = strlen(folders[i]);
        char *end = NULL;
        if (strncmp(path, folders[i], length) != 0 || !path[length])
            continue;
        const long number = strtol(path + length, &end, 10);
        return *end || number > INT_MAX ? -1 : (int)number;
    }
    return -1;
}

static int open_descriptor(cn_output *output, const char *path)
{
    if (named_descriptor(path) >= 0)
        return fcntl(named_descriptor(path), F_DUPFD_CLOEXEC, 0);
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (!exists && (errno != ENOENT || !path[0]))
        return -1;
    if (exists && !S_ISREG(old.st_mode))
        return open(path, O_WRONLY | O_CLOEXEC);
    if (exists && access(path, W_OK) != 0)
        return -1;
    output->target = follow_links(path);
    const int descriptor = output->target ? create_temporary(output) : -1;
    if (descriptor >= 0 && exists)
        fchmod(descriptor, old.st_mode & 0777);
    return descriptor;
}

static bool is_standard_output(const char *path)
{
    return !path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

bool cn_output_is_stream(const char *path)
{
    struct stat about;
    return is_standard_output(path) || named_descriptor(path) >= 0 ||
           (stat(path, &about) == 0 && !S_ISREG(about.st_mode) && !S_ISDIR(about.st_mode));
}

/* The commit renames it to itself. */
static int open_in_place(cn_output *output, const char *path)
{
    output->target = strdup(path);
    output->temporary = output->target ? strdup(path) : NULL;
    return output->temporary ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666) : -1;
}

static cornu_status start(cn_output *output, const char *path, const char *staged, cn_error *error)
{
    output->name = strdup(is_standard_output(path) ? "standard output" : path);
    if (!output->name)
        return cn_out_of_memory(error);
    if (is_standard_output(path)) {
        output->file = stdout;
        return CORNU_OK;
    }
    const int descriptor = staged ? open_in_place(output, staged) : open_descriptor(output, path);
    output->file = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    if (output->file)
        return CORNU_OK;
    const cornu_status status = cannot_write(output, error);
    if (descriptor >= 0)
        close(descriptor);
    return status;
}

cornu_status cn_output_open(const char *path, cn_output **output, cn_error *error)
{
    return cn_output_stage(path, NULL, output, error);
}

cornu_status cn_output_stage(const char *path, const char *staged, cn_output **output,
                             cn_error *error)
{
    *output = calloc(1, sizeof **output);
    const cornu_status status =
        *output ? start(*output, path, staged, error) : cn_out_of_memory(error);
    if (status != CORNU_OK) {
        cn_output_release(*output);
        *output = NULL;
    }
    return status;
}

FILE *cn_output_file(const cn_output *output)
{
    return output->file;
}

bool cn_output_is_file(const cn_output *output)
{
    return output->target != NULL;
}

cornu_status cn_output_allow_seeking(cn_output *output, cn_error *error)
{
    if (output->target || output->stream)
        return CORNU_OK;
    FILE *spool = tmpfile();
    if (!spool)
        return cannot_write(output, error);
    output->stream = output->file;
    output->file = spool;
    return CORNU_OK;
}

cornu_status cn_output_check(const cn_output *output, cn_error *error)
{
    return ferror(output->file) ? cannot_write(output, error) : CORNU_OK;
}

static int close_file(FILE *file)
{
    return !file || file == stdout ? 0 : fclose(file);
}

static bool is_flushed(FILE *file)
{
    return fflush(file) == 0 && !ferror(file);
}

static bool send_spool(const cn_output *output)
{
    char block[1 << 16];
    if (fseek(output->file, 0, SEEK_SET) != 0)
        return false;
    for (size_t size = 0; (size = fread(block, 1, sizeof block, output->file)) > 0;)
        if (fwrite(block, 1, size, output->stream) != size)
            return false;
    return !ferror(output->file) && is_flushed(output->stream);
}

static bool finish_file(cn_output *output)
{
    if (!is_flushed(output->file) || (output->stream && !send_spool(output)))
        return false;
    if (output->target && !output->temporary &&
        take_temporary_name(output, fileno(output->file)) < 0)
        return false;
    FILE *file = output->file;
    output->file = NULL;
    return close_file(file) == 0;
}

cornu_status cn_output_close(cn_output *output, cn_error *error)
{
    if (output->closing != CORNU_OK || (output->file && !finish_file(output)))
        output->closing = cannot_write(output, error);
    return output->closing;
}

cornu_status cn_output_commit(cn_output *output, cn_error *error)
{
    CN_TRY(cn_output_close(output, error));
    if (output->temporary && rename(output->temporary, output->target) != 0)
        return cannot_write(output, error);
    free(output->temporary);
    output->temporary = NULL;
    return CORNU_OK;
}

void cn_output_release(cn_output *output)
{
    if (!output)
        return;
    close_file(output->file);
    close_file(output->stream);
    if (output->temporary)
        unlink(output->temporary);
    free(output->temporary);
    free(output->target);
    free(output->name);
    free(output);
}

cornu_status cn_output_save(const char *path, const void *bytes, size_t size, cn_error *error)
{
    cn_output *output = NULL;
    CN_TRY(cn_output_open(path, &output, error));
    fwrite(bytes, 1, size, output->file);
    const cornu_status status = cn_output_commit(output, error);
    cn_output_release(output);
    return status;
}
