/* From the words after a command to the settings of its job. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "command.h"
#include "editor/launch.h"

typedef struct invocation {
    command command;
    cornu_context *context;
    cornu_job *job;   /* NULL for a command that has none */
    cornu_flow *flow; /* likewise */
    const char *flow_file;
    bool only_checks, only_prints;
    editor_options editor;
    flag_list flags;
    bool json, has_output, resumes;
} invocation;

/* `words` ends with NULL. */
bool asks_for_help(char *const *words);

/* Gives an exit code, having printed what is wrong. */
int apply_arguments(invocation *call, char *const *words);

#endif
