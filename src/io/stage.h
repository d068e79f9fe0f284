/* A hidden folder for files that must appear together. The run keeps it locked, so the next run
 * that writes there can tell one that a killed run left, and removes it. */
#ifndef CN_IO_STAGE_H
#define CN_IO_STAGE_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

/* Starts as zeros. */
typedef struct cn_stage {
    char path[PATH_MAX];
    FILE *lock;
} cn_stage;

/* In the folder that holds `neighbour`, which need not exist. A failure sets errno. */
bool cn_stage_open(cn_stage *stage, const char *neighbour);

/* Removes it, with the files that are still in it. */
void cn_stage_close(cn_stage *stage);

/* Removes what killed runs have left in the folder that holds `neighbour`. */
void cn_stage_sweep(const char *neighbour);

#endif
