/* The rows of a table that share a column's value, such as those of one track. */
#ifndef CN_REPORT_GROUPS_H
#define CN_REPORT_GROUPS_H

#include "core/table.h"

typedef struct cn_group_member {
    double value;
    size_t row;
} cn_group_member;

/* In order of the value, then of the row; those without a number are left out. Without a column,
 * all have the value 0. NULL when memory ran out; else release it with free. */
cn_group_member *cn_group_rows(const cn_column *column, size_t rows, size_t *count);

/* The member after the last of the group that starts at `first`. */
size_t cn_group_end(const cn_group_member *members, size_t count, size_t first);

#endif
