/* The library's tables about itself and about files, for people or as JSON. */
#ifndef CLI_LISTINGS_H
#define CLI_LISTINGS_H

#include "command.h"

/* These give an exit code. */
int print_devices(const cornu_table *devices, bool as_json);
int print_info(const cornu_table *files, double frames, bool as_json);

/* To standard error. */
void print_profile(const cornu_table *profile);

#endif
