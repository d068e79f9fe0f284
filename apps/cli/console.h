/* Standard error: messages, the progress bar, and Ctrl-C. */
#ifndef CLI_CONSOLE_H
#define CLI_CONSOLE_H

#include "command.h"
#include "os/format.h"

/* Prints one line, and gives `exit_code`. */
int complain(int exit_code, const char *format, ...) CN_PRINTF(2, 3);

/* Prints the context's error, and gives the exit code for the status. */
int report_failure(cornu_status status, const cornu_context *context, const flag_list *flags);

void print_warning(const char *message, void *user_data);

/* Shows the job's progress on a terminal, and lets a signal stop it. */
void watch_job(cornu_job *job);
void stop_watching(void);

/* If a signal stopped the job, says so and dies of it, as a shell's loop expects. */
void end_if_interrupted(bool can_resume);

#endif
