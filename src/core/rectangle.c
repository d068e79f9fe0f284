#include "core/rectangle.h"

#include <stdlib.h>
#include <string.h>

cornu_status cn_rectangle_read(const char *name, const char **text, cn_rectangle *box,
                               cn_error *error)
{
    const char *const start = *text;
    long *const numbers[] = {&box->x, &box->y, &box->width, &box->height};
    for (size_t i = 0; i < CN_COUNT(numbers); i++) {
        char *end = NULL;
        *numbers[i] = strtol(*text, &end, 10);
        const char *after = end + strspn(end, " ");
        if (end == *text || *numbers[i] < (i < 2 ? 0 : 1) ||
            (i < 3 ? *after != ',' : *after != ';' && *after != '\0'))
            return cn_fail(error, CORNU_ERROR_USAGE,
                           "%s: '%.*s' is not X,Y,WIDTH,HEIGHT, such as 100,40,32,32", name,
                           (int)strcspn(start, ";"), start);
        *text = after + (*after != '\0');
    }
    return CORNU_OK;
}
