#include "suggest.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool alike(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Letters to insert, drop, change or swap. Both texts are shorter than NAME_SIZE. */
static size_t edit_distance(const char *a, const char *b)
{
    const size_t rows = strlen(a), columns = strlen(b);
    size_t cost[NAME_SIZE][NAME_SIZE] = {{0}};
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            cost[i][j] = i + j;
            if (i == 0 || j == 0)
                continue;
            cost[i][j] = least(least(cost[i - 1][j], cost[i][j - 1]) + 1,
                               cost[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    return cost[rows][columns];
}

void consider(suggestion *search, const char *spelling, const char *name)
{
    const size_t typed = strlen(search->typed), length = strlen(spelling);
    if (typed >= NAME_SIZE || length >= NAME_SIZE)
        return;
    const size_t shorter = least(typed, length);
    const bool begins_alike = shorter >= 3 && strncmp(search->typed, spelling, shorter) == 0;
    const size_t distance = edit_distance(search->typed, spelling);
    if ((begins_alike || 3 * distance <= length + 1) &&
        (!*search->best || distance < search->distance)) {
        search->distance = distance;
        snprintf(search->best, sizeof search->best, "%s", name);
    }
}
