#include "io/options.h"

#include <stdlib.h>
#include <string.h>

cornu_status cn_io_options(const char *const *given, const cn_io_option *known, size_t known_count,
                           cn_error *error)
{
    for (; given && given[0]; given += 2) {
        size_t i = 0;
        while (i < known_count && strcmp(known[i].name, given[0]) != 0)
            i++;
        if (i == known_count)
            return cn_fail(error, CORNU_ERROR_USAGE, "there is no option '%s'", given[0]);
        if (given[1])
            *known[i].value = given[1];
    }
    return CORNU_OK;
}

cornu_status cn_read_options_parse(const char *const *given, cn_read_options *options,
                                   cn_error *error)
{
    const char *stored = "false";
    *options = (cn_read_options){0};
    const cn_io_option known[] = {{"raw", &options->raw},
                                  {"series", &options->series},
                                  {"channel", &options->channel},
                                  {"slice", &options->slice},
                                  {"stored", &stored}};
    CN_TRY(cn_io_options(given, known, CN_COUNT(known), error));
    options->stored = strcmp(stored, "true") == 0;
    if (!options->stored && strcmp(stored, "false") != 0)
        return cn_fail(error, CORNU_ERROR_USAGE, "stored is true or false, not '%s'", stored);
    return CORNU_OK;
}

cornu_status cn_read_options_keep(cn_read_options *options, char **block, cn_error *error)
{
    const char **texts[] = {&options->raw, &options->series, &options->channel, &options->slice};
    size_t size = 1;
    for (size_t i = 0; i < CN_COUNT(texts); i++)
        size += *texts[i] ? strlen(*texts[i]) + 1 : 0;
    char *next = *block = malloc(size);
    if (!next)
        return cn_out_of_memory(error);
    for (size_t i = 0; i < CN_COUNT(texts); i++)
        if (*texts[i]) {
            const char *copy = next;
            next = stpcpy(next, *texts[i]) + 1;
            *texts[i] = copy;
        }
    return CORNU_OK;
}

const char *cn_read_options_chosen(const cn_read_options *options)
{
    return options->raw       ? "raw"
           : options->series  ? "series"
           : options->channel ? "channel"
           : options->slice   ? "slice"
           : options->stored  ? "stored"
                              : NULL;
}
