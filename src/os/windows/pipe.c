#include "os/pipe.h"

#include "os/windows/win32.h"

enum { PIPE_BYTES = 1 << 20 };

bool cn_pipe_create(FILE **reading, FILE **writing)
{
    HANDLE ends[2];
    if (!cn_succeeded(CreatePipe(&ends[0], &ends[1], NULL, PIPE_BYTES)))
        return false;
    *reading = cn_stream_on(ends[0], "rb");
    *writing = cn_stream_on(ends[1], "wb");
    if (*reading && *writing)
        return true;
    if (*reading || *writing)
        fclose(*reading ? *reading : *writing);
    *reading = *writing = NULL;
    return false;
}

/* Its size is fixed by whoever makes it. */
void cn_pipe_widen(FILE *pipe)
{
    (void)pipe;
}

/* An anonymous pipe cannot be waited on. One that has ended, and a device, fail the question. */
bool cn_pipe_await(FILE *pipe, int milliseconds)
{
    const ULONGLONG began = GetTickCount64();
    DWORD waiting = 0;
    for (int turn = 0; PeekNamedPipe(cn_handle_of(pipe), NULL, 0, NULL, &waiting, NULL) && !waiting;
         turn++) {
        if (GetTickCount64() - began >= (ULONGLONG)milliseconds)
            return false;
        /* Within a frame the writer follows at once, and a sleep may last 16 ms. */
        Sleep(turn < 1000 ? 0 : 1);
    }
    return true;
}

size_t cn_pipe_bytes_waiting(FILE *pipe)
{
    DWORD waiting = 0;
    return PeekNamedPipe(cn_handle_of(pipe), NULL, 0, NULL, &waiting, NULL) ? waiting : 0;
}

ptrdiff_t cn_pipe_read(FILE *pipe, void *bytes, size_t size)
{
    DWORD count = 0;
    const DWORD wanted = size < PIPE_BYTES ? (DWORD)size : PIPE_BYTES;
    return cn_succeeded(wanted == 0 || ReadFile(cn_handle_of(pipe), bytes, wanted, &count, NULL) ||
                        GetLastError() == ERROR_BROKEN_PIPE || GetLastError() == ERROR_HANDLE_EOF)
               ? (ptrdiff_t)count
               : -1;
}

bool cn_supply_pipe_create(FILE **reading, FILE **writing)
{
    return cn_pipe_create(reading, writing);
}

bool cn_supply_pipe_write(FILE *pipe, const void *bytes, size_t size)
{
    return fwrite(bytes, 1, size, pipe) == size && fflush(pipe) == 0;
}

void cn_supply_pipe_close(FILE *pipe)
{
    fclose(pipe);
}
