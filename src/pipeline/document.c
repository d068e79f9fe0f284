#include "pipeline/document.h"

#include "io/parameter_file.h"
#include "pipeline/datum.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FREE_DEPTH = 32 };

const cn_document_key cn_flow_keys[] = {{"cornu_flow", CN_KEY_VERSION},
                                        {"title", CN_KEY_TEXT},
                                        {"note", CN_KEY_TEXT},
                                        {"steps", CN_KEY_COUNT},
                                        {"nodes", CN_KEY_NODES},
                                        {"editor", CN_KEY_FREE},
                                        {0}};
const cn_document_key cn_node_keys[] = {{"type", CN_KEY_TEXT},
                                        {"label", CN_KEY_TEXT},
                                        {"at", CN_KEY_PLACE},
                                        {"inputs", CN_KEY_WIRES},
                                        {"parameters", CN_KEY_VALUES},
                                        {"flow", CN_KEY_FLOW},
                                        {0}};

/* `node` is the full name of the node at hand, or empty. */
typedef struct scope {
    const char *node;
    int depth;
    cn_error *error;
} scope;

static cornu_status check_object(json_t *object, const cn_document_key *keys, scope within);

static cornu_status blame(scope within)
{
    if (*within.node)
        cn_error_set(within.error, "node '%s': %s", within.node, within.error->message);
    return CORNU_ERROR_DATA;
}
#define refuse(within, ...) (cn_error_set((within).error, __VA_ARGS__), blame(within))

static bool is_name(const char *name)
{
    static const char allowed[] = "0123456789_-"
                                  "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const size_t length = strspn(name, allowed);
    return length > 0 && length <= CN_LONGEST_NODE_NAME && !name[length] &&
           strchr(strchr(allowed, 'a'), name[0]);
}

static cornu_status check_nodes(json_t *nodes, scope within)
{
    const char *name = NULL;
    json_t *node = NULL;
    json_object_foreach(nodes, name, node)
    {
        if (!is_name(name))
            return refuse(within,
                          "'%.80s' cannot name a node: use up to %d letters, digits, _ and -, "
                          "starting with a letter",
                          name, CN_LONGEST_NODE_NAME);
        char path[(CN_MOST_FLOW_DEPTH + 1) * (CN_LONGEST_NODE_NAME + 1)];
        cn_format(path, sizeof path, "%s%s%s", within.node, *within.node ? "/" : "", name);
        const scope inner = {path, within.depth, within.error};
        if (!json_object_get(node, "type"))
            return refuse(inner, "it must be an object with a \"type\"");
        CN_TRY(check_object(node, cn_node_keys, inner));
    }
    return CORNU_OK;
}

static cornu_status check_members(json_t *object, const cn_document_key *key, scope within)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(object, name, value)
    {
        if (key->form == CN_KEY_WIRES && !json_is_string(value))
            return refuse(within, "%s: a wire is text, \"NODE\" or \"NODE.OUTPUT\"", name);
        if (!json_is_string(value) && !json_is_number(value) && !json_is_boolean(value))
            return refuse(within, "%s: a value is text, a number, true or false", name);
    }
    return CORNU_OK;
}

static bool nests_within(json_t *value, int levels)
{
    bool fits = levels > 0;
    for (size_t i = 0; fits && i < json_array_size(value); i++)
        fits = nests_within(json_array_get(value, i), levels - 1);
    for (void *at = json_object_iter(value); fits && at; at = json_object_iter_next(value, at))
        fits = nests_within(json_object_iter_value(at), levels - 1);
    return fits;
}

static cornu_status check_flow(json_t *flow, scope within)
{
    if (within.depth > CN_MOST_FLOW_DEPTH)
        return cn_fail(within.error, CORNU_ERROR_DATA,
                       "node '%.*s': its subflows are nested too deeply; the most is %d",
                       (int)strcspn(within.node, "/"), within.node, CN_MOST_FLOW_DEPTH);
    CN_TRY(check_object(flow, cn_flow_keys, within));
    if (within.depth > 0 && json_object_get(flow, "steps"))
        return refuse(within, "only the outermost flow has \"steps\"");
    return json_object_get(flow, "nodes") ? CORNU_OK : refuse(within, "the flow has no \"nodes\"");
}

static bool is_count(const json_t *value)
{
    const double number = json_number_value(value);
    return number >= 1 && number <= 1e15 && number == floor(number);
}

static bool is_place(const json_t *value)
{
    return json_array_size(value) == 2 && json_is_number(json_array_get(value, 0)) &&
           json_is_number(json_array_get(value, 1));
}

