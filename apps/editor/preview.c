#include "preview.h"

#include "catalog.h"
#include "pixels.h"
#include "rows.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS_ON_A_NODE = 500 };

static void close_flow(shown_flow *shown)
{
    cornu_flow_release(shown->flow);
    json_decref(shown->request);
    *shown = (shown_flow){0};
}

void preview_close(editor *self)
{
    close_flow(&self->preview);
    close_flow(&self->aside);
}

/* The preview that a request means. */
typedef struct subject {
    cornu_context *context;
    cornu_cache *cache;
    shown_flow *shown;
    bool is_aside;
} subject;

static subject subject_of(editor *self, const json_t *request)
{
    const bool is_aside = json_is_true(json_object_get(request, "aside"));
    return (subject){self->context, self->cache, is_aside ? &self->aside : &self->preview,
                     is_aside};
}

static bool is_as_previewed(const subject *self, const json_t *request, const char *key)
{
    return json_equal(json_object_get(self->shown->request, key), json_object_get(request, key));
}

static json_t *output_json(const subject *self, const char *name)
{
    cornu_array *image = NULL;
    cornu_table *table = NULL;
    json_t *output = NULL;
    const char *value = NULL;
    if (cornu_flow_image(self->shown->flow, name, &image) == CORNU_OK && image)
        output = image_json(self->context, image, !self->is_aside);
    else if (cornu_flow_table(self->shown->flow, name, &table) == CORNU_OK && table)
        output = table_json(table, ROWS_ON_A_NODE);
    else if ((value = cornu_flow_value(self->shown->flow, name)))
        output = json_pack("{ssso}", "type", "scalar", "text", text_json(value));
    cornu_array_release(image);
    cornu_table_release(table);
    return output;
}

static json_t *value_json(const subject *self, const char *name)
{
    const char *value = cornu_flow_value(self->shown->flow, name);
    return value ? text_json(value) : NULL;
}

