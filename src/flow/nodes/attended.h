/* Lets a flow be stopped while an operation waits for another program. */
#ifndef CN_FLOW_NODES_ATTENDED_H
#define CN_FLOW_NODES_ATTENDED_H

#include "flow/node.h"

/* Flushes the node's operation on a thread of its own, while this one asks the flow's handler.
 * A stop resets the operation. `halted` must last as long as the operation. */
cornu_status cn_attended_flush(cn_node *node, atomic_bool *halted);

#endif
