/* Writes a flow with one fact on a line, and its keys in a fixed order. */
#include "os/file.h"
#include "pipeline/document.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static void put_plain(FILE *file, json_t *value, int depth);
static void put_keyed(FILE *file, json_t *object, const cn_document_key *keys, int depth);

static void put_key(FILE *file, const char *key, bool is_first, int depth)
{
    json_t *text = json_string(key);
    fprintf(file, "%s\n%*s", is_first ? "{" : ",", 2 * (depth + 1), "");
    json_dumpf(text, file, JSON_ENCODE_ANY);
    fputs(": ", file);
    json_decref(text);
}

static void close_object(FILE *file, bool is_empty, int depth)
{
    if (is_empty)
        fputs("{}", file);
    else
        fprintf(file, "\n%*s}", 2 * depth, "");
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Without the memory to sort them, the keys keep their order. */
static void put_sorted(FILE *file, json_t *object, int depth)
{
    const size_t count = json_object_size(object);
    const char **keys = calloc(count + 1, sizeof *keys);
    if (!keys) {
        json_dumpf(object, file, 0);
        return;
    }
    size_t found = 0;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        keys[found++] = json_object_iter_key(at);
    qsort(keys, count, sizeof *keys, compare_keys);
    for (size_t i = 0; i < count; i++) {
        put_key(file, keys[i], i == 0, depth);
        put_plain(file, json_object_get(object, keys[i]), depth + 1);
    }
    close_object(file, count == 0, depth);
    free(keys);
}

static void put_plain(FILE *file, json_t *value, int depth)
{
    cn_label room;
    if (json_is_object(value)) {
        put_sorted(file, value, depth);
    } else if (json_is_array(value)) {
        fputc('[', file);
        for (size_t i = 0; i < json_array_size(value); i++) {
            fputs(i ? ", " : "", file);
            put_plain(file, json_array_get(value, i), depth);
        }
        fputc(']', file);
    } else if (json_is_real(value)) {
        fputs(json_real_value(value) == 0 ? "0" : cn_document_value(value, &room), file);
    } else {
        json_dumpf(value, file, JSON_ENCODE_ANY);
    }
}

static void put_nodes(FILE *file, json_t *nodes, int depth)
{
    for (void *at = json_object_iter(nodes); at; at = json_object_iter_next(nodes, at)) {
        put_key(file, json_object_iter_key(at), at == json_object_iter(nodes), depth);
        put_keyed(file, json_object_iter_value(at), cn_node_keys, depth + 1);
    }
    close_object(file, json_object_size(nodes) == 0, depth);
}

static void put_keyed(FILE *file, json_t *object, const cn_document_key *keys, int depth)
{
    bool is_first = true;
    for (const cn_document_key *key = keys; key->name; key++) {
        json_t *value = json_object_get(object, key->name);
        const bool is_list = key->form == CN_KEY_WIRES || key->form == CN_KEY_VALUES;
        if (!value || (is_list && json_object_size(value) == 0))
            continue;
        put_key(file, key->name, is_first, depth);
        is_first = false;
        if (key->form == CN_KEY_NODES)
            put_nodes(file, value, depth + 1);
        else if (key->form == CN_KEY_FLOW)
            put_keyed(file, value, cn_flow_keys, depth + 1);
        else
            put_plain(file, value, depth + 1);
    }
    close_object(file, is_first, depth);
}

char *cn_document_layout(json_t *document)
{
    cn_memory_stream text;
    if (!cn_memory_stream_open(&text))
        return NULL;
    put_keyed(text.file, document, cn_flow_keys, 0);
    fputc('\n', text.file);
    cn_memory_stream_close(&text);
    return text.bytes;
}
