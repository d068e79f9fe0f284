#include "os/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

char **cn_program_begin(int argc, char **argv)
{
    return argv + (argc > 0);
}

bool cn_is_terminal(FILE *stream)
{
    return isatty(fileno(stream));
}

int cn_terminal_columns(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}
