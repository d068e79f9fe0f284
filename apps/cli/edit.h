/* The command `edit`. */
#ifndef CLI_EDIT_H
#define CLI_EDIT_H

#include "invocation.h"

/* These give an exit code. */
int set_edit_flag(invocation *call, const char *name, const char *value);
int edit_flow(const invocation *call);

#endif
