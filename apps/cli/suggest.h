/* Finds the name that the user most likely meant. */
#ifndef CLI_SUGGEST_H
#define CLI_SUGGEST_H

#include "command.h"

/* Starts as {typed}. `best` stays empty while nothing comes near. */
typedef struct suggestion {
    const char *typed;
    size_t distance;
    char best[NAME_SIZE];
} suggestion;

/* Suggests `name` if what was typed is nearest to `spelling`. */
void consider(suggestion *search, const char *spelling, const char *name);

#endif
