/* A node, the graph that holds it, and what each kind of node provides. */
#ifndef CN_FLOW_NODE_H
#define CN_FLOW_NODE_H

#include "flow/datum.h"
#include "flow/document.h"
#include "job/paths.h"
#include "operation/operation.h"

#include <cornu/flow.h>

typedef struct cn_node cn_node;

/* The length of a source whose end is not in sight. */
#define CN_ENDLESS SIZE_MAX

/* What is known of a wire before anything runs. */
typedef struct cn_outline {
    cn_field_type type;   /* CN_ANY after a node with a fault */
    size_t width, height; /* 0 when unknown */
    const char *constant; /* a scalar that never changes, or NULL */
} cn_outline;

typedef struct cn_port {
    cn_outline outline;
    cn_datum datum;
} cn_port;

/* Where it comes from, within the same graph. `node` is -1 where there is no wire. */
typedef struct cn_wire {
    int node, port;
} cn_wire;

typedef struct cn_graph {
    cn_node **nodes; /* as in the file */
    int *order;      /* each node after those that feed it */
    int count;
    cn_node *owner; /* the subflow, or NULL */
} cn_graph;

/* One visit to the nodes. The flush after step N has the time N + 1. */
typedef struct cn_pass {
    size_t step, time;
    bool is_flush;
} cn_pass;

/* Any callback may be NULL. */
typedef struct cn_node_kind {
    const cornu_descriptor *descriptor;
    size_t state_size;
    /* Its parameters are read once, so they cannot be wired. */
    bool has_fixed_parameters;
    /* It decides for itself when it has work, and what to do about inputs that have no value. */
    bool runs_always;

    /* Judges the inputs' outlines, and fills in those of the outputs and the node's traits. */
    cornu_status (*check)(cn_node *node);
    /* Before any node takes this step: opens files, waits for a frame, keeps a value. */
    cornu_status (*anticipate)(cn_node *node, size_t step);
    cornu_status (*run)(cn_node *node, const cn_pass *pass);
    /* After the flush, for all nodes: first without `commits`, to do what can still fail. */
    cornu_status (*conclude)(cn_node *node, bool commits);
    /* Back to before the first step. It is also called before `release`. */
    void (*rewind)(cn_node *node);
    void (*release)(cn_node *node);
} cn_node_kind;

struct cn_node {
    cornu_flow *flow;
    cn_graph *graph;
    int index; /* in the graph */
    cn_error *error;
    char *path;       /* OUTER/INNER */
    const char *name; /* the last part of the path */
    char *type;
    const cn_node_kind *kind;
    const cornu_descriptor *descriptor;
    cornu_operation *operation; /* holds the parameters of every kind */
    int input_count, wire_count, output_count;
    cn_wire *wires; /* for the inputs, then for the parameters */
    cn_port *outputs;
    cn_graph *inside; /* of a subflow */
    void *state;      /* the kind's; it starts as zeros */
    cn_buffer_pool pool;

    /* All that decides its results, apart from those of other nodes. */
    json_t *definition;
    size_t folder_length; /* of the start of its parameter `path` that the flow's folder added */
    cn_paths files_read;
    const char *file_written;

    /* Without state, its results follow from the step and its inputs, so steps may be left out. */
    bool has_state;
    bool follows_steps; /* its results change with the step alone */
    bool is_live;
    size_t length; /* the steps that a source lasts: 1 for a still, 0 for other nodes */
    size_t skipped, dropped;

    size_t time; /* of the last pass that it went through */
    bool is_flushed;
    /* The schedule's: the time after which all its results are needed, and whether it may jump. */
    size_t needed_from;
    bool goes_stepwise;

    cornu_status fault;
    bool is_faulty_as_built, is_kept;
    char *fault_text, *warning;
    size_t warnings, runs;
    bool has_lost_results, has_run;
    double seconds;
};

extern const cn_node_kind cn_operation_node, cn_read_node, cn_read_table_node, cn_webcam_node,
    cn_constant_node, cn_fill_node, cn_counter_node, cn_write_node, cn_show_node, cn_delay_node,
    cn_switch_node, cn_reduce_node, cn_calculate_node, cn_subflow_node, cn_repeat_node,
    cn_input_node, cn_output_node;

/* NULL for an unknown type. */
const cn_node_kind *cn_node_kind_find(const char *type, const cornu_descriptor **descriptor);

/* The field that wire number `index` leads to. */
const cornu_field *cn_node_field(const cn_node *node, int index);

/* The output that feeds it; NULL without a wire. */
cn_port *cn_node_source(const cn_node *node, int index);
bool cn_node_is_wired(const cn_node *node, const char *parameter);

/* Whether a value has arrived since the node's last pass. */
bool cn_node_has_news(const cn_node *node, int index);

const cn_value *cn_node_value(const cn_node *node, const char *parameter);

/* Gives a scalar to the parameter behind wire `index`. */
cornu_status cn_node_take_scalar(cn_node *node, int index, const char *text, bool *has_changed);

/* Call it for each output that got a new value. */
void cn_node_publish(cn_node *node, int port, size_t step);

/* The step that results stem from, if they stem from the inputs. */
size_t cn_node_origin(const cn_node *node, const cn_pass *pass);

cornu_status cn_node_device(const cn_node *node, cn_device **device);
void cn_node_warn(const cn_node *node, const char *format, ...) CN_PRINTF(2, 3);

/* Keeps the message in node->error as the node's own, unless it has one. Gives `status`. */
cornu_status cn_node_blame(cn_node *node, cornu_status status);
void cn_node_forgive(cn_node *node);
void cn_node_drop_results(cn_node *node);
void cn_node_rewind(cn_node *node);
void cn_node_release(cn_node *node);

/* Finds `length` bytes of a name, which may lead into subflows. */
cn_node *cn_graph_find(const cn_graph *graph, const char *name, size_t length);
int cn_graph_index(const cn_graph *graph, const char *name, size_t length);

/* Goes through all nodes, each subflow before its inside. NULL gives the first, and ends. */
cn_node *cn_graph_next(const cn_graph *graph, const cn_node *node);

/* That of its longest source. */
size_t cn_graph_length(const cn_graph *graph);
void cn_graph_release(cn_graph *graph);

#endif
