#include "editor.h"

#include "folder.h"

#include <libgen.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

cornu_flow *editor_create_flow(const editor *self, cornu_context *context, const char *path,
                               bool is_preview, reply *refusal)
{
    char real[PATH_MAX], name[PATH_MAX];
    const int cause = folder_resolve(self->root, *path ? path : "untitled.json", real);
    if (cause) {
        *refusal = folder_refusal(path, cause);
        return NULL;
    }
    /* The root is the current folder, and messages are shorter without it. */
    snprintf(name, sizeof name, "%s", folder_relative(self->root, real));
    const char *folder = dirname(name);
    cornu_flow *flow = NULL;
    if (cornu_flow_create(context, &flow) || cornu_flow_set(flow, "root", self->root) ||
        cornu_flow_set(flow, "folder", strcmp(folder, ".") == 0 ? NULL : folder) ||
        cornu_flow_set(flow, "preview", is_preview ? "true" : "false")) {
        *refusal = failure_reply(context);
        cornu_flow_release(flow);
        return NULL;
    }
    return flow;
}

int editor_watch(const cornu_flow *flow, void *user_data)
{
    editor *self = user_data;
    self->steps_done = (size_t)fmax(cornu_flow_get(flow, "done"), 0);
    self->steps_in_all = (size_t)fmax(cornu_flow_get(flow, "total"), 0);
    return self->is_closing || (self->task && self->task == self->task_to_stop);
}
