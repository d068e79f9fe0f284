/* The state of an input node, which the subflow around it fills. */
#ifndef CN_PIPELINE_NODES_PORTS_H
#define CN_PIPELINE_NODES_PORTS_H

#include "pipeline/node.h"

typedef struct cn_entrance {
    cn_outline outline;
    cn_datum pending; /* for the next step */
} cn_entrance;

#endif
