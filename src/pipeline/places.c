#include "pipeline/places.h"

#include "core/text.h"
#include "os/file.h"
#include "os/folder.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

char *cn_place_join(const char *folder, const char *path)
{
    const bool stands_alone = cn_path_is_absolute(path) || strcmp(path, "-") == 0;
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
    cn_format(start, sizeof start, "%s%s", cn_path_is_absolute(path) ? "" : "./", path);
    while (!cn_real_path(start, real))
        if (strcmp(cn_path_base(start), "..") == 0 || cn_entry_at(start).kind != CN_NO_FILE ||
            !cn_path_cut_name(start))
            return false;
    const size_t length = strlen(root);
    return strncmp(real, root, length) == 0 &&
           (root[length - 1] == '/' || real[length] == '/' || real[length] == '\0');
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
    if (path[literal] != '@' || cn_file_exists(path))
        return false;
    const char *name = path + literal + 1;
    cn_format(list, PATH_MAX, "%.*s%s", cn_path_is_absolute(name) ? 0 : (int)literal, path, name);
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
    const bool is_pattern = !cn_file_exists(path) && strpbrk(path + literal, "*?[");
    if (cn_path_of_list(path))
        return cn_fail(error, CORNU_ERROR_FILE, "%s: %s", path, strerror(ENOENT));
    const char *wildcard = strpbrk(path + literal, cn_is_separator('\\') ? "*?[" : "*?[\\");
    if (is_pattern && bounds->root &&
        (path[0] == '~' || (wildcard && wildcard < cn_path_base(path))))
        return cn_fail(error, CORNU_ERROR_USAGE, "%s: here a pattern may span one folder only",
                       path);
    char escaped[3 * PATH_MAX];
    size_t length = 0;
    for (size_t i = 0; path[i]; i++) {
        const bool is_literal = is_pattern && i < literal && !cn_is_separator(path[i]);
        const char *form = !is_literal              ? "%c"
                           : path[i] == '\\'        ? "\\%c"
                           : strchr("*?[", path[i]) ? "[%c]"
                                                    : "%c";
        length += strlen(cn_format(escaped + length, sizeof "[*]", form, path[i]));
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
    if (!cn_file_exists(folder_of(path, name)))
        return cn_fail(error, CORNU_ERROR_FILE, "%s: cannot write it: %s", path, strerror(errno));
    cn_listing *folder =
        bounds->root && strchr(cn_path_base(path), '%') ? cn_listing_open(name) : NULL;
    cornu_status status = CORNU_OK;
    for (const char *entry; status == CORNU_OK && (entry = cn_listing_next(folder));) {
        cn_format(name, sizeof name, "%.*s%s", (int)(cn_path_base(path) - path), path, entry);
        if (cn_path_overwrites(path, name))
            status = cn_place_check(bounds, name, error);
    }
    cn_listing_close(folder);
    return status;
}

double cn_place_stamp(const char *path)
{
    char folder[PATH_MAX];
    const cn_file_status about = cn_file_at(cn_file_exists(path) ? path : folder_of(path, folder));
    return (double)(about.changed.seconds % 1000000) * 1e9 + about.changed.nanoseconds +
           (double)about.size;
}
