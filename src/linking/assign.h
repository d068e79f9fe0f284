/* The best one-to-one choice among a few candidates for each row. */
#ifndef CN_LINKING_ASSIGN_H
#define CN_LINKING_ASSIGN_H

#include <stdbool.h>
#include <stdint.h>

enum { CN_MAX_CANDIDATES = 5 };

typedef struct cn_choice {
    int32_t count;
    int32_t columns[CN_MAX_CANDIDATES];
    float gains[CN_MAX_CANDIDATES];
    int32_t chosen; /* the result: a column, or -1 */
} cn_choice;

/* Makes the sum of the chosen gains greatest; a row that takes nothing gains 0. Shortest augmenting
 * paths keep the work within each knot of competing rows. False when memory ran out. */
bool cn_assign(cn_choice *rows, int row_count, int column_count);

#endif
