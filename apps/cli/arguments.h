/* From the words after a command to the settings of its job. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "invocation.h"

/* `words` ends with NULL. */
bool asks_for_help(char *const *words);

/* Gives an exit code, having printed what is wrong. */
int apply_arguments(invocation *call, char *const *words);

#endif
