#include "os/child.h"

#include "os/windows/win32.h"

#include <shellapi.h>

enum { LONGEST_COMMAND = 32767 };

/* Backslashes are doubled only before a quote. False if the line is full. */
static bool append_quoted(wchar_t *line, const wchar_t *word)
{
    wchar_t *end = line + wcslen(line);
    if (end + 2 * wcslen(word) + 4 > line + LONGEST_COMMAND)
        return false;
    if (end > line)
        *end++ = L' ';
    *end++ = L'"';
    for (size_t backslashes = 0;; word++) {
        if (*word == L'"' || *word == L'\0')
            for (backslashes += *word == L'"'; backslashes > 0; backslashes--)
                *end++ = L'\\';
        if (*word == L'\0')
            break;
        backslashes = *word == L'\\' ? backslashes + 1 : 0;
        *end++ = *word;
    }
    wcscpy(end, L"\"");
    return true;
}

static bool is_changed(const wchar_t *entry, const char *const *changes)
{
    const size_t length = wcscspn(entry, L"=");
    for (; changes && *changes; changes++)
        if (strcspn(*changes, "=") == length &&
            _wcsnicmp(cn_widen(*changes).text, entry, length) == 0)
            return true;
    return false;
}

/* Entries end in a zero, and the block in another. Release with free. */
static wchar_t *make_environment(const char *const *changes)
{
    wchar_t *own = GetEnvironmentStringsW();
    if (!own)
        return NULL;
    size_t size = 2;
    for (const wchar_t *entry = own; *entry; entry += wcslen(entry) + 1)
        size += wcslen(entry) + 1;
    for (size_t i = 0; changes && changes[i]; i++)
        size += strlen(changes[i]) + 1;
    wchar_t *block = calloc(size, sizeof *block), *end = block;
    for (const wchar_t *entry = own; block && *entry; entry += wcslen(entry) + 1)
        if (!is_changed(entry, changes))
            end += wcslen(wcscpy(end, entry)) + 1;
    for (; block && changes && *changes; changes++)
        if (strchr(*changes, '='))
            end += wcslen(wcscpy(end, cn_widen(*changes).text)) + 1;
    FreeEnvironmentStringsW(own);
    return block;
}

/* A file is opened anew where it can be, so that the child has a position of its own. */
static HANDLE lend(FILE *stream, DWORD access)
{
    HANDLE self = GetCurrentProcess(), own = cn_handle_of(stream), lent = INVALID_HANDLE_VALUE;
    if (GetFileType(own) == FILE_TYPE_DISK && stream != stdout)
        lent = ReOpenFile(own, access, CN_SHARE_ALL, 0);
    if (lent != INVALID_HANDLE_VALUE)
        SetHandleInformation(lent, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    else if (!DuplicateHandle(self, own, self, &lent, 0, true, DUPLICATE_SAME_ACCESS))
        lent = INVALID_HANDLE_VALUE;
    return lent;
}

/* It inherits these three alone, and none that another thread is lending. */
static bool spawn(const wchar_t *program, wchar_t *line, wchar_t *environment, HANDLE streams[3],
                  DWORD flags, cn_child *child)
{
    union {
        void *alignment;
        char bytes[256];
    } room;
    SIZE_T size = sizeof room;
    STARTUPINFOEXW start = {{.cb = sizeof start,
                             .dwFlags = STARTF_USESTDHANDLES,
                             .hStdInput = streams[0],
                             .hStdOutput = streams[1],
                             .hStdError = streams[2]},
                            (void *)&room};
    if (!cn_succeeded(InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0, &size)))
        return false;
    PROCESS_INFORMATION started = {0};
    const bool is_started = cn_succeeded(
        UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                  streams, 3 * sizeof *streams, NULL, NULL) &&
        CreateProcessW(program, line, NULL, NULL, true,
                       flags | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT,
                       environment, NULL, &start.StartupInfo, &started));
    DeleteProcThreadAttributeList(start.lpAttributeList);
    if (is_started)
        CloseHandle(started.hThread);
    *child = (cn_child)started.hProcess;
    return is_started;
}

int cn_child_start(const cn_child_setup *setup, cn_child *child)
{
    /* CreateProcess's own search would begin among the user's data. */
    wchar_t program[PATH_MAX], line[LONGEST_COMMAND] = L"";
    const wchar_t *folders = _wgetenv(L"PATH");
    *child = 0;
    if (!SearchPathW(folders ? folders : L";", cn_widen(setup->arguments[0]).text, L".exe",
                     PATH_MAX, program, NULL))
        return ENOENT;
    for (const char *const *argument = setup->arguments; *argument; argument++)
        if (!append_quoted(line, cn_widen(*argument).text))
            return E2BIG;
    wchar_t *environment = make_environment(setup->changes);
    if (!environment)
        return ENOMEM;
    HANDLE streams[] = {lend(setup->input, GENERIC_READ), lend(setup->output, GENERIC_WRITE),
                        lend(setup->messages, GENERIC_WRITE)};
    const DWORD flags = setup->hears_ctrl_c ? 0 : CREATE_NO_WINDOW;
    const int cause = spawn(program, line, environment, streams, flags, child) ? 0 : errno;
    for (int i = 0; i < 3; i++)
        CloseHandle(streams[i]);
    free(environment);
    return cause;
}

bool cn_child_await(cn_child child)
{
    DWORD code = 1;
    WaitForSingleObject((HANDLE)child, INFINITE);
    GetExitCodeProcess((HANDLE)child, &code);
    CloseHandle((HANDLE)child);
    return code == 0;
}

void cn_child_stop(cn_child child)
{
    TerminateProcess((HANDLE)child, 1);
    cn_child_await(child);
}

void cn_open_in_browser(const char *address)
{
    ShellExecuteW(NULL, L"open", cn_widen(address).text, NULL, NULL, SW_SHOWNORMAL);
}
