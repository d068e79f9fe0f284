/* How the system spells paths, which are in UTF-8. A slash separates on every system. */
#ifndef CN_OS_PATH_H
#define CN_OS_PATH_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

#ifdef _WIN32
#define CN_NULL_DEVICE "NUL"
#else
#define CN_NULL_DEVICE "/dev/null"
#endif
#define CN_STANDARD_OUTPUT_PATH "/dev/stdout"

bool cn_is_separator(char letter);
bool cn_path_is_absolute(const char *path);

/* The name after the last separator. */
const char *cn_path_base(const char *path);

/* Leaves the folder that holds it. False for a root, and for a name without a folder. */
static inline bool cn_path_cut_name(char *path)
{
    char *name = (char *)cn_path_base(path);
    const bool is_absolute = cn_path_is_absolute(path), has_name = *name != '\0';
    if (name == path || !cn_is_separator(name[-1]))
        return false;
    name[-1] = '\0';
    if (is_absolute == cn_path_is_absolute(path))
        return true;
    name[-1] = '/';
    name[0] = '\0';
    return has_name;
}

/* The descriptor that a path such as /dev/fd/3 or /dev/stderr stands for, or -1. */
int cn_path_descriptor(const char *path);

/* The paths of a Video4Linux camera, and of what a stream is open to; false where there are none.
 */
bool cn_camera_path(int number, char path[PATH_MAX]);
bool cn_stream_path(FILE *stream, char path[PATH_MAX]);

/* These give absolute paths with slashes, or false with an errno. */
bool cn_real_path(const char *path, char real[PATH_MAX]);
bool cn_current_folder(char folder[PATH_MAX]);

/* The folder for a program's caches, which need not exist; false if the user has none. */
bool cn_cache_folder(const char *program, char folder[PATH_MAX]);

/* It lasts until this thread's next call. */
const char *cn_temporary_folder(void);

/* False if it is no symbolic link. */
bool cn_link_content(const char *path, char content[PATH_MAX]);

#endif
