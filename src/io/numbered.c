#include "io/numbered.h"

#include "core/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STAGE_ATTEMPTS = 5 };

struct cn_numbered {
    char pattern[PATH_MAX], stage[PATH_MAX];
    int lock;
    size_t count;
};

/* The %04d in a name; of length 0 if there is none. */
typedef struct numbering {
    int start, length, digits;
} numbering;

static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

static numbering find_numbering(const char *path)
{
    for (const char *sign = path + folder_length(path); (sign = strchr(sign, '%')); sign++) {
        if (sign[1] == 'd')
            return (numbering){(int)(sign - path), 2, 0};
        if (sign[1] == '0' && sign[2] >= '1' && sign[2] <= '9' && sign[3] == 'd')
            return (numbering){(int)(sign - path), 4, sign[2] - '0'};
    }
    return (numbering){0};
}

bool cn_is_numbered(const char *path)
{
    return find_numbering(path).length > 0;
}

static const char *path_of(const char *pattern, size_t number, char path[PATH_MAX])
{
    const numbering place = find_numbering(pattern);
    return cn_format(path, PATH_MAX, "%.*s%0*zu%s", place.start, pattern, place.digits, number,
                     pattern + place.start + place.length);
}

bool cn_numbered_gives(const char *pattern, const char *name, size_t *number)
{
    pattern += folder_length(pattern);
    const numbering place = find_numbering(pattern);
    char digits[PATH_MAX];
    const size_t length = strlen(name), fixed = strlen(pattern) - (size_t)place.length;
    if (place.length == 0 || length <= fixed)
        return false;
    cn_format(digits, sizeof digits, "%.*s", (int)(length - fixed), name + place.start);
    *number = strtoull(digits, NULL, 10);
    return strcmp(path_of(pattern, *number, digits), name) == 0;
}

static const char *beside(const char *path, const char *name, char result[PATH_MAX])
{
    return cn_format(result, PATH_MAX, "%.*s%s", folder_length(path), path, name);
}

static const char *lock_of(const char *stage, char path[PATH_MAX])
{
    return cn_format(path, PATH_MAX, "%s/lock", stage);
}

/* The lock goes last, so that a break here leaves a folder that can still be told. */
static void remove_stage(const char *stage)
{
    char path[PATH_MAX];
    const int descriptor = open(stage, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (strcmp(entry->d_name, "lock") != 0)
            unlinkat(descriptor, entry->d_name, 0);
    closedir(listing);
    unlink(lock_of(stage, path));
}

void cn_numbered_sweep(const char *path)
{
    char stage[PATH_MAX], lock_path[PATH_MAX];
    DIR *listing = opendir(beside(path, ".", stage));
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (fnmatch(".cornu-frames-??????", entry->d_name, 0) != 0)
            continue;
        beside(path, entry->d_name, stage);
        const int lock = open(lock_of(stage, lock_path), O_RDWR | O_CLOEXEC);
        if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
            remove_stage(stage);
        if (lock >= 0)
            close(lock);
        rmdir(stage);
    }
    if (listing)
        closedir(listing);
}

static cornu_status cannot_write(const char *path, cn_error *error)
{
    return cn_fail(error, CORNU_ERROR_FILE, "%s: cannot write it: %s", path, strerror(errno));
}

static cornu_status check_earlier_files(const char *pattern, cn_error *error)
{
    char path[PATH_MAX];
    struct stat about;
    size_t earlier = 0, number = 0;
    while (lstat(path_of(pattern, earlier, path), &about) == 0)
        earlier++;
    DIR *listing = opendir(beside(pattern, ".", path));
    cornu_status status = CORNU_OK;
    for (const struct dirent *entry; status == CORNU_OK && listing && (entry = readdir(listing));)
        if (cn_numbered_gives(pattern, entry->d_name, &number) && number >= earlier)
            status = cn_fail(error, CORNU_ERROR_USAGE,
                             "%s: %s would be mixed with the new frames; move it, or choose "
                             "another name",
                             pattern, entry->d_name);
    if (listing)
        closedir(listing);
    return status;
}

