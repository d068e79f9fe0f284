/* Between Cornu's UTF-8, errno and streams, and Windows's UTF-16, error codes and handles. */
#ifndef CN_OS_WINDOWS_WIN32_H
#define CN_OS_WINDOWS_WIN32_H

#define WIN32_LEAN_AND_MEAN
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <windows.h>

/* Others may then read, write, rename and remove an open file, as elsewhere. */
#define CN_SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)

/* Empty, which names no file, if it is too long or no UTF-8. */
typedef struct cn_wide_text {
    wchar_t text[PATH_MAX];
} cn_wide_text;

cn_wide_text cn_widen(const char *text);

/* A path of any length up to PATH_MAX. */
cn_wide_text cn_wide_path(const char *path);

/* False if it does not fit. */
bool cn_narrow(const wchar_t *wide, char *text, size_t size);

/* Passes on the result of a call, and sets errno if it failed. */
bool cn_succeeded(bool result);

HANDLE cn_handle_of(FILE *file);

/* Takes over the handle, which may be invalid. The mode is fopen's. */
FILE *cn_stream_on(HANDLE handle, const char *mode);

/* For questions about a file or folder, without access to its content. */
HANDLE cn_open_to_ask(const char *path, bool follows_links);

/* The absolute path, with slashes. */
bool cn_path_of_handle(HANDLE handle, char path[PATH_MAX]);

#endif
