/* What MinGW's C library lacks of POSIX's plain functions and limits. The build puts this before
 * every file, so that other code need not know. */
#ifndef CN_OS_WINDOWS_LIBC_H
#define CN_OS_WINDOWS_LIBC_H

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* In bytes of UTF-8. */
#undef PATH_MAX
#define PATH_MAX 4096
#define NAME_MAX 765

#define flockfile _lock_file
#define funlockfile _unlock_file
#define getc_unlocked _getc_nolock
#define putc_unlocked _putc_nolock
#define timegm _mkgmtime

#define getline cn_getline
#define memmem cn_memmem
#define stpcpy cn_stpcpy
#define strcasestr cn_strcasestr
#define strndup cn_strndup

ptrdiff_t getline(char **line, size_t *capacity, FILE *file);
void *memmem(const void *bytes, size_t size, const void *wanted, size_t wanted_size);
char *stpcpy(char *target, const char *text);
char *strcasestr(const char *text, const char *wanted);
char *strndup(const char *text, size_t most);

#endif