/* Another run's sweep may take the folder before it is locked. A file system without locks is no
 * reason to refuse. */
static bool make_stage(cn_numbered *series)
{
    char path[PATH_MAX];
    struct stat about;
    beside(series->pattern, ".cornu-frames-XXXXXX", series->stage);
    if (!mkdtemp(series->stage))
        return false;
    const int lock = open(lock_of(series->stage, path), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0)
        return false;
    flock(lock, LOCK_EX);
    if (fstat(lock, &about) == 0 && about.st_nlink > 0)
        series->lock = lock;
    else
        close(lock);
    return series->lock >= 0;
}

cornu_status cn_numbered_open(const char *pattern, cn_numbered **series, cn_error *error)
{
    cn_numbered *made = *series = calloc(1, sizeof *made);
    if (!made)
        return cn_out_of_memory(error);
    made->lock = -1;
    errno = ENAMETOOLONG;
    if (strlen(pattern) >= PATH_MAX - NAME_MAX)
        return cannot_write(pattern, error);
    cn_format(made->pattern, sizeof made->pattern, "%s", pattern);
    CN_TRY(check_earlier_files(pattern, error));
    for (int attempt = 0; attempt < STAGE_ATTEMPTS; attempt++)
        if (make_stage(made))
            return CORNU_OK;
    return cannot_write(pattern, error);
}

static const char *staged_path(const cn_numbered *series, size_t number, char path[PATH_MAX])
{
    return cn_format(path, PATH_MAX, "%s/%zu", series->stage, number);
}

cornu_status cn_numbered_next(cn_numbered *series, cn_output **output, cn_error *error)
{
    char staged[PATH_MAX], target[PATH_MAX];
    struct stat about;
    path_of(series->pattern, series->count, target);
    const bool exists = stat(target, &about) == 0;
    errno = exists && S_ISDIR(about.st_mode) ? EISDIR : errno;
    if (exists ? S_ISDIR(about.st_mode) || access(target, W_OK) != 0 : errno != ENOENT)
        return cannot_write(target, error);
    CN_TRY(cn_output_stage(target, staged_path(series, series->count++, staged), output, error));
    if (exists)
        fchmod(fileno(cn_output_file(*output)), about.st_mode & 0777);
    return CORNU_OK;
}

/* What a link leads to may lie on another disk. */
static cornu_status copy_through(const char *staged, const char *target, cn_error *error)
{
    FILE *source = fopen(staged, "rbe");
    if (!source)
        return cannot_write(target, error);
    cn_output *output = NULL;
    cornu_status status = cn_output_open(target, &output, error);
    char block[1 << 16];
    for (size_t size; status == CORNU_OK && (size = fread(block, 1, sizeof block, source)) > 0;)
        fwrite(block, 1, size, cn_output_file(output));
    if (status == CORNU_OK)
        status = ferror(source) ? cannot_write(target, error) : cn_output_commit(output, error);
    cn_output_release(output);
    fclose(source);
    return status;
}

cornu_status cn_numbered_commit(cn_numbered *series, cn_error *error)
{
    char staged[PATH_MAX], target[PATH_MAX];
    struct stat about;
    size_t earlier = series->count;
    while (lstat(path_of(series->pattern, earlier, target), &about) == 0)
        earlier++;
    while (earlier-- > series->count)
        if (unlink(path_of(series->pattern, earlier, target)) != 0)
            return cannot_write(target, error);
    for (size_t number = 0; number < series->count; number++) {
        staged_path(series, number, staged);
        path_of(series->pattern, number, target);
        if (lstat(target, &about) == 0 && !S_ISREG(about.st_mode))
            CN_TRY(copy_through(staged, target, error));
        else if (rename(staged, target) != 0)
            return cannot_write(target, error);
    }
    return CORNU_OK;
}

void cn_numbered_release(cn_numbered *series)
{
    if (series && series->lock >= 0) {
        remove_stage(series->stage);
        close(series->lock);
        rmdir(series->stage);
    }
    free(series);
}
