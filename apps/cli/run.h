/* cornu run: a flow from its file. Each function gives an exit code, having printed what is wrong.
 */
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "arguments.h"

void list_flow_flags(flag_list *list);
int set_flow_flag(invocation *call, const flag *known, const char *value);
int run_flow(const invocation *call);

#endif
