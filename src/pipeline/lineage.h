/* A hash of all that a node's results follow from: its type, parameters and files, and those of all
 * nodes before it. Names, labels and the nodes after it are no part of it. */
#ifndef CN_PIPELINE_LINEAGE_H
#define CN_PIPELINE_LINEAGE_H

#include "pipeline/node.h"

/* After the check: fills in each node's `lineage`. */
void cn_flow_trace_lineages(cornu_flow *flow);

/* Differs once a file that the flow reads has changed, or a folder or pattern holds others. */
uint64_t cn_flow_stamp(const cornu_flow *flow);

/* Whether the node's result of this pass may rest on a frame that failed or was rejected. A preview
 * and a run treat those differently, so they cannot share it. */
bool cn_lineage_is_tainted(cn_node *node, const cn_pass *pass);

#endif
