/* A program's arguments and standard streams. */
#ifndef CN_OS_TERMINAL_H
#define CN_OS_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

/* Call it first in main. Gives the arguments after the program's name, in UTF-8, and makes the
 * standard streams pass bytes unchanged. NULL when memory ran out. */
char **cn_program_begin(int argc, char **argv);

/* Whether it is a terminal that understands ANSI codes. */
bool cn_is_terminal(FILE *stream);

/* Of standard error; 80 if that is unknown. */
int cn_terminal_columns(void);

#endif
