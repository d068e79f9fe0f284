/* A file that an operation writes by itself, held back until all of the flow's files appear. */
#ifndef CN_FLOW_NODES_HELD_FILE_H
#define CN_FLOW_NODES_HELD_FILE_H

#include "core/error.h"

#include <stdbool.h>
#include <stdio.h>

typedef struct cn_held_file {
    void *output; /* of io/output.h, which cannot be included beside operation/operation.h */
} cn_held_file;

/* Drops what was written before. */
cornu_status cn_held_file_open(cn_held_file *held, const char *path, FILE **file, cn_error *error);
cornu_status cn_held_file_conclude(cn_held_file *held, bool commits, cn_error *error);
void cn_held_file_drop(cn_held_file *held);

#endif
