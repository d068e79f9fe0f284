/* Pipes, past the buffers of their streams. A call that fails gives false or -1, and sets errno. */
#ifndef CN_OS_PIPE_H
#define CN_OS_PIPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

bool cn_pipe_create(FILE **reading, FILE **writing);

/* Makes it hold 1 MiB, where the system can. */
void cn_pipe_widen(FILE *pipe);

/* Whether, within this time, a read need no longer wait. */
bool cn_pipe_await(FILE *pipe, int milliseconds);
size_t cn_pipe_bytes_waiting(FILE *pipe);

/* As read. */
ptrdiff_t cn_pipe_read(FILE *pipe, void *bytes, size_t size);

/* A pipe that feeds another program, whose end is then an error and no signal. The last call closes
 * it. */
bool cn_supply_pipe_create(FILE **reading, FILE **writing);
bool cn_supply_pipe_write(FILE *pipe, const void *bytes, size_t size);
void cn_supply_pipe_close(FILE *pipe);

#endif
