#include "os/path.h"

#include "os/file.h"
#include "os/system.h"
#include "os/windows/win32.h"

#include <ctype.h>

bool cn_is_separator(char letter)
{
    return letter == '/' || letter == '\\';
}

static bool has_drive(const char *path)
{
    return isalpha((unsigned char)path[0]) && path[1] == ':';
}

/* C:name and \name count too, as no folder can go before them. */
bool cn_path_is_absolute(const char *path)
{
    return cn_is_separator(path[0]) || (has_drive(path) && path[2]);
}

const char *cn_path_base(const char *path)
{
    const char *base = has_drive(path) ? path + 2 : path;
    for (const char *letter = base; *letter; letter++)
        if (cn_is_separator(*letter))
            base = letter + 1;
    return base;
}

int cn_path_descriptor(const char *path)
{
    return strcmp(path, "/dev/stderr") == 0 ? 2 : -1;
}

bool cn_camera_path(int number, char path[PATH_MAX])
{
    (void)number;
    path[0] = '\0';
    return false;
}

bool cn_stream_path(FILE *stream, char path[PATH_MAX])
{
    return cn_path_of_handle(cn_handle_of(stream), path);
}

bool cn_real_path(const char *path, char real[PATH_MAX])
{
    HANDLE handle = cn_open_to_ask(path, true);
    if (!handle)
        return false;
    const bool is_found = cn_path_of_handle(handle, real);
    CloseHandle(handle);
    return is_found;
}

bool cn_current_folder(char folder[PATH_MAX])
{
    return cn_real_path(".", folder);
}

bool cn_cache_folder(const char *program, char folder[PATH_MAX])
{
    const char *own = cn_environment("LOCALAPPDATA");
    return own && snprintf(folder, PATH_MAX, "%s/%s/cache", own, program) < PATH_MAX;
}

const char *cn_temporary_folder(void)
{
    static _Thread_local char folder[3 * (MAX_PATH + 1)];
    wchar_t wide[MAX_PATH + 1];
    return GetTempPathW(MAX_PATH + 1, wide) && cn_narrow(wide, folder, sizeof folder) ? folder
                                                                                      : ".";
}

/* Windows gives only where it finally leads. */
bool cn_link_content(const char *path, char content[PATH_MAX])
{
    return cn_entry_at(path).kind == CN_LINK && cn_real_path(path, content);
}
