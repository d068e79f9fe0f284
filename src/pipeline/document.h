/* A flow as text: the JSON that is accepted, and the layout that it is written in. */
#ifndef CN_PIPELINE_DOCUMENT_H
#define CN_PIPELINE_DOCUMENT_H

#include "core/error.h"
#include "core/text.h"

#include <jansson.h>

enum { CN_FLOW_VERSION = 1, CN_MOST_FLOW_DEPTH = 16, CN_LONGEST_NODE_NAME = 64 };

/* A key that an object may have. Lists are in the order of the layout, and end with a NULL name. */
typedef struct cn_document_key {
    const char *name;
    enum {
        CN_KEY_VERSION,
        CN_KEY_TEXT,
        CN_KEY_COUNT,
        CN_KEY_PLACE,
        CN_KEY_WIRES,
        CN_KEY_VALUES,
        CN_KEY_NODES,
        CN_KEY_FLOW,
        CN_KEY_FREE
    } form;
} cn_document_key;

extern const cn_document_key cn_flow_keys[], cn_node_keys[];

/* Checks the form of everything, but not what the nodes mean. */
cornu_status cn_document_parse(const char *text, json_t **document, cn_error *error);
cornu_status cn_document_read(const char *path, json_t **document, cn_error *error);

/* NULL when memory ran out. Release with free. */
char *cn_document_layout(json_t *document);

/* A file's name need not be UTF-8, and then loses what is beyond ASCII. NULL gives null. */
json_t *cn_json_text(const char *text);

/* A parameter's value as it would be typed. The text may lie in `room`. */
const char *cn_document_value(const json_t *value, cn_label *room);

#endif
