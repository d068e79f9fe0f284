#include "io/options.h"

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
