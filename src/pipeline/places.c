#include "pipeline/places.h"

#include "core/text.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

char *cn_place_join(const char *folder, const char *path)
{
    const bool stands_alone = path[0] == '/' || strcmp(path, "-") == 0;
    const size_t size = strlen(folder) + strlen(path) + 1;
    char *joined = malloc(size);
    return joined ? cn_format(joined, size, "%s%s", stands_alone ? "" : folder, path) : NULL;
}

bool cn_place_is_live(const char *path)
{
    return strcmp(path, "-") == 0 || cn_path_is_pipe(path);
}

static const char *folder_of(const char *path, char folder[PATH_MAX])
{
    return cn_format(folder, PATH_MAX, "%.*s.", (int)(cn_path_base(path) - path), path);
}

/* Goes by the longest start of the path that exists. What follows must not climb, and must not be
 * a link to nowhere, which writing would follow. */
static bool lies_within(const char *root, const char *path)
{
    char start[PATH_MAX + 2], real[PATH_MAX];
    cn_format(start, sizeof start, "%s%s", path[0] == '/' ? "/" : "./", path);
    while (!realpath(start, real)) {
        struct stat about;
        char *slash = strrchr(start, '/');
        if (!slash || slash == start || strcmp(slash, "/..") == 0 || lstat(start, &about) == 0)
            return false;
        *slash = '\0';
    }
    const size_t length = strlen(root);
    return strncmp(real, root, length) == 0 &&
           (length == 1 || real[length] == '/' || real[length] == '\0');
}

cornu_status cn_place_check(const cn_bounds *bounds, const char *path, cn_error *error)
{
    if (strlen(path) >= PATH_MAX - NAME_MAX)
        return cn_fail(error, CORNU_ERROR_USAGE, "%.80s...: the path is too long", path);
    if (bounds->root && strcmp(path, "-") != 0 && !lies_within(bounds->root, path))
        return cn_fail(error, CORNU_ERROR_FILE, "%s leads outside the folder %s", path,
                       bounds->root);
    if (!bounds->allows_live && cn_place_is_live(path))
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "%s is a pipe or a device, which is not opened here", path);
    return CORNU_OK;
}

bool cn_place_of_list(const char *path, size_t literal, char list[PATH_MAX])
{
    struct stat about;
    if (path[literal] != '@' || stat(path, &about) == 0)
        return false;
    const char *name = path + literal + 1;
    cn_format(list, PATH_MAX, "%.*s%s", *name == '/' ? 0 : (int)literal, path, name);
    return true;
}

static cornu_status add_files(const cn_bounds *bounds, const char *path, size_t literal, bool raw,
                              cn_paths *files, cn_error *error)
{
    char list[1 + PATH_MAX] = "@";
    if (cn_place_of_list(path, literal, list + 1)) {
        CN_TRY(cn_place_check(bounds, list + 1, error));
        return cn_paths_expand(files, list, raw, NULL, error);
    }
    struct stat about;
    const bool is_pattern = stat(path, &about) != 0 && strpbrk(path + literal, "*?[");
    if (cn_path_of_list(path))
        return cn_fail(error, CORNU_ERROR_FILE, "%s: %s", path, strerror(ENOENT));
    const char *wildcard = strpbrk(path + literal, "*?[\\");
    if (is_pattern && bounds->root && (path[0] == '~' || (wildcard && strchr(wildcard, '/'))))
        return cn_fail(error, CORNU_ERROR_USAGE, "%s: here a pattern may span one folder only",
                       path);
    char escaped[2 * PATH_MAX];
    size_t length = 0;
    for (size_t i = 0; path[i]; i++) {
        if (is_pattern && i < literal && strchr("*?[\\", path[i]))
            escaped[length++] = '\\';
        escaped[length++] = path[i];
    }
    escaped[length] = '\0';
    return cn_paths_expand(files, escaped, raw, NULL, error);
}

cornu_status cn_place_expand(const cn_bounds *bounds, const char *path, size_t literal, bool raw,
                             cn_paths *files, cn_error *error)
{
    CN_TRY(cn_place_check(bounds, path, error));
    const size_t first = files->count;
    CN_TRY(add_files(bounds, path, literal, raw, files, error));
    cn_paths companions = {0};
    cornu_status status = CORNU_OK;
    for (size_t i = first; status == CORNU_OK && i < files->count; i++) {
        status = cn_place_check(bounds, files->names[i], error);
        if (status == CORNU_OK)
            status = cn_paths_add_companions(&companions, files->names[i], error);
    }
    for (size_t i = 0; status == CORNU_OK && i < companions.count; i++)
        status = cn_place_check(bounds, companions.names[i], error);
    cn_paths_clear(&companions);
    return status;
}

cornu_status cn_place_check_output(const cn_bounds *bounds, const char *path, cn_error *error)
{
    CN_TRY(cn_place_check(bounds, path, error));
    char name[PATH_MAX];
    struct stat about;
    if (stat(folder_of(path, name), &about) != 0)
        return cn_fail(error, CORNU_ERROR_FILE, "%s: cannot write it: %s", path, strerror(errno));
    DIR *folder = bounds->root && strchr(cn_path_base(path), '%') ? opendir(name) : NULL;
    cornu_status status = CORNU_OK;
    for (const struct dirent *entry; status == CORNU_OK && folder && (entry = readdir(folder));) {
        cn_format(name, sizeof name, "%.*s%s", (int)(cn_path_base(path) - path), path,
                  entry->d_name);
        if (cn_path_overwrites(path, name))
            status = cn_place_check(bounds, name, error);
    }
    if (folder)
        closedir(folder);
    return status;
}

double cn_place_stamp(const char *path)
{
    char folder[PATH_MAX];
    struct stat about;
    if (stat(path, &about) != 0 && stat(folder_of(path, folder), &about) != 0)
        return 0;
    return (double)(about.st_ctim.tv_sec % 1000000) * 1e9 + (double)about.st_ctim.tv_nsec +
           (double)about.st_size;
}
