#include "catalog.h"

#include "rows.h"

#include <stdint.h>

static json_t *fields_json(const cornu_descriptor *descriptor, cornu_role role)
{
    static const char *const keys[] = {"name",    "help",    "type", "use",  "default", "minimum",
                                       "maximum", "choices", "path", "file", "applies"};
    json_t *fields = json_array();
    const cornu_field *field = NULL;
    for (size_t i = 0; (field = cornu_descriptor_field(descriptor, role, i)); i++) {
        json_t *described = json_object();
        for (size_t k = 0; k < sizeof keys / sizeof *keys; k++)
            if (cornu_field_get(field, keys[k]))
                json_object_set_new(described, keys[k], text_json(cornu_field_get(field, keys[k])));
        json_array_append_new(fields, described);
    }
    return fields;
}

json_t *descriptor_json(const cornu_descriptor *descriptor)
{
    return json_pack(
        "{ss ss? ss? so so so ss ss?}", "name", cornu_descriptor_get(descriptor, "name"), "summary",
        cornu_descriptor_get(descriptor, "summary"), "help",
        cornu_descriptor_get(descriptor, "help"), "inputs", fields_json(descriptor, CORNU_INPUT),
        "outputs", fields_json(descriptor, CORNU_OUTPUT), "parameters",
        fields_json(descriptor, CORNU_PARAMETER), "reach",
        cornu_descriptor_get(descriptor, "reach"), "origin",
        cornu_descriptor_get(descriptor, "origin"));
}

json_t *types_json(void)
{
    json_t *types = json_array();
    for (size_t i = 0; cornu_flow_type_at(i); i++)
        json_array_append_new(types, descriptor_json(cornu_flow_type_at(i)));
    return types;
}

json_t *templates_json(cornu_context *context)
{
    cornu_operation *list = NULL;
    cornu_table *table = NULL;
    const bool has_failed = cornu_operation_create(context, "cnn.list", &list) ||
                            cornu_operation_set(list, "details", "true") ||
                            cornu_operation_flush(list) ||
                            cornu_operation_pull_table(list, NULL, &table) || !table;
    json_t *templates = has_failed ? NULL : table_json(table, SIZE_MAX);
    cornu_table_release(table);
    cornu_operation_release(list);
    return templates;
}
