#include "editor.h"

#include "folder.h"
#include "os/path.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

cornu_context *editor_side_context(reply *refusal)
{
    cornu_context *context = cornu_context_create();
    if (!context) {
        *refusal = reply_error(HTTP_FAILED, "out of host memory");
        return NULL;
    }
    cornu_context_set(context, "device", "cpu");
    cornu_context_on_warning(context, NULL, NULL);
    return context;
}

bool editor_folder_of(const editor *self, const char *path, char folder[PATH_MAX], reply *refusal)
{
    char real[PATH_MAX];
    const int cause = folder_resolve(self->root, *path ? path : "untitled.json", real);
    if (cause) {
        *refusal = folder_refusal(path, cause);
        return false;
    }
    /* The root is the current folder, and messages are shorter without it. */
    const char *name = folder_relative(self->root, real), *base = cn_path_base(name);
    snprintf(folder, PATH_MAX, "%.*s", (int)(base - name) - (base > name), name);
    return true;
}

cornu_flow *editor_create_preview(const editor *self, cornu_context *context, const char *path,
                                  reply *refusal)
{
    char folder[PATH_MAX];
    if (!editor_folder_of(self, path, folder, refusal))
        return NULL;
    cornu_flow *flow = NULL;
    if (cornu_flow_create(context, &flow) || cornu_flow_set(flow, "root", self->root) ||
        cornu_flow_set(flow, "folder", folder) || cornu_flow_set(flow, "preview", "true")) {
        *refusal = failure_reply(context);
        cornu_flow_release(flow);
        return NULL;
    }
    return flow;
}

bool editor_note_progress(editor *self, double done, double total)
{
    self->steps_done = (size_t)fmax(done, 0);
    self->steps_in_all = (size_t)fmax(total, 0);
    return self->is_closing || (self->task && self->task == self->task_to_stop);
}
