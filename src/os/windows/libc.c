#include "os/windows/libc.h"

ptrdiff_t getline(char **line, size_t *capacity, FILE *file)
{
    size_t length = 0;
    for (int letter = 0; letter != '\n' && (letter = getc(file)) != EOF;) {
        if (length + 2 > *capacity) {
            char *grown = realloc(*line, 2 * length + 256);
            if (!grown)
                return -1;
            *line = grown;
            *capacity = 2 * length + 256;
        }
        (*line)[length++] = (char)letter;
        (*line)[length] = '\0';
    }
    return length > 0 ? (ptrdiff_t)length : -1;
}

void *memmem(const void *bytes, size_t size, const void *wanted, size_t wanted_size)
{
    for (size_t at = 0; at + wanted_size <= size; at++)
        if (memcmp((const char *)bytes + at, wanted, wanted_size) == 0)
            return (char *)bytes + at;
    return NULL;
}

char *stpcpy(char *target, const char *text)
{
    const size_t length = strlen(text);
    return (char *)memcpy(target, text, length + 1) + length;
}

char *strcasestr(const char *text, const char *wanted)
{
    const size_t length = strlen(wanted);
    while (_strnicmp(text, wanted, length) != 0)
        if (!*text++)
            return NULL;
    return (char *)text;
}

char *strndup(const char *text, size_t most)
{
    const size_t length = strnlen(text, most);
    char *copy = calloc(length + 1, 1);
    return copy ? memcpy(copy, text, length) : NULL;
}
