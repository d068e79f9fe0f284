#include "folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LISTED = 20000, STAMP_SIZE = 96 };

/* What cornu_flow_load_file opens. */
enum { MOST_FLOW_BYTES = 1 << 20 };

static size_t root_length(const char *root)
{
    return root[1] ? strlen(root) : 0;
}

static bool is_inside(const char *root, const char *real)
{
    const size_t length = root_length(root);
    return strncmp(root, real, length) == 0 && (real[length] == '/' || real[length] == '\0');
}

/* Whether the nearest ancestor that exists is inside, so that errors tell nothing of the outside.
 */
static bool leads_inside(const char *root, char *path)
{
    char real[PATH_MAX];
    for (char *slash; (slash = strrchr(path, '/'));) {
        *slash = '\0';
        if (realpath(*path ? path : "/", real))
            return is_inside(root, real);
    }
    return false;
}

int folder_resolve(const char *root, const char *path, char real[PATH_MAX])
{
    char whole[PATH_MAX], parent[PATH_MAX];
    if (snprintf(whole, sizeof whole, "%s/%s", *path == '/' ? "" : root, path) >= PATH_MAX)
        return ENAMETOOLONG;
    if (realpath(whole, real))
        return is_inside(root, real) ? 0 : EXDEV;
    const int cause = errno;
    struct stat link;
    /* It exists and yet does not resolve: a link that leads nowhere, or in a circle. */
    if (lstat(whole, &link) == 0)
        return EXDEV;
    char *slash = strrchr(whole, '/');
    *slash = '\0';
    const bool has_parent = realpath(*whole ? whole : "/", parent) != NULL;
    if (has_parent ? !is_inside(root, parent) : !leads_inside(root, whole))
        return EXDEV;
    if (!has_parent || cause != ENOENT)
        return cause;
    const int length = snprintf(real, PATH_MAX, "%s/%s", parent[1] ? parent : "", slash + 1);
    return length < PATH_MAX ? 0 : ENAMETOOLONG;
}

reply folder_refusal(const char *path, int cause)
{
    if (cause == EXDEV)
        return reply_error(HTTP_FORBIDDEN,
                           "%s: it leads outside the folder that the editor was started in", path);
    return reply_error(cause == ENOENT ? HTTP_NOT_FOUND : HTTP_BAD_REQUEST, "%s: %s", path,
                       strerror(cause));
}

const char *folder_relative(const char *root, const char *real)
{
    const char *rest = real + root_length(root);
    return rest + (*rest == '/');
}

static void add_entry(const char *root, const char *folder, const char *name, json_t *listing)
{
    char path[2 * PATH_MAX], real[PATH_MAX];
    struct stat metadata;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    if (*name == '.' || folder_resolve(root, path, real) != 0 || stat(real, &metadata) != 0)
        return;
    json_array_append_new(json_object_get(listing, S_ISDIR(metadata.st_mode) ? "folders" : "files"),
                          json_string(name));
}

reply folder_list(const char *root, const json_t *request)
{
    const char *path = text_in(request, "path");
    char real[PATH_MAX];
    const int cause = folder_resolve(root, path, real);
    DIR *folder = cause ? NULL : opendir(real);
    if (!folder)
        return folder_refusal(path, cause ? cause : errno);
    json_t *listing =
        json_pack("{sos[]s[]}", "path", text_json(folder_relative(root, real)), "folders", "files");
    const struct dirent *entry = NULL;
    for (int count = 0; count < MOST_LISTED && (entry = readdir(folder)); count++)
        add_entry(root, real, entry->d_name, listing);
    closedir(folder);
    return reply_json(listing);
}

static const char *stamp_of(const struct stat *metadata, char stamp[STAMP_SIZE])
{
    snprintf(stamp, STAMP_SIZE, "%jx-%jx-%jx-%lx", (uintmax_t)metadata->st_ino,
             (uintmax_t)metadata->st_size, (uintmax_t)metadata->st_mtim.tv_sec,
             metadata->st_mtim.tv_nsec);
    return stamp;
}

