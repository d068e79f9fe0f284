/* The editor from start to Ctrl-C. */
#ifndef EDITOR_LAUNCH_H
#define EDITOR_LAUNCH_H

#include <cornu/cornu.h>
#include <stdbool.h>

typedef struct editor_options {
    unsigned port; /* 0 for the folder's own, or any if that is taken */
    bool is_without_browser;
    char cache[64]; /* its budget; empty for the usual one */
} editor_options;

/* Serves the current folder, and prints the page's address. `file` is a flow, a recording or NULL.
 * Gives NULL, or why it cannot. */
const char *launch_editor(cornu_context *context, const char *file, const editor_options *options);

#endif
