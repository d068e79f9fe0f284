/* How a flow's steps can be done apart: by workers, in parts on other machines, or before a break.
 *
 * Each node of the outermost graph lies in one of three zones.
 *   constant  It gives the same in every step, and runs once.
 *   parallel  Its result follows from the step's frames, or from a window of them. Each worker has
 *             a replica of these nodes, and runs it for some of the steps.
 *   serial    Sinks, nodes with state, and all after them. They see every step, in order.
 *
 * What crosses from the parallel zone to the serial one is a stream of records (record.h). A worker
 * makes them, a checkpoint keeps them, and a merger (merger.h) takes them from either. */
#ifndef CN_PIPELINE_DIVISION_H
#define CN_PIPELINE_DIVISION_H

#include "pipeline/node.h"
#include "pipeline/record.h"

/* A parallel node's output that is wired to a serial node. */
typedef struct cn_crossing {
    char name[CN_RECORD_NAME_SIZE]; /* NODE.PORT */
    int node, port;
    bool is_kept;       /* false for the images that only a report looks at */
    bool stays_on_host; /* nothing computes on it */
} cn_crossing;

/* Starts as zeros. */
typedef struct cn_division {
    bool is_possible;
    cn_error obstacle; /* otherwise */
    cn_split split;    /* of all windows together; the overlap is whole periods */
    size_t step_bytes; /* of the frames of all sources */
    size_t pixels;     /* of the largest frame */
    bool is_live, is_supplied;
    bool returns_images;  /* the serial zone computes on images, which would go by the host */
    bool needs_constants; /* the serial zone does, apart from reports */
    bool has_report;
    cn_crossing *crossings;
    size_t crossing_count;
} cn_division;

/* Sets the zones of a flow that has loaded. Free the crossings also after a failure. */
cornu_status cn_division_find(cn_division *division, cornu_flow *flow);

/* Whether a result spans frames. Windows close over a damaged frame, which shifts all that follow,
 * so from there on the steps are one worker's. */
bool cn_division_has_windows(const cn_division *division);

/* Lets each output whose pieces go only to sinks stream, so that they need not fit in memory. */
void cn_flow_stream_pieces(const cornu_flow *flow, bool is_divided);

#endif
