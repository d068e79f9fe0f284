#include "stereo/replay.h"

#include "core/arithmetic.h"
#include "core/pool.h"
#include "core/text.h"
#include "os/file.h"
#include "os/pipe.h"

#include <errno.h>
#include <math.h>
#include <string.h>

enum { POLL_MS = 100, FRAMES_PER_TIMEOUT = 100, LONGEST_SIDE = 1 << 15, GRACE_S = 2 };

cornu_status cn_replay_start(cn_replay *replay, const cn_source *trace, uint32_t first_call,
                             uint32_t last_call, cn_replay_limits limits, cn_error *error)
{
    char calls[40], threads[40];
    cn_format(calls, sizeof calls, "%u", first_call);
    if (last_call != first_call)
        cn_format(calls, sizeof calls, "%u-%u/frame", first_call, last_call);
    /* To llvmpipe, 0 means the calling thread alone. */
    cn_format(threads, sizeof threads, "LP_NUM_THREADS=%d",
              limits.threads > 1 ? limits.threads : 0);
    /* A library path that was meant for other programs can hide the system's OpenGL. */
    const char *const changes[] = {"LD_LIBRARY_PATH", "WAFFLE_PLATFORM=surfaceless_egl",
                                   cn_environment("LP_NUM_THREADS") ? NULL : threads, NULL};
    const char *const arguments[] = {"eglretrace", "--headless",        "-b", "-s", "-", "-S",
                                     calls,        CN_CHILD_INPUT_PATH, NULL};
    replay->limits = limits;
    const cornu_status status =
        cn_process_start_in(&replay->process, arguments, changes, trace, error);
    return status == CORNU_OK
               ? status
               : cn_fail(error, status, "%s (it is part of the package apitrace)", error->message);
}

/* Its first line only names the recorded program, so the last says most. */
static cornu_status no_picture(const cn_replay *replay, cn_error *error)
{
    char text[400] = "";
    FILE *messages = replay->process.messages;
    const uint64_t size = cn_file_behind(messages).size, shown = CN_MIN(size, sizeof text - 1);
    ptrdiff_t length = cn_file_read_at(messages, text, shown, size - shown);
    while (length > 0 && (unsigned char)text[length - 1] <= ' ')
        text[--length] = '\0';
    const char *line = strrchr(text, '\n') ? strrchr(text, '\n') + 1 : text;
    return cn_damaged(error, "eglretrace gave no picture%s%s", *line ? "; its last words: " : "",
                      line);
}

static cornu_status receive(cn_replay *replay, void *bytes, size_t size, cn_error *error)
{
    FILE *output = replay->process.output.file;
    for (size_t done = 0; done < size;) {
        if (cn_is_cancelled(replay->limits.cancel))
            return cn_fail(error, CORNU_ERROR_STOPPED, "stopped");
        if (cn_seconds() > replay->deadline_s)
            return cn_damaged(error,
                              "the replay hangs: eglretrace timed out after %g s; if it is only "
                              "slow, raise the timeout",
                              replay->allowed_s);
        if (!cn_pipe_await(output, POLL_MS))
            continue;
        const ptrdiff_t count = cn_pipe_read(output, (uint8_t *)bytes + done, size - done);
        if (count == 0 || (count < 0 && errno != EINTR))
            return no_picture(replay, error);
        done += count > 0 ? (size_t)count : 0;
    }
    return CORNU_OK;
}

/* The header of a PPM file, with the call in a comment. `call` stays as it is without one. */
static cornu_status receive_picture(cn_replay *replay, unsigned long *call, cn_snapshot *picture,
                                    cn_error *error)
{
    enum { MARK, WIDTH, HEIGHT, WHITE, FIELDS };
    long fields[FIELDS] = {0};
    for (int field = MARK; field < FIELDS;) {
        char word[64] = "";
        size_t length = 0;
        do {
            CN_TRY(receive(replay, &word[length], 1, error));
        } while ((word[0] == '#' ? word[length] != '\n' : word[length] > ' ') &&
                 ++length < sizeof word - 1);
        if (word[0] == '#')
            *call = word[1] >= '0' && word[1] <= '9' ? strtoul(word + 1, NULL, 10) : *call;
        else if (field == MARK && length > 0 && strncmp(word, "P6", length) != 0)
            break;
        else if (length > 0)
            fields[field++] = strtol(word, NULL, 10);
    }
    if (fields[WHITE] != UINT8_MAX || CN_MIN(fields[WIDTH], fields[HEIGHT]) < 1 ||
        CN_MAX(fields[WIDTH], fields[HEIGHT]) > LONGEST_SIDE)
        return cn_damaged(error, "eglretrace gave no picture of 8-bit colour");
    picture->width = (int)fields[WIDTH];
    picture->height = (int)fields[HEIGHT];
    const size_t size = 3 * (size_t)picture->width * picture->height;
    if (!cn_list_reserve(&picture->pixels, size))
        return cn_out_of_memory(error);
    picture->pixels.count = size;
    return receive(replay, picture->pixels.items, size, error);
}

cornu_status cn_replay_next(cn_replay *replay, uint32_t call, size_t frame, size_t frames_ahead,
                            cn_snapshot *picture, cn_error *error)
{
    replay->allowed_s = replay->limits.timeout_s * ceil((double)frames_ahead / FRAMES_PER_TIMEOUT);
    replay->deadline_s = cn_seconds() + replay->allowed_s;
    cornu_status status;
    unsigned long shown;
    do {
        shown = call;
        status = receive_picture(replay, &shown, picture, error);
    } while (status == CORNU_OK && shown < call);
    if (status == CORNU_OK && shown != call)
        status = no_picture(replay, error);
    return status == CORNU_OK ? status
                              : cn_fail(error, status, "frame %zu: %s", frame, error->message);
}

void cn_replay_finish(cn_replay *replay)
{
    cn_error unused;
    replay->deadline_s = cn_seconds() + GRACE_S;
    receive(replay, &(char){0}, 1, &unused);
    cn_replay_stop(replay);
}

void cn_replay_stop(cn_replay *replay)
{
    cn_process_stop(&replay->process);
}
