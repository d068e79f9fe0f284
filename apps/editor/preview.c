#include "preview.h"

#include "catalog.h"
#include "pixels.h"
#include "rows.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS_ON_A_NODE = 500, MOST_ROWS = 50000 };

void preview_close(editor *self)
{
    cornu_flow_release(self->preview);
    json_decref(self->previewed);
    self->preview = NULL;
    self->previewed = NULL;
}

static bool is_as_previewed(const editor *self, const json_t *request, const char *key)
{
    return json_equal(json_object_get(self->previewed, key), json_object_get(request, key));
}

static json_t *output_json(editor *self, const char *name)
{
    cornu_array *image = NULL;
    cornu_table *table = NULL;
    json_t *output = NULL;
    const char *value = NULL;
    if (cornu_flow_image(self->preview, name, &image) == CORNU_OK && image)
        output = image_json(self->context, image);
    else if (cornu_flow_table(self->preview, name, &table) == CORNU_OK && table)
        output = table_json(table, 0, ROWS_ON_A_NODE);
    else if ((value = cornu_flow_value(self->preview, name)))
        output = json_pack("{ssso}", "type", "scalar", "text", text_json(value));
    cornu_array_release(image);
    cornu_table_release(table);
    return output;
}

static json_t *value_json(editor *self, const char *name)
{
    const char *value = cornu_flow_value(self->preview, name);
    return value ? text_json(value) : NULL;
}

/* What `describe` gives for each of a node's fields, under the field's name. */
static json_t *by_field(editor *self, const char *node, cornu_role role,
                        json_t *(*describe)(editor *, const char *))
{
    const cornu_descriptor *descriptor = cornu_flow_descriptor(self->preview, node);
    json_t *described = json_object();
    const cornu_field *field = NULL;
    for (size_t i = 0; descriptor && (field = cornu_descriptor_field(descriptor, role, i)); i++) {
        const char *name = cornu_field_get(field, "name");
        char *whole = NULL;
        if (asprintf(&whole, "%s.%s", node, name) < 0)
            break;
        json_object_set_new(described, name, describe(self, whole));
        free(whole);
    }
    return described;
}

static bool is_listed_type(const cornu_descriptor *descriptor)
{
    size_t i = 0;
    while (cornu_flow_type_at(i) && cornu_flow_type_at(i) != descriptor)
        i++;
    return cornu_flow_type_at(i) != NULL;
}

static bool is_directly_in(const char *scope, const char *node)
{
    return strncmp(node, scope, strlen(scope)) == 0 && !strchr(node + strlen(scope), '/');
}

static void add_details(editor *self, json_t *node, const json_t *known)
{
    const char *name = text_in(node, "node");
    const cornu_descriptor *descriptor = cornu_flow_descriptor(self->preview, name);
    if (descriptor && !is_listed_type(descriptor))
        json_object_set_new(node, "descriptor", descriptor_json(descriptor));
    json_object_set_new(node, "values", by_field(self, name, CORNU_PARAMETER, value_json));
    if (!json_equal(json_object_get(known, name), json_object_get(node, "runs")))
        json_object_set_new(node, "outputs", by_field(self, name, CORNU_OUTPUT, output_json));
}

static reply describe_preview(editor *self, const json_t *request, bool is_fresh)
{
    cornu_table *table = NULL;
    if (cornu_flow_nodes(self->preview, &table) != CORNU_OK)
        return failure_reply(self->context);
    json_t *nodes = json_array();
    for (size_t row = 0; row < cornu_table_rows(table); row++) {
        json_t *node = record_json(table, row);
        if (is_directly_in(text_in(request, "scope"), text_in(node, "node")))
            add_details(self, node, is_fresh ? NULL : json_object_get(request, "known"));
        json_array_append_new(nodes, node);
    }
    cornu_table_release(table);
    const cornu_flow *flow = self->preview;
    return reply_json(json_pack("{sbsososbso}", "fresh", is_fresh, "done",
                                number_json(cornu_flow_get(flow, "done")), "total",
                                number_json(cornu_flow_get(flow, "total")), "ended",
                                cornu_flow_get(flow, "ended") == 1, "nodes", nodes));
}

static cornu_status load(editor *self, const json_t *request)
{
    if (is_as_previewed(self, request, "text"))
        return CORNU_OK;
    const bool is_live = json_is_true(json_object_get(request, "live"));
    cornu_status status = cornu_flow_set(self->preview, "live", is_live ? "true" : "false");
    if (status == CORNU_OK)
        status = cornu_flow_load(self->preview, text_in(request, "text"));
    if (status == CORNU_OK) {
        json_decref(self->previewed);
        self->previewed = json_deep_copy(request);
    }
    return status;
}

static int watch(const cornu_flow *flow, void *self)
{
    return editor_note_progress(self, cornu_flow_get(flow, "done"), cornu_flow_get(flow, "total"));
}

reply preview_update(editor *self, const json_t *request)
{
    const bool is_fresh = !is_as_previewed(self, request, "page") ||
                          !is_as_previewed(self, request, "path") ||
                          !is_as_previewed(self, request, "live");
    if (is_fresh) {
        reply refusal;
        preview_close(self);
        self->preview =
            editor_create_preview(self, self->context, text_in(request, "path"), &refusal);
        if (!self->preview)
            return refusal;
        cornu_flow_on_progress(self->preview, watch, self);
    }
    cornu_status status = load(self, request);
    if (status == CORNU_OK)
        status = cornu_flow_seek(self->preview, count_in(request, "step"));
    if (status == CORNU_OK)
        return describe_preview(self, request, is_fresh);
    if (status == CORNU_ERROR_STOPPED)
        return reply_json(json_pack("{sbsb}", "fresh", is_fresh, "stopped", true));
    return failure_reply(self->context);
}

static reply no_result(const editor *self, const json_t *request)
{
    if (!is_as_previewed(self, request, "page"))
        return reply_error(HTTP_CONFLICT, "another tab has used the preview since");
    return reply_error(HTTP_NOT_FOUND, "%s has no such result", text_in(request, "output"));
}

reply preview_plane(editor *self, const json_t *request)
{
    cornu_array *image = NULL;
    if (!is_as_previewed(self, request, "page") ||
        cornu_flow_image(self->preview, text_in(request, "output"), &image) != CORNU_OK || !image)
        return no_result(self, request);
    const reply answer = plane_reply(self->context, image, count_in(request, "plane"));
    cornu_array_release(image);
    return answer;
}

reply preview_rows(editor *self, const json_t *request)
{
    cornu_table *table = NULL;
    if (!is_as_previewed(self, request, "page") ||
        cornu_flow_table(self->preview, text_in(request, "output"), &table) != CORNU_OK || !table)
        return no_result(self, request);
    const size_t count = count_in(request, "count");
    json_t *rows =
        table_json(table, count_in(request, "first"), count < MOST_ROWS ? count : MOST_ROWS);
    cornu_table_release(table);
    return reply_json(rows);
}
