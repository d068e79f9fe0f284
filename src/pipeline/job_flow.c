/* A flow as a job runs it: with the caller's sources and requests bound to its nodes. */
#include "pipeline/command.h"

#include "pipeline/graph.h"

#include <string.h>

static bool has_type(const json_t *node, const char *type)
{
    const char *own = json_string_value(json_object_get(node, "type"));
    return own && strcmp(own, type) == 0;
}

/* The main input is the first node of the type input, else the first that reads such data. */
static cornu_status bind_source(cornu_flow *flow, json_t *nodes, const cn_binding *given)
{
    const char *const types[] = {"input", given->table ? "read_table" : "read"};
    const char *name = NULL;
    json_t *node = NULL;
    for (size_t i = 0; i < CN_COUNT(types); i++) {
        json_object_foreach(nodes, name, node)
        {
            if (has_type(node, types[i]) && (!*given->node || strcmp(given->node, name) == 0))
                return cn_binding_copy(&flow->bindings, name, given, &(cn_binding *){NULL},
                                       cn_context_error(flow->context));
        }
    }
    return cn_fail(cn_context_error(flow->context), CORNU_ERROR_USAGE,
                   "the flow has no node '%s' of the type input or %s", given->node, types[1]);
}

static cornu_status bind_all(cornu_flow *flow, json_t *nodes, const cn_settings *settings)
{
    for (const cn_binding *given = settings->sources; given; given = given->next)
        CN_TRY(bind_source(flow, nodes, given));
    for (const cn_binding *asked = settings->requests; asked; asked = asked->next)
        if (*asked->node && !has_type(json_object_get(nodes, asked->node), "output"))
            return cn_fail(cn_context_error(flow->context), CORNU_ERROR_USAGE,
                           "the flow has no node '%s' of the type output", asked->node);
    const char *name = NULL;
    json_t *node = NULL;
    json_object_foreach(nodes, name, node)
    {
        if (has_type(node, "output") &&
            (cn_binding_find(settings->requests, "") || cn_binding_find(settings->requests, name)))
            CN_TRY(cn_binding_copy(&flow->bindings, name, NULL, &(cn_binding *){NULL},
                                   cn_context_error(flow->context)));
    }
    return CORNU_OK;
}

cornu_status cn_job_flow_load(cornu_flow *flow, const cn_settings *settings)
{
    const char *text = json_string_value(json_object_get(settings->for_flow, "text")), *name = NULL;
    const char *file = settings->inputs.count > 0 ? settings->inputs.names[0] : NULL;
    if (settings->inputs.count + (text != NULL) != 1)
        return cn_fail(cn_context_error(flow->context), CORNU_ERROR_USAGE,
                       "give one flow, as a file or as text");
    json_t *value = NULL, *document = NULL;
    json_object_foreach(settings->for_flow, name, value)
    {
        if (strcmp(name, "text") != 0)
            CN_TRY(cornu_flow_set(flow, name, json_string_value(value)));
    }
    CN_TRY(cornu_flow_set(flow, "steps", cn_settings_option(settings, "steps").text));
    CN_TRY(file ? cn_flow_read(flow, file, &document)
                : cn_document_parse(text, &document, cn_context_error(flow->context)));
    cornu_status status = bind_all(flow, json_object_get(document, "nodes"), settings);
    if (status == CORNU_OK)
        status = cn_flow_load(flow, document, file);
    json_decref(document);
    return status;
}
