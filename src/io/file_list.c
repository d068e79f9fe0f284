#include "io/file_list.h"

#include "core/text.h"
#include "io/source.h"
#include "io/unicode.h"
#include "os/file.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static bool is_file(const char *path)
{
    return cn_file_at(path).kind == CN_REGULAR_FILE;
}

/* Without the blanks around it, and the quotes that a file manager adds. */
static const char *name_in(const char *line, size_t length, char name[PATH_MAX])
{
    while (length > 0 && strchr(" \t", line[length - 1]))
        length--;
    for (; length > 0 && strchr(" \t", *line); length--)
        line++;
    const bool is_quoted = length >= 2 && line[0] == '"' && line[length - 1] == '"';
    return cn_format(name, PATH_MAX, "%.*s", (int)length - 2 * is_quoted, line + is_quoted);
}

/* A name counts from the list's folder; that of `ls frames/a* >/tmp/list` from the current one. */
static cornu_status take_lines(const char *path, const char *text, cn_name_taker *take,
                               void *argument, cn_error *error)
{
    size_t count = 0;
    for (size_t line = 1; *text; line++) {
        const size_t length = strcspn(text, "\r\n");
        char name[PATH_MAX], beside[2 * PATH_MAX];
        name_in(text, length, name);
        text += length + (text[length] == '\r');
        text += *text == '\n';
        cn_format(beside, sizeof beside, "%.*s%s",
                  cn_path_is_absolute(name) ? 0 : (int)(cn_path_base(path) - path), path, name);
        const char *found = is_file(beside) ? beside : is_file(name) ? name : NULL;
        if (!found && *name && *name != '#')
            return cn_fail(error, CORNU_ERROR_FILE, "line %zu: there is no file %s", line, name);
        if (found)
            CN_TRY(take(argument, found, error));
        count += found != NULL;
    }
    return count > 0 ? CORNU_OK : cn_damaged(error, "it names no files");
}

cornu_status cn_file_list_read(const char *path, cn_name_taker *take, void *argument,
                               cn_error *error)
{
    cn_source source;
    char *bytes = NULL, *converted = NULL, *lines = NULL;
    size_t size = 0;
    cornu_status status = cn_source_open(path, &source, error);
    if (status == CORNU_OK)
        status = cn_source_load(&source, &bytes, &size, error);
    cn_source_close(&source);
    const char *text = bytes;
    if (status == CORNU_OK)
        status = cn_as_utf8(&text, &size, &converted, error);
    if (status == CORNU_OK && memchr(text, '\0', size))
        status = cn_damaged(error, "it is not text; a list names a file on each line");
    if (status == CORNU_OK)
        status = (lines = strndup(text, size)) ? take_lines(path, lines, take, argument, error)
                                               : cn_out_of_memory(error);
    free(lines);
    free(converted);
    free(bytes);
    return status == CORNU_OK
               ? status
               : cn_fail(error, status, "%s: %s", cn_source_name(path), error->message);
}
