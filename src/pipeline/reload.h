/* Loads the command or the flow that a parameter file records, and finds its files again. */
#ifndef CN_PIPELINE_RELOAD_H
#define CN_PIPELINE_RELOAD_H

#include "pipeline/node.h"

typedef struct cn_reload {
    json_t *record;        /* what the parameter file holds */
    const char *path;      /* where it is now */
    const char *operation; /* that must have made the output beside it */
    const char *recording; /* NULL, or what replaces a command's inputs */
} cn_reload;

/* `subject` is that operation's node. The caller releases the flow's bindings. */
cornu_status cn_flow_reload(cornu_flow *flow, const cn_reload *request, cn_node **subject);

#endif
