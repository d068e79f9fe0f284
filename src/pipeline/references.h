/* A background or a dark frame that lies in the folder of frames is not one of them. */
#ifndef CN_PIPELINE_REFERENCES_H
#define CN_PIPELINE_REFERENCES_H

#include "pipeline/node.h"

/* Tells each `read` node of a wired flow where the others read such images. It goes into the
 * node's definition, so that a preview sees a change of it. */
cornu_status cn_graph_note_references(cn_graph *graph, cn_error *error);

/* Takes those out of the files that the node's folder or pattern gave. A background that is made
 * from all of these files takes none. */
cornu_status cn_node_drop_references(const cn_node *node, cn_paths *files);

#endif
