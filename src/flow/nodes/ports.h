/* The state of an input node, which the subflow around it fills. */
#ifndef CN_FLOW_NODES_PORTS_H
#define CN_FLOW_NODES_PORTS_H

#include "flow/node.h"

typedef struct cn_entrance {
    cn_outline outline;
    cn_datum pending; /* for the next step */
} cn_entrance;

#endif
