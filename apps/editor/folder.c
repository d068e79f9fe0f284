#include "folder.h"

#include "os/folder.h"
#include "os/system.h"
#include "turns.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_LISTED = 20000 };

/* What cornu_flow_load_file opens. */
enum { MOST_FLOW_BYTES = 1 << 20 };

static size_t root_length(const char *root)
{
    const size_t length = strlen(root);
    return length - (root[length - 1] == '/');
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
    while (cn_path_cut_name(path))
        if (cn_real_path(path, real))
            return is_inside(root, real);
    return false;
}

int folder_resolve(const char *root, const char *path, char real[PATH_MAX])
{
    char whole[PATH_MAX], folder[PATH_MAX], parent[PATH_MAX];
    const bool is_absolute = cn_path_is_absolute(path);
    if (snprintf(whole, sizeof whole, "%s%s%s", is_absolute ? "" : root, is_absolute ? "" : "/",
                 path) >= PATH_MAX)
        return ENAMETOOLONG;
    if (cn_real_path(whole, real))
        return is_inside(root, real) ? 0 : EXDEV;
    const int cause = errno;
    /* It exists and yet does not resolve: a link that leads nowhere, or in a circle. */
    if (cn_entry_at(whole).kind != CN_NO_FILE)
        return EXDEV;
    const char *name = cn_path_base(whole);
    memcpy(folder, whole, sizeof folder);
    cn_path_cut_name(folder);
    if (!cn_real_path(folder, parent))
        return leads_inside(root, folder) ? cause : EXDEV;
    if (!is_inside(root, parent))
        return EXDEV;
    if (cause != ENOENT)
        return cause;
    const int length = snprintf(real, PATH_MAX, "%.*s/%s", (int)root_length(parent), parent, name);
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
    snprintf(path, sizeof path, "%s/%s", folder, name);
    if (*name == '.' || folder_resolve(root, path, real) != 0 || !cn_file_exists(real))
        return;
    json_array_append_new(
        json_object_get(listing, cn_file_at(real).kind == CN_FOLDER ? "folders" : "files"),
        json_string(name));
}

reply folder_list(const char *root, const json_t *request)
{
    const char *path = text_in(request, "path");
    char real[PATH_MAX];
    const int cause = folder_resolve(root, path, real);
    cn_listing *folder = cause ? NULL : cn_listing_open(real);
    if (!folder)
        return folder_refusal(path, cause ? cause : errno);
    json_t *listing =
        json_pack("{sos[]s[]}", "path", text_json(folder_relative(root, real)), "folders", "files");
    const char *entry = NULL;
    for (int count = 0; count < MOST_LISTED && (entry = cn_listing_next(folder)); count++)
        add_entry(root, real, entry, listing);
    cn_listing_close(folder);
    return reply_json(listing);
}

const char *folder_stamp(const cn_file_status *metadata, char stamp[STAMP_SIZE])
{
    snprintf(stamp, STAMP_SIZE, "%jx-%jx-%jx-%x", (uintmax_t)metadata->number,
             (uintmax_t)metadata->size, (uintmax_t)metadata->modified.seconds,
             (unsigned)metadata->modified.nanoseconds);
    return stamp;
}

reply folder_read(const char *root, const json_t *request, cornu_context *context, cornu_flow *flow)
{
    const char *path = text_in(request, "path");
    char real[PATH_MAX], stamp[STAMP_SIZE];
    const int cause = folder_resolve(root, path, real);
    if (cause)
        return folder_refusal(path, cause);
    const cn_file_status metadata = cn_file_at(real);
    if (metadata.kind == CN_NO_FILE)
        return folder_refusal(path, errno);
    if (metadata.kind != CN_REGULAR_FILE)
        return reply_error(HTTP_BAD_REQUEST, "%s: it is not a file", path);
    /* The root is the current folder, and messages are shorter without it. */
    path = folder_relative(root, real);
    if (cornu_flow_load_file(flow, strcmp(path, "-") == 0 ? real : path) != CORNU_OK)
        return failure_reply(context);
    return reply_json(json_pack("{sososs}", "path", text_json(path), "text",
                                text_json(cornu_flow_text(flow)), "stamp",
                                folder_stamp(&metadata, stamp)));
}

/* `old` is the file that is replaced, or NULL. Gives 0 or an errno. */
static int write_whole(const char *real, const char *text, const cn_file_status *old)
{
    char draft[PATH_MAX + 32];
    unsigned suffix = 0;
    if (!cn_random_bytes(&suffix, sizeof suffix))
        return errno;
    snprintf(draft, sizeof draft, "%.*s/.cornu-%08x", (int)(strrchr(real, '/') - real), real,
             suffix);
    FILE *file = cn_file_open(draft, CN_WRITE_NEW);
    if (!file)
        return errno;
    if (old)
        cn_file_set_permissions(file, old->permissions);
    int cause = fputs(text, file) < 0 || fflush(file) != 0 || !cn_file_sync(file) ? errno : 0;
    if (fclose(file) != 0 && !cause)
        cause = errno;
    if (!cause && !cn_file_rename(draft, real))
        cause = errno;
    if (cause)
        cn_file_remove(draft);
    return cause;
}

bool folder_is_json_name(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ".json") == 0;
}

static reply replace_if_known(const char *root, const json_t *request, const char *real,
                              const char *text)
{
    const char *path = text_in(request, "path");
    char stamp[STAMP_SIZE];
    cn_file_status metadata = cn_file_at(real);
    const bool exists = metadata.kind != CN_NO_FILE;
    if (exists && metadata.kind != CN_REGULAR_FILE)
        return reply_error(HTTP_BAD_REQUEST, "%s: it is not a file", path);
    const char *known = text_in(request, "stamp");
    if (exists && !json_is_true(json_object_get(request, "replace")) &&
        strcmp(folder_stamp(&metadata, stamp), known) != 0)
        return reply_error(HTTP_CONFLICT,
                           *known ? "%s has changed since it was opened" : "%s already exists",
                           path);
    if (exists && !cn_file_is_writable(real))
        return folder_refusal(path, errno);
    const int cause = write_whole(real, text, exists ? &metadata : NULL);
    metadata = cn_file_at(real);
    if (cause || metadata.kind == CN_NO_FILE)
        return folder_refusal(path, cause ? cause : errno);
    return reply_json(json_pack("{soss}", "path", text_json(folder_relative(root, real)), "stamp",
                                folder_stamp(&metadata, stamp)));
}

reply folder_save(const char *root, const json_t *request, cornu_context *context, cornu_flow *flow)
{
    const char *path = text_in(request, "path");
    char real[PATH_MAX];
    const int cause = folder_resolve(root, path, real);
    if (cause)
        return folder_refusal(path, cause);
    if (!folder_is_json_name(real))
        return reply_error(HTTP_BAD_REQUEST, "%s: a flow's name must end in .json", path);
    if (cornu_flow_load(flow, text_in(request, "text")) != CORNU_OK)
        return failure_reply(context);
    if (strlen(cornu_flow_text(flow)) > MOST_FLOW_BYTES)
        return reply_error(HTTP_TOO_LARGE, "%s: a flow may have 1 MB; move parts to subflow files",
                           path);
    turn mine;
    turn_take(&mine, real);
    const reply answer = replace_if_known(root, request, real, cornu_flow_text(flow));
    turn_end(&mine);
    return answer;
}
