#include "probe.h"

#include "pixels.h"
#include "rows.h"

#include <stdlib.h>

enum { MOST_SAMPLES = 8, MOST_ROWS = 100 };

static int watch(const cornu_flow *flow, void *self)
{
    return editor_note_progress(self, cornu_flow_get(flow, "done"), cornu_flow_get(flow, "total"));
}

/* A status of 0 if no node has an error. */
static reply first_error(editor *self, cornu_flow *flow)
{
    cornu_table *nodes = NULL;
    if (cornu_flow_nodes(flow, &nodes) != CORNU_OK)
        return failure_reply(self->context);
    const size_t column = (size_t)cornu_table_find(nodes, "error");
    reply answer = {0};
    for (size_t row = 0; !answer.status && row < cornu_table_rows(nodes); row++)
        if (*cornu_table_text(nodes, column, row))
            answer = reply_error(HTTP_BAD_REQUEST, "%s", cornu_table_text(nodes, column, row));
    cornu_table_release(nodes);
    return answer;
}

static json_t *result_json(editor *self, cornu_flow *flow, const char *output)
{
    cornu_array *image = NULL;
    cornu_table *table = NULL;
    json_t *result = NULL;
    if (cornu_flow_image(flow, output, &image) == CORNU_OK && image)
        result = image_json(self->context, image, false);
    else if (cornu_flow_table(flow, output, &table) == CORNU_OK && table)
        result = table_json(table, MOST_ROWS);
    cornu_array_release(image);
    cornu_table_release(table);
    return result;
}

static reply sample(editor *self, cornu_flow *flow, const json_t *request)
{
    if (cornu_flow_load(flow, text_in(request, "text")) != CORNU_OK)
        return failure_reply(self->context);
    const double total = cornu_flow_get(flow, "total");
    const size_t steps = total >= 1 ? (size_t)total : 1;
    size_t count = count_in(request, "samples");
    count = count < 1 ? 1 : count < MOST_SAMPLES ? count : MOST_SAMPLES;
    count = count < steps ? count : steps;
    json_t *results = json_array();
    reply answer = {0};
    for (size_t i = 0; !answer.status && i < count; i++) {
        const size_t step = i == 0 ? 1 : 1 + i * (steps - 1) / (count - 1);
        answer = cornu_flow_seek(flow, step) == CORNU_OK ? first_error(self, flow)
                                                         : failure_reply(self->context);
        json_array_append_new(results, result_json(self, flow, text_in(request, "output")));
        /* Some frames may be damaged or dark, and the others serve. */
        if (answer.status && !watch(flow, self) && (i + 1 < count || json_array_size(results))) {
            free(answer.body);
            answer = (reply){0};
        }
    }
    if (!answer.status)
        answer = reply_json(json_pack("{sosO}", "total", number_json(total), "results", results));
    json_decref(results);
    return answer;
}

reply probe_flow(editor *self, const json_t *request)
{
    reply answer;
    cornu_flow *flow =
        editor_create_preview(self, self->context, text_in(request, "path"), &answer);
    if (!flow)
        return answer;
    cornu_flow_on_progress(flow, watch, self);
    answer = sample(self, flow, request);
    cornu_flow_release(flow);
    return answer;
}
