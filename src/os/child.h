/* Other programs. No shell is involved. */
#ifndef CN_OS_CHILD_H
#define CN_OS_CHILD_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* How a child names its standard streams, so as to seek in the files behind them. */
#define CN_CHILD_INPUT_PATH "/dev/stdin"
#ifdef _WIN32 /* from ffmpeg 6.0 on */
#define CN_FFMPEG_PROTOCOL "fd"
#define CN_FFMPEG_INPUT "fd:"
#define CN_FFMPEG_OUTPUT "fd:"
#else
#define CN_FFMPEG_PROTOCOL "file"
#define CN_FFMPEG_INPUT "file:/dev/stdin"
#define CN_FFMPEG_OUTPUT "/dev/fd/1"
#endif

/* 0 is none. */
typedef intptr_t cn_child;

typedef struct cn_child_setup {
    const char *const *arguments; /* the first is looked for on the PATH */
    const char *const *changes;   /* to its environment: NAME=value, or NAME to unset; or NULL */
    FILE *input, *output, *messages;
    bool hears_ctrl_c;
} cn_child_setup;

/* Gives 0 or an errno. */
int cn_child_start(const cn_child_setup *setup, cn_child *child);

/* End a child with one of these. The first tells whether it succeeded; the second ends it at once
 * if it still runs. */
bool cn_child_await(cn_child child);
void cn_child_stop(cn_child child);

/* In the user's browser, which outlives this program. It may fail unnoticed. */
void cn_open_in_browser(const char *address);

#endif
