#include "os/terminal.h"

#include "os/windows/win32.h"

#include <fcntl.h>
#include <io.h>
#include <shellapi.h>

/* It belongs to the window, and so outlasts the program. */
static UINT earlier_code_page;

static void restore_code_page(void)
{
    fflush(NULL);
    SetConsoleOutputCP(earlier_code_page);
}

/* main's own arguments are in the ANSI code page, which lacks most letters. */
char **cn_program_begin(int argc, char **argv)
{
    (void)argv;
    for (int descriptor = 0; descriptor < 3; descriptor++)
        _setmode(descriptor, _O_BINARY);
    earlier_code_page = GetConsoleOutputCP();
    if (earlier_code_page && SetConsoleOutputCP(CP_UTF8))
        atexit(restore_code_page);

    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), &argc);
    /* The list, and then the texts. They last as long as the program. */
    size_t size = ((size_t)argc + 1) * sizeof(char *);
    for (int i = 1; wide && i < argc; i++)
        size += 3 * wcslen(wide[i]) + 1;
    char **words = wide ? calloc(size, 1) : NULL;
    char *text = words ? (char *)(words + argc + 1) : NULL;
    for (int i = 1; words && i < argc; i++) {
        cn_narrow(wide[i], text, 3 * wcslen(wide[i]) + 1);
        words[i - 1] = text;
        text += strlen(text) + 1;
    }
    LocalFree(wide);
    return words;
}

bool cn_is_terminal(FILE *stream)
{
    DWORD mode = 0;
    return GetConsoleMode(cn_handle_of(stream), &mode) &&
           SetConsoleMode(cn_handle_of(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

int cn_terminal_columns(void)
{
    CONSOLE_SCREEN_BUFFER_INFO screen;
    return GetConsoleScreenBufferInfo(cn_handle_of(stderr), &screen)
               ? screen.srWindow.Right - screen.srWindow.Left + 1
               : 80;
}
