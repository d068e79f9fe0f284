/* Parameters that are `learnt_by` another operation, from a few frames of the whole recording.
 * Which frames those are depends on no selection, worker, part or resume. */
#ifndef CN_PIPELINE_LEARN_H
#define CN_PIPELINE_LEARN_H

#include "pipeline/node.h"

/* Sets each such parameter that applies and has no value, once, if the node's frames come unchanged
 * from a recording of more than one. Its constant inputs must have their values. Where the frames
 * teach nothing, it warns and leaves the parameter unset. */
cornu_status cn_node_learn(cn_node *node);

/* The same for all operations of the outermost graph that are still to run. */
cornu_status cn_flow_learn(cornu_flow *flow);

#endif
