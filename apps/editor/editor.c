#include "editor.h"

#include "folder.h"

#include <math.h>
#include <string.h>

cornu_flow *editor_create_flow(const editor *self, cornu_context *context, const char *path,
                               bool is_preview, reply *refusal)
{
    char folder[PATH_MAX];
    const int cause = folder_resolve(self->root, *path ? path : "untitled.json", folder);
    if (cause) {
        *refusal = folder_refusal(path, cause);
        return NULL;
    }
    strrchr(folder, '/')[1] = '\0';
    cornu_flow *flow = NULL;
    if (cornu_flow_create(context, &flow) || cornu_flow_set(flow, "root", self->root) ||
        cornu_flow_set(flow, "folder", folder) ||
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
