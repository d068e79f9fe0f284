/* A file that appears whole or not at all. */
#ifndef CN_IO_OUTPUT_H
#define CN_IO_OUTPUT_H

#include "core/error.h"

#include <stdbool.h>
#include <stdio.h>

typedef struct cn_output cn_output;

/* NULL or "-" is standard output. It, pipes and devices are written as the data comes. */
cornu_status cn_output_open(const char *path, cn_output **output, cn_error *error);

/* The same, but it is written straight to `staged`, a new file that is out of sight already. The
 * caller moves that to `path` after the commit. */
cornu_status cn_output_stage(const char *path, const char *staged, cn_output **output,
                             cn_error *error);

/* Write here, with any function of stdio; cn_output_check and the commit report a failure. */
FILE *cn_output_file(const cn_output *output);

/* False for standard output, pipes and devices, where nothing can be taken back. */
bool cn_output_is_file(const cn_output *output);

/* Whether the path, before it is opened, names one of those. */
bool cn_output_is_stream(const char *path);

/* For formats that go back to their header: a stream then gets everything at the end. */
cornu_status cn_output_allow_seeking(cn_output *output, cn_error *error);

/* Fails, naming the file and the cause, if a write has failed. */
cornu_status cn_output_check(const cn_output *output, cn_error *error);

/* Fails if another program keeps this file from being replaced. */
cornu_status cn_output_check_free(const char *path, cn_error *error);

/* Ends the writing and frees the descriptor, but leaves the file out of sight until the commit.
 * If another program holds the old file, it fails, and keeps the new one under a name of its own.
 */
cornu_status cn_output_close(cn_output *output, cn_error *error);
cornu_status cn_output_commit(cn_output *output, cn_error *error);

/* Without a commit, what was written is dropped. */
void cn_output_release(cn_output *output);

/* All of the above, for a file that is already in memory. */
cornu_status cn_output_save(const char *path, const void *bytes, size_t size, cn_error *error);

#endif
