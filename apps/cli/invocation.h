/* A command with all that its words have said. */
#ifndef CLI_INVOCATION_H
#define CLI_INVOCATION_H

#include "command.h"
#include "editor/launch.h"

typedef struct invocation {
    command command;
    cornu_context *context;
    cornu_job *job; /* NULL for a command that has none */
    const char *flow_file;
    bool only_checks, only_prints;
    editor_options editor;
    flag_list flags;
    bool json, resumes;
} invocation;

#endif
