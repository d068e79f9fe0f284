#include "edit.h"

#include "console.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A mistake in it is one of usage, so it is found now. */
static cornu_status set_budget(invocation *call, const char *budget)
{
    cornu_cache *trial = NULL;
    const cornu_status status = cornu_cache_create(call->context, budget, &trial);
    cornu_cache_release(trial);
    snprintf(call->editor.cache, sizeof call->editor.cache, "%s", budget);
    return status;
}

int set_edit_flag(invocation *call, const char *name, const char *value)
{
    if (strcmp(name, "no-browser") == 0) {
        call->editor.is_without_browser = strcmp(value, "false") != 0 && strcmp(value, "0") != 0;
        return EXIT_DONE;
    }
    if (strcmp(name, "port") == 0) {
        char *end = NULL;
        const long port = strtol(value, &end, 10);
        if (end == value || *end || port < 0 || port > UINT16_MAX)
            return complain(EXIT_USAGE, "--port: '%s' is not a number up to %d", value, UINT16_MAX);
        call->editor.port = (unsigned)port;
        return EXIT_DONE;
    }
    const cornu_status status = strcmp(name, "cache") == 0
                                    ? set_budget(call, value)
                                    : cornu_context_set(call->context, name, value);
    return status == CORNU_OK ? EXIT_DONE : report_failure(status, call->context, &call->flags);
}

int edit_flow(const invocation *call)
{
    const char *reason = launch_editor(call->context, call->flow_file, &call->editor);
    return reason ? complain(EXIT_FAILED, "%s", reason) : EXIT_DONE;
}
