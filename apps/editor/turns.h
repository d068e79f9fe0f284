/* Saves take turns, so that none comes between another's look at a file and its replacement. */
#ifndef EDITOR_TURNS_H
#define EDITOR_TURNS_H

#include <limits.h>
#include <stdio.h>

typedef struct turn {
    char path[PATH_MAX + 32];
    FILE *lock;
} turn;

/* Waits for this editor's other saves, and for those of other editors in the folder of `real`.
 * Where no file can be made or locked there, it waits for its own only. */
void turn_take(turn *self, const char *real);
void turn_end(turn *self);

#endif
