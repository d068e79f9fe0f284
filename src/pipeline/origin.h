/* Serves an operation with the run that made its table: see operation/origin.h. That run's flow is
 * loaded again as a preview, which writes nothing, and only what feeds its operation is stepped. */
#ifndef CN_PIPELINE_ORIGIN_H
#define CN_PIPELINE_ORIGIN_H

#include "operation/origin.h"
#include "pipeline/node.h"

/* For the node's `check`: fails unless its table's origin can be told, and notes the parameter file
 * and all that its run read as files that the node reads. */
cornu_status cn_origin_check(cn_node *node);

/* Release the origin also after a failure. */
cornu_status cn_origin_open(cn_node *node, cn_origin **origin);

/* Before the flush: where the run is the node's own flow, takes up the frames that it skipped. */
cornu_status cn_origin_complete(cn_origin *origin, const cn_node *node);
void cn_origin_release(cn_origin *origin);

#endif
