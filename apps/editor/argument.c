#include "argument.h"

#include "folder.h"
#include "os/folder.h"

#include <errno.h>
#include <string.h>

/* One that does not exist yet is made by the first save. Flows of other names start with {. */
static bool is_flow(const char *path)
{
    const cn_file_kind kind = cn_file_at(path).kind;
    if (folder_is_json_name(path))
        return kind != CN_FOLDER;
    FILE *file = kind == CN_REGULAR_FILE ? cn_file_open(path, CN_READ_FILE) : NULL;
    char start[3] = "";
    if (!file)
        return false;
    const bool is_json = fscanf(file, " %c %c", &start[0], &start[1]) == 2 && !strcmp(start, "{\"");
    fclose(file);
    return is_json;
}

static bool note_match(const char *path, void *has_match)
{
    (void)path;
    *(bool *)has_match = true;
    return false;
}

/* `name` becomes the file or pattern within that folder; "" if the folder is the recording. */
static int find_folder(const char *path, char folder[PATH_MAX], char name[PATH_MAX])
{
    char whole[PATH_MAX];
    bool has_match = false;
    if (cn_real_path(path, whole)) {
        if (cn_file_at(whole).kind == CN_FOLDER) {
            *name = '\0';
            memcpy(folder, whole, PATH_MAX);
            return 0;
        }
    } else if (cn_visit_matches(path, note_match, &has_match) && has_match) {
        if (snprintf(whole, sizeof whole, "%s%s", cn_path_is_absolute(path) ? "" : "./", path) >=
            PATH_MAX)
            return ENAMETOOLONG;
    } else {
        return ENOENT;
    }
    snprintf(name, PATH_MAX, "%s", cn_path_base(whole));
    cn_path_cut_name(whole);
    return cn_real_path(whole, folder) ? 0 : errno;
}

static int take_recording(editor *self, const char *path)
{
    char folder[PATH_MAX], name[PATH_MAX], real[PATH_MAX];
    const int cause = find_folder(path, folder, name);
    if (cause)
        return cause;
    if (folder_resolve(self->root, folder, real) == EXDEV) {
        if (!cn_folder_enter(folder))
            return errno;
        memcpy(self->root, folder, sizeof self->root);
    }
    const char *below = folder_relative(self->root, folder);
    const int length = snprintf(self->recording, sizeof self->recording, "%s%s%s", below,
                                *below && *name ? "/" : "", *below || *name ? name : ".");
    return length < PATH_MAX ? 0 : ENAMETOOLONG;
}

int argument_take(editor *self, const char *argument)
{
    if (!is_flow(argument))
        return take_recording(self, argument);
    char real[PATH_MAX];
    const int cause = folder_resolve(self->root, argument, real);
    if (!cause)
        snprintf(self->first_file, sizeof self->first_file, "%s",
                 folder_relative(self->root, real));
    return cause;
}
