/* A flow is a graph of operations, kept as JSON. docs/flows.md describes the format and the nodes.
 *
 * Create a flow, set its options, load it, and step until it has ended. A node goes by its name,
 * one inside a subflow by OUTER/INNER, and a port or parameter by NODE.NAME; NODE alone stands for
 * its first output. */
#ifndef CORNU_FLOW_H
#define CORNU_FLOW_H

#include <cornu/operation.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cornu_flow cornu_flow;

/* The types of node: those that only flows have, then every operation. NULL past the last.
 * Their fields have more values for cornu_field_get:
 *   type   of a port also scalar, or any: whichever is wired to the node
 *   path   true: the parameter names a file, relative to the flow's folder */
CORNU_API const cornu_descriptor *cornu_flow_type_at(size_t index);

CORNU_API cornu_status cornu_flow_create(cornu_context *context, cornu_flow **flow);

/* Files that the flow has not finished are dropped. */
CORNU_API void cornu_flow_release(cornu_flow *flow);

/* Takes effect at the next load. NULL restores the default.
 *   folder   what paths in a loaded text are relative to. Default: the current folder
 *   root     a folder outside which no file is read or written, through links or .. either
 *   preview  true: sinks do nothing, each node is timed, and a node's error is no failure of the
 *            call: it stops that node and those after it. Default: false
 *   live     whether pipes, webcams, windows and replays of traces may be opened. Default: true,
 *            but not in a preview
 *   steps    the most steps to take, in place of the flow's own number
 *   watch    of a preview: outputs to make though they have no wire, as NODE.OUTPUT with spaces
 *            between them
 *   spare    the same, but only for a cache, and only when their nodes compute anyway
 *   only_watched  true: only the nodes that lead to a watched output run
 *   NODE.PARAMETER  replaces the flow's value or wire. A path is relative to the current folder */
CORNU_API cornu_status cornu_flow_set(cornu_flow *flow, const char *name, const char *value);

/* Reads and checks a flow; nothing runs, and nothing is written. Text that is no flow at all is
 * refused, and leaves what was loaded. A preview that loads again keeps its step, and the results
 * of all nodes that the change cannot reach: cornu_flow_seek then runs only the others. A
 * subflow is kept or run as a whole. */
CORNU_API cornu_status cornu_flow_load(cornu_flow *flow, const char *text);
CORNU_API cornu_status cornu_flow_load_file(cornu_flow *flow, const char *path);

/* What was loaded, without the overrides, in the one layout that keeps diffs small. NULL before a
 * load. Valid until the next one. */
CORNU_API const char *cornu_flow_text(const cornu_flow *flow);

/* Called on the calling thread before each node, round and piece, and while a source waits. Any
 * result but 0 ends the call with CORNU_ERROR_STOPPED; the next step or seek takes up the work. */
typedef int (*cornu_flow_handler)(const cornu_flow *flow, void *user_data);
CORNU_API void cornu_flow_on_progress(cornu_flow *flow, cornu_flow_handler handler,
                                      void *user_data);

/* Gives a node of type `input` its frames for the next step. Their memory is read until that step
 * returns. A flow with such nodes ends only by `steps` or cornu_flow_finish. */
CORNU_API cornu_status cornu_flow_push(cornu_flow *flow, const char *node, cornu_array *frames);

/* Takes a frame from each source through the graph. After the last, it finishes the flow; further
 * calls do nothing. */
CORNU_API cornu_status cornu_flow_step(cornu_flow *flow);

/* Ends the flow now: results that were held back come through, and the files appear together. */
CORNU_API cornu_status cornu_flow_finish(cornu_flow *flow);

/* Brings every node to where it is after `steps` steps, or at the end if that comes first, with
 * the least work. 0 rewinds: sources open anew, and unfinished files are dropped. */
CORNU_API cornu_status cornu_flow_seek(cornu_flow *flow, size_t steps);

/* NaN when unknown, and for an unknown name.
 *   done     steps taken         total    steps in all
 *   ended    1 once finished     rate     steps per second
 *   skipped  damaged frames      dropped  frames that live sources left out
 *   live     1 if a source is a pipe or a webcam
 *   stamp    a number that changes when the input files do */
CORNU_API double cornu_flow_get(const cornu_flow *flow, const char *name);

/* A row for each node, those in subflows too. The caller releases the table. Columns:
 *   node, type
 *   error    empty unless the fault is this node's own
 *   warning  its latest
 *   runs     how often it has run; it differs whenever the results may
 *   time_ms  of its latest run. Outside previews, a GPU's work may count to a later node
 *   computed how many of its runs were not served by a cache */
CORNU_API cornu_status cornu_flow_nodes(cornu_flow *flow, cornu_table **nodes);

/* A row for each existing file that the flow would replace, so that a program can ask first. Use
 * it after a load that is no preview, even one that failed. The caller releases the table. Columns:
 *   path  as a node names it, with the flow's folder
 *   file  the same, or one file of that numbered series */
CORNU_API cornu_status cornu_flow_replaced(cornu_flow *flow, cornu_table **files);

/* The node's descriptor, which for a subflow has that subflow's ports; NULL if there is none. Valid
 * until the next load. */
CORNU_API const cornu_descriptor *cornu_flow_descriptor(const cornu_flow *flow, const char *node);

/* An output's latest result; NULL if it has none, or one of another kind. The planes of one frame
 * are one array. An optional output is made only if it is wired or watched. The caller releases
 * the result. */
CORNU_API cornu_status cornu_flow_image(cornu_flow *flow, const char *output, cornu_array **image);
CORNU_API cornu_status cornu_flow_table(cornu_flow *flow, const char *output, cornu_table **table);

/* A scalar output, or a parameter's value in use, as text; else NULL. Valid until the next call on
 * the flow. */
CORNU_API const char *cornu_flow_value(cornu_flow *flow, const char *name);

#ifdef __cplusplus
}
#endif
#endif