static cornu_status check_value(json_t *value, const cn_document_key *key, scope within)
{
    const char *name = key->name;
    switch (key->form) {
    case CN_KEY_VERSION:
    case CN_KEY_COUNT:
        return is_count(value) ? CORNU_OK
                               : refuse(within, "\"%s\" must be a whole number from 1", name);
    case CN_KEY_TEXT:
        return json_is_string(value) ? CORNU_OK : refuse(within, "\"%s\" must be text", name);
    case CN_KEY_PLACE:
        return is_place(value) ? CORNU_OK : refuse(within, "\"%s\" must be [x, y]", name);
    default:
        break;
    }
    if (!json_is_object(value))
        return refuse(within, "\"%s\" must be an object, in { }", name);
    if (key->form == CN_KEY_NODES)
        return check_nodes(value, within);
    if (key->form == CN_KEY_FLOW)
        return check_flow(value, (scope){within.node, within.depth + 1, within.error});
    if (key->form != CN_KEY_FREE)
        return check_members(value, key, within);
    return nests_within(value, MOST_FREE_DEPTH)
               ? CORNU_OK
               : refuse(within, "\"%s\" is nested too deeply", name);
}

static cornu_status check_object(json_t *object, const cn_document_key *keys, scope within)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(object, name, value)
    {
        const cn_document_key *key = keys;
        char known[128] = "";
        for (; key->name && strcmp(key->name, name) != 0; key++)
            cn_format(known + strlen(known), sizeof known - strlen(known), "%s%s",
                      key == keys ? "" : ", ", key->name);
        if (!key->name)
            return refuse(within, "\"%.80s\" is not one of the keys %s", name, known);
        CN_TRY(check_value(value, key, within));
    }
    return CORNU_OK;
}

static cornu_status check_document(json_t *document, cn_error *error)
{
    const json_t *version = json_object_get(document, "cornu_flow");
    if (!version)
        return cn_fail(error, CORNU_ERROR_DATA,
                       "this is not a flow: it lacks \"cornu_flow\": %d, the format's version",
                       CN_FLOW_VERSION);
    if (json_number_value(version) > CN_FLOW_VERSION)
        return cn_fail(error, CORNU_ERROR_DATA,
                       "the flow has version %g of the format, and this release reads up to %d; "
                       "update Cornu",
                       json_number_value(version), CN_FLOW_VERSION);
    return check_flow(document, (scope){"", 0, error});
}

static cornu_status explain(const char *text, const json_error_t *fault, cn_error *error)
{
    if (!text[strspn(text, " \t\r\n")])
        return cn_fail(error, CORNU_ERROR_DATA, "it is empty");
    if (json_error_code(fault) == json_error_stack_overflow)
        return cn_fail(error, CORNU_ERROR_DATA, "line %d: it is nested too deeply", fault->line);
    const char *hint = "";
    if (strstr(fault->text, "near '/'") || strstr(fault->text, "near '#'"))
        hint = "; JSON has no comments, so use \"note\" or \"label\"";
    else if (strstr(fault->text, "expected near '}'"))
        hint = "; is there a comma too many?";
    return cn_fail(error, CORNU_ERROR_DATA, "line %d: this is not valid JSON: %s%s", fault->line,
                   fault->text, hint);
}

cornu_status cn_document_parse(const char *text, json_t **document, cn_error *error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    json_error_t fault;
    *document = json_loads(text, JSON_REJECT_DUPLICATES, &fault);
    if (!*document)
        return explain(text, &fault, error);
    const cornu_status status = check_document(*document, error);
    if (status != CORNU_OK) {
        json_decref(*document);
        *document = NULL;
    }
    return status;
}

cornu_status cn_document_read(const char *path, json_t **document, cn_error *error)
{
    char *text = NULL;
    *document = NULL;
    CN_TRY(cn_parameter_file_read(path, &text, error));
    const cornu_status status = cn_document_parse(text, document, error);
    free(text);
    return status == CORNU_OK ? status : cn_fail(error, status, "%s: %s", path, error->message);
}

const char *cn_document_value(const json_t *value, cn_label *room)
{
    if (json_is_string(value))
        return json_string_value(value);
    if (json_is_boolean(value))
        return json_is_true(value) ? "true" : "false";
    if (json_is_integer(value))
        cn_format(room->text, sizeof room->text, "%lld", (long long)json_integer_value(value));
    else
        *room = cn_number_label(json_real_value(value));
    return room->text;
}

json_t *cn_json_text(const char *text)
{
    if (!text)
        return json_null();
    json_t *value = json_string(text);
    char *plain = value ? NULL : strdup(text);
    for (char *letter = plain; letter && *letter; letter++)
        if ((unsigned char)*letter > 127)
            *letter = '?';
    if (plain)
        value = json_string(plain);
    free(plain);
    return value;
}
