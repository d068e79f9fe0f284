/* How work that takes every frame in turn resumes: from the notes that its operations keep, as
 * operation/step.h describes. In the checkpoint, a note is an image of bytes under its node's name,
 * and ends a step of its own. */
#ifndef CN_PIPELINE_NOTEBOOK_H
#define CN_PIPELINE_NOTEBOOK_H

#include "pipeline/checkpoint.h"
#include "pipeline/node.h"

/* Starts as zeros. */
typedef struct cn_run_notebook {
    cn_notebook calls; /* first */
    cornu_flow *flow;
    cn_checkpoint *checkpoint;
    bool has_recalled, is_read;
} cn_run_notebook;

bool cn_flow_keeps_notes(const cornu_flow *flow);

/* Lends it to the operations. Its checkpoint must be open. */
void cn_run_notebook_lend(cn_run_notebook *notebook, cornu_flow *flow);
void cn_run_notebook_close(cn_run_notebook *notebook);

#endif