/* What `describe` gives for each of a node's fields, under the field's name. */
static json_t *by_field(const subject *self, const char *node, cornu_role role,
                        json_t *(*describe)(const subject *, const char *))
{
    const cornu_descriptor *descriptor = cornu_flow_descriptor(self->shown->flow, node);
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

static void add_details(const subject *self, json_t *node, const json_t *known)
{
    const char *name = text_in(node, "node");
    const cornu_descriptor *descriptor = cornu_flow_descriptor(self->shown->flow, name);
    if (descriptor && !is_listed_type(descriptor))
        json_object_set_new(node, "descriptor", descriptor_json(descriptor));
    json_object_set_new(node, "values", by_field(self, name, CORNU_PARAMETER, value_json));
    if (!json_equal(json_object_get(known, name), json_object_get(node, "runs")))
        json_object_set_new(node, "outputs", by_field(self, name, CORNU_OUTPUT, output_json));
}

static reply describe_preview(const subject *self, const json_t *request, bool is_fresh)
{
    cornu_table *table = NULL;
    if (cornu_flow_nodes(self->shown->flow, &table) != CORNU_OK)
        return failure_reply(self->context);
    json_t *nodes = json_array();
    for (size_t row = 0; row < cornu_table_rows(table); row++) {
        json_t *node = record_json(table, row);
        if (is_directly_in(text_in(request, "scope"), text_in(node, "node")))
            add_details(self, node, is_fresh ? NULL : json_object_get(request, "known"));
        json_array_append_new(nodes, node);
    }
    cornu_table_release(table);
    const cornu_flow *flow = self->shown->flow;
    return reply_json(json_pack("{sbsososbsfso}", "fresh", is_fresh, "done",
                                number_json(cornu_flow_get(flow, "done")), "total",
                                number_json(cornu_flow_get(flow, "total")), "ended",
                                cornu_flow_get(flow, "ended") == 1, "kept_bytes",
                                cornu_cache_get(self->cache, "bytes"), "nodes", nodes));
}

static cornu_status load(const subject *self, const json_t *request)
{
    static const char *const lists[] = {"watch", "spare"};
    bool is_loaded = is_as_previewed(self, request, "text");
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        is_loaded &=
            strcmp(text_in(self->shown->request, lists[i]), text_in(request, lists[i])) == 0;
    if (is_loaded)
        return CORNU_OK;
    const bool is_live = json_is_true(json_object_get(request, "live"));
    cornu_status status = cornu_flow_set(self->shown->flow, "live", is_live ? "true" : "false");
    for (size_t i = 0; status == CORNU_OK && i < sizeof lists / sizeof *lists; i++)
        status = cornu_flow_set(self->shown->flow, lists[i],
                                *text_in(request, lists[i]) ? text_in(request, lists[i]) : NULL);
    if (status == CORNU_OK)
        status =
            cornu_flow_set(self->shown->flow, "only_watched", self->is_aside ? "true" : "false");
    if (status == CORNU_OK)
        status = cornu_flow_load(self->shown->flow, text_in(request, "text"));
    if (status == CORNU_OK) {
        json_decref(self->shown->request);
        self->shown->request = json_deep_copy(request);
        self->shown->stamp = cornu_flow_get(self->shown->flow, "stamp");
    }
    return status;
}

static int watch(const cornu_flow *flow, void *self)
{
    return editor_note_progress(self, cornu_flow_get(flow, "done"), cornu_flow_get(flow, "total"));
}

static bool open_flow(editor *self, shown_flow *shown, const json_t *request, reply *refusal)
{
    close_flow(shown);
    shown->flow = editor_create_preview(self, self->context, text_in(request, "path"), refusal);
    if (!shown->flow)
        return false;
    cornu_flow_on_progress(shown->flow, watch, self);
    cornu_flow_use_cache(shown->flow, self->cache);
    return true;
}

/* The second preview answers to the first one's files, as the page shows their results together. */
static bool have_files_changed(const shown_flow *first, const json_t *request)
{
    return json_is_true(json_object_get(request, "check")) &&
           json_equal(json_object_get(first->request, "page"), json_object_get(request, "page")) &&
           cornu_flow_get(first->flow, "stamp") != first->stamp;
}

reply preview_update(editor *self, const json_t *request)
{
    if (have_files_changed(&self->preview, request))
        return reply_json(json_pack("{sb}", "changed", true));
    const subject meant = subject_of(self, request);
    const bool is_fresh = !is_as_previewed(&meant, request, "page") ||
                          !is_as_previewed(&meant, request, "path") ||
                          !is_as_previewed(&meant, request, "live");
    reply refusal;
    if (is_fresh && !open_flow(self, meant.shown, request, &refusal))
        return refusal;
    cornu_status status = load(&meant, request);
    if (status == CORNU_OK)
        status = cornu_flow_seek(meant.shown->flow, count_in(request, "step"));
    if (status == CORNU_OK)
        return describe_preview(&meant, request, is_fresh);
    if (status == CORNU_ERROR_STOPPED)
        return reply_json(json_pack("{sbsb}", "fresh", is_fresh, "stopped", true));
    return failure_reply(self->context);
}

static reply no_result(const subject *meant, const json_t *request)
{
    if (!is_as_previewed(meant, request, "page"))
        return reply_error(HTTP_CONFLICT, "another tab has used the preview since");
    return reply_error(HTTP_NOT_FOUND, "%s has no such result", text_in(request, "output"));
}

reply preview_plane(editor *self, const json_t *request)
{
    const subject meant = subject_of(self, request);
    cornu_array *image = NULL;
    if (!is_as_previewed(&meant, request, "page") ||
        cornu_flow_image(meant.shown->flow, text_in(request, "output"), &image) || !image)
        return no_result(&meant, request);
    const reply answer = plane_reply(self->context, image, count_in(request, "plane"),
                                     json_object_get(request, "window"));
    cornu_array_release(image);
    return answer;
}

reply preview_columns(editor *self, const json_t *request)
{
    const subject meant = subject_of(self, request);
    cornu_table *table = NULL;
    if (!is_as_previewed(&meant, request, "page") ||
        cornu_flow_table(meant.shown->flow, text_in(request, "output"), &table) || !table)
        return no_result(&meant, request);
    const reply answer = columns_reply(table);
    cornu_table_release(table);
    return answer;
}
