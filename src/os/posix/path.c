#include "os/path.h"

#include "os/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool cn_is_separator(char letter)
{
    return letter == '/';
}

bool cn_path_is_absolute(const char *path)
{
    return path[0] == '/';
}

const char *cn_path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

int cn_path_descriptor(const char *path)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        const size_t length = strlen(folders[i]);
        char *end = NULL;
        if (strncmp(path, folders[i], length) != 0 || !path[length])
            continue;
        const long number = strtol(path + length, &end, 10);
        return *end || number > INT_MAX ? -1 : (int)number;
    }
    return -1;
}

bool cn_camera_path(int number, char path[PATH_MAX])
{
    return snprintf(path, PATH_MAX, "/dev/video%d", number) > 0;
}

bool cn_stream_path(FILE *stream, char path[PATH_MAX])
{
    return snprintf(path, PATH_MAX, "/dev/fd/%d", fileno(stream)) > 0;
}

bool cn_real_path(const char *path, char real[PATH_MAX])
{
    return realpath(path, real) != NULL;
}

bool cn_current_folder(char folder[PATH_MAX])
{
    return getcwd(folder, PATH_MAX) != NULL;
}

bool cn_cache_folder(const char *program, char folder[PATH_MAX])
{
    const char *caches = cn_environment("XDG_CACHE_HOME"), *home = cn_environment("HOME");
    return (caches || home) && snprintf(folder, PATH_MAX, "%s%s/%s", caches ? caches : home,
                                        caches ? "" : "/.cache", program) < PATH_MAX;
}

const char *cn_temporary_folder(void)
{
    const char *folder = cn_environment("TMPDIR");
    return folder ? folder : "/tmp";
}

bool cn_link_content(const char *path, char content[PATH_MAX])
{
    const ssize_t length = readlink(path, content, PATH_MAX - 1);
    if (length >= 0)
        content[length] = '\0';
    return length >= 0;
}