reply folder_read(const char *root, const json_t *request, cornu_context *context, cornu_flow *flow)
{
    const char *path = text_in(request, "path");
    char real[PATH_MAX], stamp[STAMP_SIZE];
    struct stat metadata;
    const int cause = folder_resolve(root, path, real);
    if (cause || stat(real, &metadata) != 0)
        return folder_refusal(path, cause ? cause : errno);
    if (!S_ISREG(metadata.st_mode))
        return reply_error(HTTP_BAD_REQUEST, "%s: it is not a file", path);
    /* The root is the current folder, and messages are shorter without it. */
    path = folder_relative(root, real);
    if (cornu_flow_load_file(flow, strcmp(path, "-") == 0 ? real : path) != CORNU_OK)
        return failure_reply(context);
    return reply_json(json_pack("{sososs}", "path", text_json(path), "text",
                                text_json(cornu_flow_text(flow)), "stamp",
                                stamp_of(&metadata, stamp)));
}

/* `old` is the file that is replaced, or NULL. Gives 0 or an errno. */
static int write_whole(const char *real, const char *text, const struct stat *old)
{
    char draft[PATH_MAX + 32];
    unsigned suffix = 0;
    if (getrandom(&suffix, sizeof suffix, 0) < 0)
        return errno;
    snprintf(draft, sizeof draft, "%.*s/.cornu-%08x", (int)(strrchr(real, '/') - real), real,
             suffix);
    FILE *file = fopen(draft, "wxe");
    if (!file)
        return errno;
    /* Some file systems keep no modes, which is no reason to fail. */
    if (old)
        fchmod(fileno(file), old->st_mode & 0777);
    int cause = fputs(text, file) < 0 || fflush(file) != 0 || fsync(fileno(file)) != 0 ? errno : 0;
    if (fclose(file) != 0 && !cause)
        cause = errno;
    if (!cause && rename(draft, real) != 0)
        cause = errno;
    if (cause)
        unlink(draft);
    return cause;
}

static bool is_json_name(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ".json") == 0;
}

reply folder_save(const char *root, const json_t *request, cornu_context *context, cornu_flow *flow)
{
    const char *path = text_in(request, "path");
    char real[PATH_MAX], stamp[STAMP_SIZE];
    int cause = folder_resolve(root, path, real);
    if (cause)
        return folder_refusal(path, cause);
    if (!is_json_name(real))
        return reply_error(HTTP_BAD_REQUEST, "%s: a flow's name must end in .json", path);
    if (cornu_flow_load(flow, text_in(request, "text")) != CORNU_OK)
        return failure_reply(context);
    if (strlen(cornu_flow_text(flow)) > MOST_FLOW_BYTES)
        return reply_error(HTTP_TOO_LARGE, "%s: a flow may have 1 MB; move parts to subflow files",
                           path);
    struct stat metadata;
    const bool exists = stat(real, &metadata) == 0;
    if (exists && !S_ISREG(metadata.st_mode))
        return reply_error(HTTP_BAD_REQUEST, "%s: it is not a file", path);
    const char *known = text_in(request, "stamp");
    if (exists && !json_is_true(json_object_get(request, "replace")) &&
        strcmp(stamp_of(&metadata, stamp), known) != 0)
        return reply_error(HTTP_CONFLICT,
                           *known ? "%s has changed since it was opened" : "%s already exists",
                           path);
    if (exists && access(real, W_OK) != 0)
        return folder_refusal(path, errno);
    cause = write_whole(real, cornu_flow_text(flow), exists ? &metadata : NULL);
    if (cause || stat(real, &metadata) != 0)
        return folder_refusal(path, cause ? cause : errno);
    return reply_json(json_pack("{soss}", "path", text_json(folder_relative(root, real)), "stamp",
                                stamp_of(&metadata, stamp)));
}
