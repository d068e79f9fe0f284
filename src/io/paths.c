#include "io/paths.h"

#include "core/text.h"
#include "io/file_list.h"
#include "io/numbered.h"
#include "io/order.h"
#include "io/output.h"
#include "os/file.h"
#include "os/folder.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *const recording_extensions[] = {
    "tif", "tiff", "btf", "tf8", "png", "jpg",  "jpeg", "bmp", "pgm",
    "ppm", "pbm",  "pnm", "npy", "b16", "cine", "mraw", "seq", "webm",
    "avi", "mp4",  "m4v", "mov", "mkv", "mpg",  "mpeg", "wmv", NULL};
/* These often lie beside images as results or as second copies, so they count only alone. */
static const char *const rarer_extensions[] = {"dng",  "stk", "rls", "h5",
                                               "hdf5", "nc",  "mat", NULL};
static const char *const raw_extensions[] = {"raw", "bin", "dat", "mraw", NULL};

/* Files that describe a recording or a result, and hold no frames. */
static const char *const companion_extensions[] = {"cih", "cihx", "json", "resume", NULL};

char *cn_path_join(const char *path, size_t length, const char *format, ...)
{
    char rest[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    cn_format_list(rest, sizeof rest, format, arguments);
    va_end(arguments);
    const size_t size = length + strlen(rest) + 1;
    char *joined = malloc(size);
    return joined ? cn_format(joined, size, "%.*s%s", (int)length, path, rest) : NULL;
}

cornu_status cn_paths_add(cn_paths *paths, const char *name, cn_error *error)
{
    if (paths->count == paths->capacity) {
        const size_t capacity = 2 * paths->capacity + 8;
        char **names = realloc(paths->names, capacity * sizeof *names);
        if (!names)
            return cn_out_of_memory(error);
        paths->names = names;
        paths->capacity = capacity;
    }
    paths->names[paths->count] = strdup(name);
    if (!paths->names[paths->count])
        return cn_out_of_memory(error);
    paths->count++;
    return CORNU_OK;
}

void cn_paths_clear(cn_paths *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        free(paths->names[i]);
    free(paths->names);
    *paths = (cn_paths){0};
}

static bool has_extension(const char *path, const char *const *extensions)
{
    const char *dot = strrchr(cn_path_base(path), '.');
    for (; dot && *extensions; extensions++)
        if (strcasecmp(dot + 1, *extensions) == 0)
            return true;
    return false;
}

bool cn_path_has_extension(const char *path, const char *extension)
{
    return has_extension(path, (const char *const[]){extension, NULL});
}

bool cn_path_ends_in_number(const char *path)
{
    const char *dot = strrchr(cn_path_base(path), '.');
    return dot && dot[1] && dot[1 + strspn(dot + 1, "0123456789")] == '\0';
}

static bool is_recording(const char *path)
{
    return has_extension(path, recording_extensions);
}

static bool is_rarer_recording(const char *path)
{
    return has_extension(path, rarer_extensions) || cn_path_ends_in_number(path);
}

bool cn_path_is_raw(const char *path)
{
    return has_extension(path, raw_extensions);
}

static bool is_folder(const char *path)
{
    return cn_file_at(path).kind == CN_FOLDER;
}

static bool is_listed(const cn_paths *paths, const char *path)
{
    for (size_t i = 0; paths && i < paths->count; i++)
        if (cn_path_same(paths->names[i], path))
            return true;
    return false;
}

static cornu_status add_folder(cn_paths *paths, const char *folder,
                               bool (*counts)(const char *path), const cn_paths *except,
                               cn_error *error)
{
    cn_listing *listing = cn_listing_open(folder);
    if (!listing)
        return cn_fail(error, CORNU_ERROR_FILE, "%s: %s", folder, strerror(errno));
    const char *slash = *cn_path_base(folder) ? "/" : "";
    cornu_status status = CORNU_OK;
    for (const char *entry; status == CORNU_OK && (entry = cn_listing_next(listing));) {
        char path[PATH_MAX];
        cn_format(path, sizeof path, "%s%s%s", folder, slash, entry);
        if (entry[0] != '.' && counts(path) && !is_folder(path) && !is_listed(except, path))
            status = cn_paths_add(paths, path, error);
    }
    cn_listing_close(listing);
    return status;
}

typedef struct match_list {
    cn_paths *paths;
    const cn_paths *except;
    cn_error *error;
    cornu_status status;
} match_list;

static bool add_match(const char *path, void *argument)
{
    match_list *list = argument;
    if (!has_extension(path, companion_extensions) && !is_folder(path) &&
        !is_listed(list->except, path))
        list->status = cn_paths_add(list->paths, path, list->error);
    return list->status == CORNU_OK;
}

static cornu_status add_matches(cn_paths *paths, const char *pattern, const cn_paths *except,
                                cn_error *error)
{
    match_list list = {paths, except, error, CORNU_OK};
    return cn_visit_matches(pattern, add_match, &list) ? list.status : cn_out_of_memory(error);
}

const char *cn_path_of_list(const char *input)
{
    return input[0] == '@' && input[1] && !cn_file_exists(input) ? input + 1 : NULL;
}

static cornu_status add_input(cn_paths *paths, const char *input, bool raw, const cn_paths *except,
                              cn_error *error)
{
    const size_t before = paths->count;
    if (is_folder(input)) {
        CN_TRY(add_folder(paths, input, raw ? cn_path_is_raw : is_recording, except, error));
        if (paths->count == before && !raw)
            CN_TRY(add_folder(paths, input, is_rarer_recording, except, error));
        if (paths->count == before)
            return cn_fail(error, CORNU_ERROR_FILE,
                           "%s: the folder holds no %s; for other names give a pattern in quotes",
                           input, raw ? ".raw, .bin or .dat files" : "images or recordings");
        return CORNU_OK;
    }
    if (strcmp(input, "-") == 0 || cn_file_exists(input))
        return cn_paths_add(paths, input, error);
    if (!strpbrk(input, "*?["))
        return cn_fail(error, CORNU_ERROR_FILE, "%s: %s", input, strerror(errno));
    CN_TRY(add_matches(paths, input, except, error));
    if (paths->count == before)
        return cn_fail(error, CORNU_ERROR_FILE, "%s: no file matches this pattern", input);
    return CORNU_OK;
}

static cornu_status add_listed(void *paths, const char *name, cn_error *error)
{
    return cn_paths_add(paths, name, error);
}

cornu_status cn_paths_expand(cn_paths *paths, const char *input, bool raw, const cn_paths *except,
                             cn_error *error)
{
    const size_t before = paths->count;
    if (cn_path_of_list(input)) {
        paths->keeps_order = true;
        return cn_file_list_read(cn_path_of_list(input), add_listed, paths, error);
    }
    CN_TRY(add_input(paths, input, raw, except, error));
    return cn_names_sort(paths->names + before, paths->count - before, error);
}

static bool same_file(const char *a, const char *b)
{
    return cn_is_same_file(cn_file_at(a), cn_file_at(b));
}

/* The file `name` in the folder that holds `path`. */
static const char *beside(const char *path, const char *name, char result[PATH_MAX])
{
    return cn_format(result, PATH_MAX, "%.*s%s", (int)(cn_path_base(path) - path), path, name);
}

bool cn_path_same(const char *a, const char *b)
{
    char a_folder[PATH_MAX], b_folder[PATH_MAX];
    return same_file(a, b) || (strcmp(cn_path_base(a), cn_path_base(b)) == 0 &&
                               same_file(beside(a, ".", a_folder), beside(b, ".", b_folder)));
}

bool cn_path_overwrites(const char *output, const char *file)
{
    char numbered[PATH_MAX];
    if (cn_output_is_stream(output))
        return false;
    if (strcmp(file, "-") == 0)
        return cn_is_same_file(cn_file_at(output), cn_file_behind(stdin));
    return cn_path_same(output, file) ||
           (cn_numbered_gives(output, cn_path_base(file), &(size_t){0}) &&
            cn_path_same(beside(output, cn_path_base(file), numbered), file));
}

bool cn_path_is_pipe(const char *path)
{
    return (strcmp(path, "-") == 0 ? cn_file_behind(stdin) : cn_file_at(path)).kind ==
           CN_PIPE_OR_DEVICE;
}

cornu_status cn_paths_add_companions(cn_paths *paths, const char *path, cn_error *error)
{
    static const char *const photron[] = {"cihx", "cih", "mraw", "CIHX", "CIH", "MRAW", NULL};
    if (!has_extension(path, photron))
        return CORNU_OK;
    const int stem = (int)(strrchr(path, '.') - path);
    for (const char *const *extension = photron; *extension; extension++) {
        char other[PATH_MAX];
        cn_format(other, sizeof other, "%.*s.%s", stem, path, *extension);
        if (strcmp(other, path) != 0 && cn_entry_at(other).kind != CN_NO_FILE)
            CN_TRY(cn_paths_add(paths, other, error));
    }
    return CORNU_OK;
}
