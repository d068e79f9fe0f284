#include "os/windows/win32.h"

#include <fcntl.h>
#include <io.h>
#include <stdint.h>

cn_wide_text cn_widen(const char *text)
{
    cn_wide_text wide;
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, wide.text, PATH_MAX))
        wide.text[0] = L'\0';
    return wide;
}

/* Beyond the old limit, which is least for a folder, a path needs a prefix and must be complete. */
cn_wide_text cn_wide_path(const char *path)
{
    static const wchar_t local[] = L"\\\\?\\", remote[] = L"\\\\?\\UNC";
    cn_wide_text wide = cn_widen(path), full;
    /* Behind that prefix, a slash and a dot would be letters of a name. */
    if (wcsncmp(wide.text, local, 4) == 0 &&
        (wide.text[5] == L':' || wcsncmp(wide.text, remote, 7) == 0)) {
        const bool has_drive = wide.text[5] == L':';
        wide = cn_widen(path + (has_drive ? 4 : 6));
        wide.text[0] = has_drive ? wide.text[0] : L'\\';
    }
    const DWORD length = GetFullPathNameW(wide.text, PATH_MAX, full.text, NULL);
    if (length < MAX_PATH - 12 || length >= PATH_MAX - 8 || wcsncmp(full.text, local, 4) == 0)
        return wide;
    const bool is_remote = full.text[0] == L'\\';
    wcscat(wcscpy(wide.text, is_remote ? remote : local), full.text + is_remote);
    return wide;
}

bool cn_narrow(const wchar_t *wide, char *text, size_t size)
{
    return cn_succeeded(WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, (int)size, NULL, NULL));
}

static int errno_for(DWORD code)
{
    switch (code) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_PATHNAME:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
        return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
    case ERROR_WRITE_PROTECT:
        return EACCES;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return EEXIST;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return ENOSPC;
    case ERROR_FILENAME_EXCED_RANGE:
    case ERROR_INSUFFICIENT_BUFFER:
        return ENAMETOOLONG;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
        return ENOMEM;
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA:
        return EPIPE;
    case ERROR_LOCK_VIOLATION:
        return EWOULDBLOCK;
    case ERROR_DIRECTORY:
        return ENOTDIR;
    case ERROR_DIR_NOT_EMPTY:
        return ENOTEMPTY;
    case ERROR_NOT_SAME_DEVICE:
        return EXDEV;
    default:
        return EIO;
    }
}

bool cn_succeeded(bool result)
{
    if (!result)
        errno = errno_for(GetLastError());
    return result;
}

HANDLE cn_handle_of(FILE *file)
{
    return (HANDLE)_get_osfhandle(_fileno(file));
}

FILE *cn_stream_on(HANDLE handle, const char *mode)
{
    if (!cn_succeeded(handle != INVALID_HANDLE_VALUE))
        return NULL;
    const int descriptor = _open_osfhandle((intptr_t)handle, _O_BINARY | _O_NOINHERIT |
                                                                 (*mode == 'a' ? _O_APPEND : 0));
    FILE *file = descriptor < 0 ? NULL : _fdopen(descriptor, mode);
    if (file)
        return file;
    if (descriptor < 0)
        CloseHandle(handle);
    else
        _close(descriptor);
    errno = EMFILE;
    return NULL;
}

HANDLE cn_open_to_ask(const char *path, bool follows_links)
{
    const DWORD flags =
        FILE_FLAG_BACKUP_SEMANTICS | (follows_links ? 0 : FILE_FLAG_OPEN_REPARSE_POINT);
    HANDLE handle = CreateFileW(cn_wide_path(path).text, FILE_READ_ATTRIBUTES, CN_SHARE_ALL, NULL,
                                OPEN_EXISTING, flags, NULL);
    return cn_succeeded(handle != INVALID_HANDLE_VALUE) ? handle : NULL;
}

bool cn_path_of_handle(HANDLE handle, char path[PATH_MAX])
{
    wchar_t wide[PATH_MAX];
    const DWORD length = GetFinalPathNameByHandleW(handle, wide, PATH_MAX, 0);
    errno = ENAMETOOLONG;
    if (!cn_succeeded(length > 0) || length >= PATH_MAX)
        return false;
    /* It starts with \\?\ and then has a drive, or UNC\ for the two backslashes of a server. */
    const bool is_remote = wcsncmp(wide + 4, L"UNC\\", 4) == 0;
    wchar_t *start = wide + (is_remote ? 6 : 4);
    for (wchar_t *letter = start; *letter; letter++)
        if (*letter == L'\\' || (is_remote && letter == start))
            *letter = L'/';
    return cn_narrow(start, path, PATH_MAX);
}
