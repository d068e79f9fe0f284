#include "io/numbered.h"

#include "core/text.h"
#include "io/stage.h"
#include "os/file.h"
#include "os/folder.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct cn_numbered {
    char pattern[PATH_MAX];
    cn_stage stage;
    size_t count;
};

/* The %04d in a name; of length 0 if there is none. */
typedef struct numbering {
    int start, length, digits;
} numbering;

static int folder_length(const char *path)
{
    return (int)(cn_path_base(path) - path);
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

static const char *beside(const char *path, const char *name, char result[PATH_MAX])
{
    return cn_format(result, PATH_MAX, "%.*s%s", folder_length(path), path, name);
}

bool cn_numbered_gives(const char *pattern, const char *name, size_t *number)
{
    const char *own = pattern + folder_length(pattern);
    const numbering place = find_numbering(own);
    char digits[PATH_MAX], given[PATH_MAX], named[PATH_MAX];
    const size_t length = strlen(name), fixed = strlen(own) - (size_t)place.length;
    if (place.length == 0 || length <= fixed)
        return false;
    cn_format(digits, sizeof digits, "%.*s", (int)(length - fixed), name + place.start);
    *number = strtoull(digits, NULL, 10);
    path_of(pattern, *number, given);
    beside(pattern, name, named);
    /* Many file systems take either case for the same letter. */
    return strcmp(given, named) == 0 || (strlen(given) == strlen(named) &&
                                         cn_is_same_file(cn_entry_at(given), cn_entry_at(named)));
}

static cornu_status cannot_write(const char *path, cn_error *error)
{
    return cn_fail(error, CORNU_ERROR_FILE, "%s: cannot write it: %s", path, strerror(errno));
}

static cornu_status check_earlier_files(const char *pattern, cn_error *error)
{
    char path[PATH_MAX];
    size_t earlier = 0, number = 0;
    while (cn_entry_at(path_of(pattern, earlier, path)).kind != CN_NO_FILE)
        earlier++;
    cn_listing *listing = cn_listing_open(beside(pattern, ".", path));
    cornu_status status = CORNU_OK;
    for (const char *entry; status == CORNU_OK && (entry = cn_listing_next(listing));)
        if (cn_numbered_gives(pattern, entry, &number) && number >= earlier)
            status = cn_fail(error, CORNU_ERROR_USAGE,
                             "%s: %s would be mixed with the new frames; move it, or choose "
                             "another name",
                             pattern, entry);
    cn_listing_close(listing);
    return status;
}

cornu_status cn_numbered_open(const char *pattern, cn_numbered **series, cn_error *error)
{
    cn_numbered *made = *series = calloc(1, sizeof *made);
    if (!made)
        return cn_out_of_memory(error);
    errno = ENAMETOOLONG;
    if (strlen(pattern) >= PATH_MAX - NAME_MAX)
        return cannot_write(pattern, error);
    cn_format(made->pattern, sizeof made->pattern, "%s", pattern);
    CN_TRY(check_earlier_files(pattern, error));
    CN_TRY(cn_numbered_check(made, error));
    return cn_stage_open(&made->stage, pattern) ? CORNU_OK : cannot_write(pattern, error);
}

static const char *staged_path(const cn_numbered *series, size_t number, char path[PATH_MAX])
{
    return cn_format(path, PATH_MAX, "%s/%zu", series->stage.path, number);
}

cornu_status cn_numbered_next(cn_numbered *series, cn_output **output, cn_error *error)
{
    char staged[PATH_MAX], target[PATH_MAX];
    path_of(series->pattern, series->count, target);
    const cn_file_status about = cn_file_at(target);
    const bool exists = about.kind != CN_NO_FILE;
    errno = about.kind == CN_FOLDER ? EISDIR : errno;
    if (exists ? about.kind == CN_FOLDER || !cn_file_is_writable(target) : errno != ENOENT)
        return cannot_write(target, error);
    CN_TRY(cn_output_stage(target, staged_path(series, series->count++, staged), output, error));
    if (exists)
        cn_file_set_permissions(cn_output_file(*output), about.permissions);
    return CORNU_OK;
}

/* What a link leads to may lie on another disk. */
static cornu_status copy_through(const char *staged, const char *target, cn_error *error)
{
    FILE *source = cn_file_open(staged, CN_READ_FILE);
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

cornu_status cn_numbered_check(const cn_numbered *series, cn_error *error)
{
    char target[PATH_MAX];
    for (size_t number = 0;
         cn_entry_at(path_of(series->pattern, number, target)).kind != CN_NO_FILE; number++)
        CN_TRY(cn_output_check_free(target, error));
    return CORNU_OK;
}

cornu_status cn_numbered_commit(cn_numbered *series, cn_error *error)
{
    char staged[PATH_MAX], target[PATH_MAX];
    size_t earlier = series->count;
    while (cn_entry_at(path_of(series->pattern, earlier, target)).kind != CN_NO_FILE)
        earlier++;
    while (earlier-- > series->count)
        if (!cn_file_remove(path_of(series->pattern, earlier, target)))
            return cannot_write(target, error);
    for (size_t number = 0; number < series->count; number++) {
        staged_path(series, number, staged);
        path_of(series->pattern, number, target);
        const cn_file_kind kind = cn_entry_at(target).kind;
        if (kind != CN_NO_FILE && kind != CN_REGULAR_FILE)
            CN_TRY(copy_through(staged, target, error));
        else if (!cn_file_rename(staged, target))
            return cannot_write(target, error);
    }
    return CORNU_OK;
}

void cn_numbered_release(cn_numbered *series)
{
    if (series)
        cn_stage_close(&series->stage);
    free(series);
}
