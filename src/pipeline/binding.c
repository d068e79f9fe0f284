#include "pipeline/binding.h"

#include <stdlib.h>
#include <string.h>

cn_binding *cn_binding_find(cn_binding *list, const char *node)
{
    while (list && strcmp(list->node, node) != 0)
        list = list->next;
    return list;
}

static void empty(cn_binding *binding)
{
    cn_paths_clear(&binding->paths);
    cn_paths_clear(&binding->lists);
    cornu_array_release(binding->array);
    cornu_table_release(binding->table);
    *binding = (cn_binding){binding->next, binding->node};
}

cornu_status cn_binding_add(cn_binding **list, const char *node, cn_binding **binding,
                            cn_error *error)
{
    *binding = cn_binding_find(*list, node);
    if (*binding) {
        empty(*binding);
        return CORNU_OK;
    }
    cn_binding *made = calloc(1, sizeof *made);
    if (!made || !(made->node = strdup(node))) {
        free(made);
        return cn_out_of_memory(error);
    }
    made->next = *list;
    *list = *binding = made;
    return CORNU_OK;
}

cornu_status cn_binding_copy(cn_binding **list, const char *node, const cn_binding *given,
                             cn_binding **binding, cn_error *error)
{
    CN_TRY(cn_binding_add(list, node, binding, error));
    cn_binding *made = *binding;
    made->port = made->node;
    if (given) {
        made->array = given->array ? cn_array_retain(given->array) : NULL;
        made->table = given->table ? cn_table_retain(given->table) : NULL;
        made->supplier = given->supplier;
        made->supplied_frames = given->supplied_frames;
    }
    return CORNU_OK;
}

void cn_bindings_release(cn_binding *list)
{
    while (list) {
        cn_binding *next = list->next;
        empty(list);
        free(list->node);
        free(list);
        list = next;
    }
}
