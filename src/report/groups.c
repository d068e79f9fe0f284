#include "report/groups.h"

#include "core/points.h"

#include <math.h>
#include <stdlib.h>

static int by_value(const void *first, const void *second)
{
    const cn_group_member *a = first, *b = second;
    return a->value != b->value ? (a->value > b->value) - (a->value < b->value)
                                : (a->row > b->row) - (a->row < b->row);
}

cn_group_member *cn_group_rows(const cn_column *column, size_t rows, size_t *count)
{
    cn_group_member *members = malloc((rows + 1) * sizeof *members);
    *count = 0;
    if (!members)
        return NULL;
    for (size_t row = 0; row < rows; row++) {
        const double value = column ? cn_column_number(column, row) : 0;
        if (!isnan(value))
            members[(*count)++] = (cn_group_member){value, row};
    }
    qsort(members, *count, sizeof *members, by_value);
    return members;
}

size_t cn_group_end(const cn_group_member *members, size_t count, size_t first)
{
    size_t end = first + 1;
    while (end < count && members[end].value == members[first].value)
        end++;
    return end;
}
