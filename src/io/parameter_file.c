#include "io/parameter_file.h"

#include "io/source.h"
#include "io/unicode.h"
#include "os/file.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 1 << 20 };

bool cn_parameter_names_file(const cornu_field *field, const char *value)
{
    if (!field->may_name_file || !value)
        return false;
    const cn_file_kind kind = cn_file_at(value).kind;
    if (kind != CN_NO_FILE && kind != CN_FOLDER)
        return true;
    return strpbrk(value, "./") && !strpbrk(value, "\n{");
}

static cornu_status decode(const char *bytes, size_t size, char **text, cn_error *error)
{
    char *converted = NULL;
    cornu_status status = size > MOST_BYTES
                              ? cn_damaged(error, "the file is too large; the most is 1 MB")
                              : cn_as_utf8(&bytes, &size, &converted, error);
    if (status == CORNU_OK && memchr(bytes, '\0', size))
        status = cn_damaged(error, "this is not a text file");
    if (status == CORNU_OK && asprintf(text, "%.*s\n", (int)size, bytes) < 0) {
        *text = NULL;
        status = cn_out_of_memory(error);
    }
    free(converted);
    return status;
}

static cornu_status read_source(cn_source *source, char **text, cn_error *error)
{
    char *bytes = malloc(MOST_BYTES + 1);
    size_t size = 0;
    cornu_status status = bytes
                              ? cn_source_read_some(source, 0, bytes, MOST_BYTES + 1, &size, error)
                              : cn_out_of_memory(error);
    if (status == CORNU_OK)
        status = decode(bytes, size, text, error);
    free(bytes);
    return status;
}

cornu_status cn_parameter_file_read(const char *path, char **text, cn_error *error)
{
    cn_source source = {0};
    *text = NULL;
    cornu_status status = cn_source_open(path, &source, error);
    if (status == CORNU_OK)
        status = read_source(&source, text, error);
    cn_source_close(&source);
    return status == CORNU_OK ? status : cn_fail(error, status, "%s: %s", path, error->message);
}
