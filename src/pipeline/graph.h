/* The stages that a graph goes through. flow.c and job.c are the faces. A load goes through
 * document.c, build.c, wiring.c, reuse.c and check.c; schedule.c then decides which nodes run, and
 * pass.c runs them. A job may divide the steps among workers: see division.h. */
#ifndef CN_PIPELINE_GRAPH_H
#define CN_PIPELINE_GRAPH_H

#include "pipeline/node.h"

/* As cornu_flow_load, of a document that is known to be well formed. `file` may be NULL. */
cornu_status cn_flow_load(cornu_flow *flow, json_t *document, const char *file);

/* A flow's file, if it lies within the flow's root. */
cornu_status cn_flow_read(const cornu_flow *flow, const char *path, json_t **document);

/* Fails for the first faulty node, once cn_flow_check_files has had its say. */
cornu_status cn_flow_recheck_files(cornu_flow *flow);

/* The same nodes on another context, to run the parallel ones for a worker. */
cornu_status cn_flow_replicate(const cornu_flow *flow, cornu_context *context, size_t worker,
                               cornu_flow **replica);

/* Between these, the context's warnings count to the node at work. */
void cn_flow_catch_warnings(cornu_flow *flow);
void cn_flow_release_warnings(cornu_flow *flow);

/* Makes the nodes and their wires. What is wrong with a node is left as its fault. */
cornu_status cn_graph_build(cornu_flow *flow, json_t *document, const char *folder,
                            cn_graph **graph);

/* The value that the caller gave as NODE.PARAMETER, or NULL. */
const char *cn_node_override(const cn_node *node, const char *parameter);

/* Resolves the wires that each node's definition names, and finds the order. */
cornu_status cn_graph_wire(cn_graph *graph, cn_error *error);

/* Has operations make the outputs in these lists, which may be NULL: see cornu_flow_set. */
void cn_graph_watch(cn_graph *graph, const char *watched, const char *spare);

/* Leaves all nodes idle that no watched output needs; without a list, none. */
void cn_graph_keep_to(cn_graph *graph, const char *watched);

/* Trades each node that no change can reach for its old self, with its results. */
void cn_graph_reuse(cn_graph *graph, cn_graph *old);

/* These leave what is wrong as the faults of nodes. */
void cn_graph_check(cn_graph *graph);
void cn_flow_check_files(const cornu_flow *flow);

/* Fails if a file that is not a node's would replace one that the flow reads or writes. */
cornu_status cn_flow_check_target(const cornu_flow *flow, const char *path);

/* The first node that would, by this step, combine a source that has ended with one that goes on;
 * NULL if there is none. The message is left in its error. */
cn_node *cn_graph_find_stretch(const cn_graph *graph, size_t step, bool knows_lengths);

/* Fails unless two wires can stand in for each other. */
cornu_status cn_outlines_agree(const char *name, cn_outline outline, const char *other_name,
                               cn_outline other, cn_error *error);

/* Gives a subflow's node the descriptor that has the ports of its inside. */
cornu_status cn_subflow_describe(cn_node *node);
cornu_status cn_input_node_push(cn_node *node, cornu_array *frames);

/* For results that an operation's node has from elsewhere: before a pass, and for each piece. */
void cn_operation_node_begin(cn_node *node);
cornu_status cn_operation_node_keep(cn_node *node, int port, const cn_datum *piece);

/* Takes those nodes in the scope that have not had this pass through it. */
cornu_status cn_graph_anticipate(cn_graph *graph, size_t step, cn_scope scope);
cornu_status cn_graph_run(cn_graph *graph, const cn_pass *pass, cn_scope scope);

/* Gives a piece of an output that `streams` to the sinks that it is wired to. */
cornu_status cn_node_stream(cn_node *node, int port, const cn_datum *piece);

/* Takes a node's failure as the flow's, outside previews. Gives the status for the call. */
cornu_status cn_node_settle(cn_node *node, cornu_status status);

/* Makes the files appear. */
cornu_status cn_flow_conclude(cornu_flow *flow);

/* CN_ENDLESS while it is unknown. */
size_t cn_flow_total(const cornu_flow *flow);

/* The number of the frame that the first parallel source gives in a step. */
size_t cn_flow_frame_at(const cornu_flow *flow, size_t step);
cn_progress cn_flow_progress(const cornu_flow *flow);

/* A step is through: takes up what flow->note says of it. */
cornu_status cn_flow_count_step(cornu_flow *flow, size_t step);

/* Fails if no step was sound. */
cornu_status cn_flow_begin_flush(cornu_flow *flow);

/* Brings all nodes to `steps`, and through the flush if that is the end or if it `ends` there. */
cornu_status cn_flow_reach(cornu_flow *flow, size_t steps, bool ends);

#endif
