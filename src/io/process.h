/* Another program, whose output is read or whose input is fed. No shell is involved. */
#ifndef CN_IO_PROCESS_H
#define CN_IO_PROCESS_H

#include "io/source.h"
#include "os/child.h"

typedef struct cn_process {
    cn_child id; /* 0 when none runs */
    cn_source output;
    FILE *input; /* of one that is fed */
    const char *name;
    FILE *messages; /* its standard error */
} cn_process;

/* Looks for arguments[0] on the PATH, and gives it `input` as its standard input. */
cornu_status cn_process_start(cn_process *process, const char *const *arguments,
                              const cn_source *input, cn_error *error);

/* With changes to its environment, as in cn_child_setup. Ctrl-C reaches this one too, as it may
 * hang without writing. */
cornu_status cn_process_start_in(cn_process *process, const char *const *arguments,
                                 const char *const *changes, const cn_source *input,
                                 cn_error *error);

/* For a program that is fed. It writes to `output`, or with NULL to its messages.
 * arguments[0] must be a constant. */
cornu_status cn_process_start_fed(cn_process *process, const char *const *arguments, FILE *output,
                                  cn_error *error);
cornu_status cn_process_feed(cn_process *process, const void *bytes, size_t size, cn_error *error);

/* Ends its input and waits. Fails unless it succeeded. */
cornu_status cn_process_finish(cn_process *process, cn_error *error);

/* The first line that it has written to standard error so far; false if there is none. */
bool cn_process_complaint(const cn_process *process, cn_error *complaint);

/* Ends it if it still runs. */
void cn_process_stop(cn_process *process);

#endif
