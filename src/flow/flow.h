/* The inside of cornu_flow. flow.c is its face. A load goes through document.c, build.c, wiring.c,
 * reuse.c and check.c; schedule.c then decides which nodes run, and pass.c runs them. */
#ifndef CN_FLOW_FLOW_H
#define CN_FLOW_FLOW_H

#include "flow/node.h"
#include "flow/places.h"

struct cornu_flow {
    cornu_context *context;
    cornu_flow_handler on_progress;
    void *progress_data;
    json_t *options, *overrides; /* texts by name, for the next load */

    /* As loaded. */
    cn_bounds bounds;
    bool is_preview;
    size_t most_steps; /* 0 without a limit */
    char *text, *file;
    cn_graph *graph;

    size_t done;
    bool has_ended;
    cornu_status failure; /* outside previews, it stands until a rewind */
    cn_error failure_error;
    double first_step_s, latest_step_s;

    /* While a call is under way, warnings are caught and go to the node at work. */
    cn_node *node_at_work;
    cornu_warning_handler on_warning;
    void *warning_data;
};

/* Makes the nodes and their wires. What is wrong with a node is left as its fault. */
cornu_status cn_graph_build(cornu_flow *flow, json_t *document, const char *folder,
                            cn_graph **graph);

/* The value that the caller gave as NODE.PARAMETER, or NULL. */
const char *cn_node_override(const cn_node *node, const char *parameter);

/* Resolves the wires that each node's definition names, and finds the order. */
cornu_status cn_graph_wire(cn_graph *graph, cn_error *error);

/* Trades each node that no change can reach for its old self, with its results. */
void cn_graph_reuse(cn_graph *graph, cn_graph *old);

/* These leave what is wrong as the faults of nodes. */
void cn_graph_check(cn_graph *graph);
void cn_graph_check_files(const cn_graph *graph, const char *flow_file);

/* Fails unless two wires can stand in for each other. */
cornu_status cn_outlines_agree(const char *name, cn_outline outline, const char *other_name,
                               cn_outline other, cn_error *error);

/* Whether wire `index` is the one that a delay reads a step late. */
bool cn_wire_is_delayed(const cn_node *node, int index);

/* Gives a subflow's node the descriptor that has the ports of its inside. */
cornu_status cn_subflow_describe(cn_node *node);
cornu_status cn_input_node_push(cn_node *node, cornu_array *frames);

/* Takes the nodes that have not had this pass through it; with `only_needed`, those whose every
 * result is needed. */
cornu_status cn_graph_anticipate(cn_graph *graph, size_t step, bool only_needed);
cornu_status cn_graph_run(cn_graph *graph, const cn_pass *pass, bool only_needed);

/* Makes the files appear. */
cornu_status cn_graph_conclude(const cn_graph *graph);

/* CORNU_ERROR_STOPPED if the caller's handler asks for it. */
cornu_status cn_flow_poll(const cornu_flow *flow);

/* CN_ENDLESS while it is unknown. */
size_t cn_flow_total(const cornu_flow *flow);

/* Brings all nodes to `steps`, and through the flush if that is the end or if it `ends` there. */
cornu_status cn_flow_reach(cornu_flow *flow, size_t steps, bool ends);

#endif
