#include "launch.h"

#include "argument.h"
#include "folder.h"
#include "os/child.h"
#include "os/file.h"
#include "os/format.h"
#include "os/signals.h"
#include "preview.h"
#include "server.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Below those that systems hand out by themselves. */
enum { FIRST_PORT = 20000, PORT_COUNT = 10000, PORTS_TRIED = 8 };

CN_PRINTF(1, 2) static const char *because(const char *format, ...)
{
    static char reason[PATH_MAX + 256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    return reason;
}

static const char *take_argument(editor *self, const char *file)
{
    const int cause = argument_take(self, file);
    if (cause == EXDEV)
        return because("%s: the editor keeps to the folder it is started in; go to a folder that "
                       "holds this flow and its data",
                       file);
    if (cause)
        return because("%s: %s%s", file, strerror(cause),
                       cause == ENOENT && !folder_is_json_name(file)
                           ? "; the name of a new flow ends in .json"
                           : "");
    if (*self->recording)
        fprintf(stderr, "The editor reaches the folder %s\n", self->root);
    return NULL;
}

/* Where this fails, the printed address serves. */
static void open_browser(const server *serving)
{
    char address[96];
    snprintf(address, sizeof address, "http://127.0.0.1:%u/%s/", serving->port,
             serving->guard.ticket);
    cn_open_in_browser(address);
}

/* Browsers keep a page's storage, and so its unsaved edits, by port. So a folder has its own. */
static bool start_serving(server *serving, editor *self, unsigned port)
{
    unsigned hash = 0;
    for (const char *letter = self->root; *letter; letter++)
        hash = (31 * hash + (unsigned char)*letter) % PORT_COUNT;
    for (unsigned i = 0; port == 0 && i < PORTS_TRIED; i++)
        if (server_start(serving, self, FIRST_PORT + (hash + i) % PORT_COUNT))
            return true;
    return server_start(serving, self, port);
}

const char *launch_editor(cornu_context *context, const char *file, const editor_options *options)
{
    const char *reason = server_load_library();
    if (reason)
        return because("the editor needs libmicrohttpd (libmicrohttpd12 on Debian and Ubuntu; on "
                       "Windows, its DLL beside the command): %s",
                       reason);
    editor self = {.context = context, .lock = CN_MUTEX};
    if (!cn_real_path(".", self.root))
        return because("the current folder: %s", strerror(errno));
    reason = file ? take_argument(&self, file) : NULL;
    if (reason)
        return reason;
    if (cornu_context_device(context, &self.device, &self.device_name) != CORNU_OK)
        return cornu_context_error(context);
    /* The page shows them on their nodes. */
    cornu_context_on_warning(context, NULL, NULL);
    if (cornu_cache_create(context, *options->cache ? options->cache : NULL, &self.cache))
        return cornu_context_error(context);

    server serving;
    cn_begin_serving();
    if (!start_serving(&serving, &self, options->port)) {
        reason = because("cannot listen on port %u: %s", options->port, strerror(errno));
        cornu_cache_release(self.cache);
        return reason;
    }
    fputs("The editor runs at this address until you press Ctrl-C:\n", stderr);
    printf("http://127.0.0.1:%u/%s/\n", serving.port, serving.guard.token);
    fflush(stdout);
    if (!options->is_without_browser)
        open_browser(&serving);
    cn_await_stop();
    self.is_closing = true;
    server_stop(&serving);
    preview_close(&self);
    cornu_cache_release(self.cache);
    return NULL;
}
