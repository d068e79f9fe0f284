#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "command.h"

#include <stdio.h>

/* Lists the commands whose names start with `family`, such as "holo"; NULL lists all. */
void print_overview(FILE *file, const char *family);

void print_command_help(const command *chosen, const flag_list *flags);

bool is_in_family(const command *candidate, const char *family);

#endif
