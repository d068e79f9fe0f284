/* What a job's caller ties to a node, in place of a file that the flow names. */
#ifndef CN_PIPELINE_BINDING_H
#define CN_PIPELINE_BINDING_H

#include "core/table.h"
#include "pipeline/monitor.h"

/* Stands where a file would be named. */
#define CN_FROM_MEMORY "(memory)"

/* For an input it holds one of the four; for an output, none. */
typedef struct cn_binding {
    struct cn_binding *next;
    char *node;
    const char *port;      /* of an output: its name for the caller */
    cn_paths paths, lists; /* the files, and the lists that named them */
    cornu_array *array;
    cornu_table *table;
    cn_supplier supplier;
    size_t supplied_frames;
} cn_binding;

/* NULL if the node has none. */
cn_binding *cn_binding_find(cn_binding *list, const char *node);

/* An empty one, in place of any that the node had. */
cornu_status cn_binding_add(cn_binding **list, const char *node, cn_binding **binding,
                            cn_error *error);

/* The same, with the memory or the handler of `given`, which may be NULL. */
cornu_status cn_binding_copy(cn_binding **list, const char *node, const cn_binding *given,
                             cn_binding **binding, cn_error *error);
void cn_bindings_release(cn_binding *list);

#endif
