#include "run.h"

#include "preview.h"

enum { MOST_WARNINGS = 5 };

static void keep_warning(const char *message, void *warnings)
{
    if (json_array_size(warnings) < MOST_WARNINGS)
        json_array_append_new(warnings, text_json(message));
}

static bool has_ended(const cornu_flow *flow)
{
    return cornu_flow_get(flow, "ended") == 1;
}

reply run_to_end(editor *self, const json_t *request)
{
    /* It may hold the camera, and much of the device's memory. */
    preview_close(self);
    reply answer;
    cornu_flow *flow =
        editor_create_flow(self, self->context, text_in(request, "path"), false, &answer);
    if (!flow)
        return answer;
    json_t *warnings = json_array();
    cornu_context_on_warning(self->context, keep_warning, warnings);
    cornu_flow_on_progress(flow, editor_watch, self);
    cornu_status status = cornu_flow_load(flow, text_in(request, "text"));
    while (status == CORNU_OK && !has_ended(flow))
        status = cornu_flow_step(flow);
    const bool is_stopped = status == CORNU_ERROR_STOPPED;
    if (is_stopped && cornu_flow_get(flow, "live") == 1 && cornu_flow_get(flow, "done") > 0) {
        cornu_flow_on_progress(flow, NULL, NULL);
        status = cornu_flow_finish(flow);
    }
    if (status == CORNU_OK || status == CORNU_ERROR_STOPPED)
        answer = reply_json(json_pack("{sosososbsbsO}", "done",
                                      number_json(cornu_flow_get(flow, "done")), "rate",
                                      number_json(cornu_flow_get(flow, "rate")), "skipped",
                                      number_json(cornu_flow_get(flow, "skipped")), "stopped",
                                      is_stopped, "ended", has_ended(flow), "warnings", warnings));
    else
        answer = failure_reply(self->context);
    cornu_flow_release(flow);
    cornu_context_on_warning(self->context, NULL, NULL);
    json_decref(warnings);
    return answer;
}
