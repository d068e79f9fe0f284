#include "core/field.h"

#include <string.h>

static bool same_name(const char *declared, const char *given)
{
    for (; *declared; declared++, given++)
        if (*declared != (*given == '-' ? '_' : *given))
            return false;
    return *given == '\0';
}

int cn_field_count(const cornu_field *fields)
{
    int count = 0;
    while (fields && fields[count].name)
        count++;
    return count;
}

int cn_field_find(const cornu_field *fields, const char *name)
{
    /* The ports of a subflow are named by its author, who may use - too. */
    for (int i = 0; fields && fields[i].name; i++)
        if (strcmp(fields[i].name, name) == 0)
            return i;
    for (int i = 0; fields && fields[i].name; i++)
        if (same_name(fields[i].name, name))
            return i;
    return -1;
}

const char *cornu_field_get(const cornu_field *field, const char *key)
{
    static const char *const types[] = {
        [CN_IMAGE] = "image",   [CN_TABLE] = "table",
        [CN_FLAG] = "flag",     [CN_INTEGER] = "integer",
        [CN_REAL] = "real",     [CN_LENGTH] = "length",
        [CN_TIME] = "time",     [CN_LENGTH_RANGE] = "length_range",
        [CN_SIZE] = "size",     [CN_BYTES] = "bytes",
        [CN_CHOICE] = "choice", [CN_TEXT] = "text",
        [CN_SCALAR] = "scalar", [CN_ANY] = "any",
    };
    static const char *const uses[] = {
        [CN_OPTIONAL] = "optional", [CN_REQUIRED] = "required", [CN_CONSTANT] = "constant"};
    const char *const entries[][2] = {
        {"name", field->name},
        {"help", field->help},
        {"type", types[field->type]},
        {"use", uses[field->use]},
        {"default", field->default_value},
        {"minimum", field->minimum},
        {"maximum", field->maximum},
        {"choices", field->choices},
        {"applies", field->applies},
        {"positional", field->is_positional ? "true" : NULL},
        {"path", field->is_path ? "true" : NULL},
        {"file", field->may_name_file ? "true" : NULL},
        {"learnt_by", field->learnt_by},
        {"per_row", field->is_per_row ? "true" : NULL},
    };
    for (size_t i = 0; i < CN_COUNT(entries); i++)
        if (strcmp(entries[i][0], key) == 0)
            return entries[i][1];
    return NULL;
}
