/* Takes the records of a divided flow in order, keeps them in a checkpoint, and runs the serial
 * zone on them. One thread at a time may use it. */
#ifndef CN_PIPELINE_MERGER_H
#define CN_PIPELINE_MERGER_H

#include "pipeline/checkpoint.h"
#include "pipeline/division.h"

/* Starts as {flow, division}. Failures leave their message in the flow's context. */
typedef struct cn_merger {
    cornu_flow *flow;
    const cn_division *division;
    cn_checkpoint *checkpoint; /* may be NULL */
    bool only_keeps;           /* the serial zone is left to whoever joins the parts */
    size_t steps;              /* that are through */
    bool has_begun_step, has_constants, has_flushed;
    cn_paths quantities; /* the labels of images from checkpoints */
} cn_merger;

cornu_status cn_merger_take(cn_merger *merger, const cn_record *record);

/* Takes the steps of a checkpoint from `steps` up to `end`, and its flush if that follows. */
cornu_status cn_merger_replay(cn_merger *merger, cn_checkpoint *source, size_t end);

/* Gives the constant nodes their values, once: from the part 0 to 0, or else by running them. */
cornu_status cn_merger_find_constants(cn_merger *merger, cn_checkpoint *shared);

/* Writes them, and the parameters that were learnt, to the checkpoint. */
cornu_status cn_merger_keep_constants(cn_merger *merger);

/* Gives a node's output a value that was made elsewhere, on the node's own device. */
cornu_status cn_node_adopt(cn_node *node, int port, const cn_datum *value, size_t step);

#endif
