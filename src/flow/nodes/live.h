/* Bare frames from a pipe, which cannot go back and may keep the flow waiting. */
#ifndef CN_FLOW_NODES_LIVE_H
#define CN_FLOW_NODES_LIVE_H

#include "flow/node.h"

#include <cornu/io.h>

/* It starts as zeros. */
typedef struct cn_live {
    cornu_reader *reader;
    int descriptor; /* the reader's, to wait on */
    cornu_array *frame, *spare;
    size_t next_frame, frame_for; /* the latter is the step that `frame` is for */
    bool drops, has_ended;
} cn_live;

/* The options are a reader's. With `drops`, each step takes the newest frame that has come. */
cornu_status cn_live_open(cn_live *live, cn_node *node, const char *path,
                          const char *const *options, bool drops);

/* Waits for the step's frame. At the pipe's end, it sets the node's length instead. */
cornu_status cn_live_await(cn_live *live, cn_node *node, size_t step);
cornu_status cn_live_give(cn_live *live, cn_node *node, const cn_pass *pass);
void cn_live_close(cn_live *live);

#endif
