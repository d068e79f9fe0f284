#include "pipeline/references.h"

#include "os/file.h"

#include <stdlib.h>
#include <string.h>

/* A command has left them out already, as it binds lists of files to its nodes. */
static bool reads_by_path(const cn_node *node)
{
    return (node->kind == &cn_read_node || node->kind == &cn_read_median_node) && !node->binding &&
           node->fault == CORNU_OK && cn_node_value(node, "path")->text;
}

/* It follows the wires into subflows and out of them. `hops` ends a ring of ports. */
static bool is_reference(const cn_node *node, int port, int hops)
{
    for (cn_link link = {0}; hops > 0 && cn_node_next_link(node, port, &link);) {
        const cn_node *taker = link.node, *owner = taker->graph->owner;
        const char *name = cn_node_field(taker, link.input)->name;
        if (taker->inside) {
            const int door = cn_graph_index(taker->inside, name, strlen(name));
            if (door >= 0 && is_reference(taker->inside->nodes[door], 0, hops - 1))
                return true;
        } else if (taker->kind == &cn_output_node && owner) {
            const int door = cn_field_find(owner->descriptor->outputs, taker->name);
            if (door >= 0 && is_reference(owner, door, hops - 1))
                return true;
        } else if (strcmp(name, "background") == 0 || strcmp(name, "dark") == 0) {
            return true;
        }
    }
    return false;
}

static bool note(cn_node *node, const cn_node *reference)
{
    const char *path = cn_node_value(reference, "path")->text;
    if (!reads_by_path(node) || strcmp(path, cn_node_value(node, "path")->text) == 0)
        return true;
    if (!json_object_get(node->definition, "references"))
        json_object_set_new(node->definition, "references", json_object());
    return json_object_set_new_nocheck(json_object_get(node->definition, "references"), path,
                                       json_integer((json_int_t)reference->folder_length)) == 0;
}

cornu_status cn_graph_note_references(cn_graph *graph, cn_error *error)
{
    for (const cn_node *reference = NULL; (reference = cn_graph_next(graph, reference));) {
        if (!reads_by_path(reference) || !is_reference(reference, 0, 2 * CN_MOST_FLOW_DEPTH))
            continue;
        for (cn_node *node = NULL; (node = cn_graph_next(graph, node));)
            if (!note(node, reference))
                return cn_out_of_memory(error);
    }
    return CORNU_OK;
}

typedef struct file_key {
    uint64_t volume, number;
} file_key;

static file_key key_of(const char *path)
{
    const cn_file_status status = cn_file_at(path);
    return (file_key){status.volume, status.number};
}

static int compare_keys(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(file_key));
}

static cornu_status drop(cn_paths *files, const cn_paths *references, cn_error *error)
{
    file_key *keys = calloc(references->count, sizeof *keys);
    if (!keys)
        return cn_out_of_memory(error);
    for (size_t i = 0; i < references->count; i++)
        keys[i] = key_of(references->names[i]);
    qsort(keys, references->count, sizeof *keys, compare_keys);
    /* The frames move to the front, in their order. */
    size_t kept = 0;
    for (size_t i = 0; i < files->count; i++) {
        char *name = files->names[i];
        const file_key key = key_of(name);
        if (bsearch(&key, keys, references->count, sizeof *keys, compare_keys))
            continue;
        files->names[i] = files->names[kept];
        files->names[kept++] = name;
    }
    while (kept > 0 && files->count > kept)
        free(files->names[--files->count]);
    free(keys);
    return CORNU_OK;
}

cornu_status cn_node_drop_references(const cn_node *node, cn_paths *files)
{
    if (files->keeps_order || files->count < 2)
        return CORNU_OK;
    const char *path = NULL;
    json_t *folder_length = NULL;
    json_object_foreach(json_object_get(node->definition, "references"), path, folder_length)
    {
        cn_paths references = {0};
        cn_error unused; /* the node that reads them tells what is wrong */
        const bool are_found =
            cn_place_expand(&node->flow->bounds, path, (size_t)json_integer_value(folder_length),
                            false, &references, &unused) == CORNU_OK &&
            references.count > 0;
        const cornu_status status = are_found ? drop(files, &references, node->error) : CORNU_OK;
        cn_paths_clear(&references);
        CN_TRY(status);
    }
    return CORNU_OK;
}
