#include "routes.h"

#include "assets.h"
#include "catalog.h"
#include "folder.h"
#include "overwrite.h"
#include "preview.h"
#include "probe.h"
#include "run.h"

#include <string.h>

static reply start(editor *self, const json_t *request)
{
    (void)request;
    reply refusal;
    cornu_context *context = editor_side_context(&refusal);
    if (!context)
        return refusal;
    json_t *templates = templates_json(context);
    cornu_context_release(context);
    return reply_json(json_pack("{sososososososososo}", "version", text_json(cornu_version()),
                                "folder", text_json(self->root), "file",
                                text_json(self->first_file), "device", text_json(self->device),
                                "device_name", text_json(self->device_name), "types", types_json(),
                                "templates", templates, "examples", examples_json(), "recording",
                                text_json(self->recording)));
}

static reply with_side_flow(editor *self, const json_t *request,
                            reply (*use)(const char *, const json_t *, cornu_context *,
                                         cornu_flow *))
{
    reply answer;
    cornu_context *context = editor_side_context(&answer);
    if (!context)
        return answer;
    cornu_flow *flow = editor_create_preview(self, context, text_in(request, "path"), &answer);
    if (flow)
        answer = use(self->root, request, context, flow);
    cornu_flow_release(flow);
    cornu_context_release(context);
    return answer;
}

static reply save(editor *self, const json_t *request)
{
    return with_side_flow(self, request, folder_save);
}

static reply list_folder(editor *self, const json_t *request)
{
    return folder_list(self->root, request);
}

static reply read_file(editor *self, const json_t *request)
{
    return with_side_flow(self, request, folder_read);
}

static reply progress(editor *self, const json_t *request)
{
    (void)request;
    return reply_json(json_pack("{sIsI}", "done", (json_int_t)self->steps_done, "total",
                                (json_int_t)self->steps_in_all));
}

/* {task} may overtake that request or come after its end. {current} stops whatever is at work. */
static reply stop(editor *self, const json_t *request)
{
    const bool means_current = json_is_true(json_object_get(request, "current"));
    self->task_to_stop = means_current ? self->task : count_in(request, "task");
    return reply_json(json_object());
}

static reply run(editor *self, const json_t *request)
{
    const reply conflict = overwrite_screen(self, request);
    return conflict.status ? conflict : run_to_end(self, request);
}

static const struct {
    const char *name;
    reply (*serve)(editor *self, const json_t *request);
    bool uses_device;
} routes[] = {
    {"start", start},
    {"list", list_folder},
    {"read", read_file},
    {"save", save},
    {"replaced", overwrite_list},
    {"probe", probe_flow, true},
    {"progress", progress},
    {"stop", stop},
    {"preview", preview_update, true},
    {"plane", preview_plane, true},
    {"columns", preview_columns, true},
    {"run", run, true},
};

reply serve_route(editor *self, const char *route, const json_t *request)
{
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++) {
        if (strcmp(routes[i].name, route) != 0)
            continue;
        if (!routes[i].uses_device)
            return routes[i].serve(self, request);
        cn_lock(&self->lock);
        self->task = count_in(request, "task");
        const reply answer = routes[i].serve(self, request);
        cn_unlock(&self->lock);
        return answer;
    }
    return reply_error(HTTP_NOT_FOUND, "there is no such route");
}
