/* A node, the graph and the flow that hold it, and what each kind of node provides. */
#ifndef CN_PIPELINE_NODE_H
#define CN_PIPELINE_NODE_H

#include "io/paths.h"
#include "operation/operation.h"
#include "pipeline/binding.h"
#include "pipeline/datum.h"
#include "pipeline/document.h"
#include "pipeline/places.h"

#include <cornu/flow.h>

typedef struct cn_node cn_node;

/* The length of a source whose end is not in sight. */
#define CN_ENDLESS SIZE_MAX

/* Nodes of a command: its operation, its main input, and how the name of a sink starts that the
 * user gave no file for. The others have the names of their ports. */
#define CN_COMMAND_NODE "operation"
#define CN_COMMAND_INPUT "input"
#define CN_UNASKED_FILE "beside"

/* What stands for a flow where a file names an operation. */
#define CN_FLOW_OPERATION "run"

/* What is known of a wire before anything runs. */
typedef struct cn_outline {
    cn_field_type type;   /* CN_ANY after a node with a fault */
    size_t width, height; /* 0 when unknown */
    const char *constant; /* a scalar that never changes, or NULL */
    /* The source that each image stems from, or NULL; and whether an operation lies between. */
    struct cn_feed *feed;
    bool is_derived;
} cn_outline;

typedef struct cn_port {
    cn_outline outline;
    cn_datum datum;
    bool streams;  /* its pieces go to the sinks as they come, and it holds no value */
    bool is_spare; /* it is made only for the cache, and holds no value */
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

/* Which nodes a pass visits. The last three are the zones of division.h. */
typedef enum cn_scope {
    CN_ALL_NODES,
    CN_NEEDED_NODES, /* those whose every result is needed on the way to a step */
    CN_CONSTANT_NODES,
    CN_PARALLEL_NODES,
    CN_SERIAL_NODES
} cn_scope;

/* See lineage.h. The hashes are 0 where results cannot be had again. */
typedef struct cn_lineage {
    uint64_t own, whole;
    bool has_history; /* it has state, or follows a node that has */
    size_t mark;      /* from the last walk that met it */
} cn_lineage;

/* Any callback may be NULL. */
typedef struct cn_node_kind {
    const cornu_descriptor *descriptor;
    size_t state_size;
    /* Its parameters are read once, so they cannot be wired. */
    bool has_fixed_parameters;
    /* It decides for itself when it has work, and what to do about inputs that have no value. */
    bool runs_always;

    /* Its images may be in host memory. */
    bool works_on_host;

    /* Adds the wires that follow from those of other nodes. */
    void (*infer_wires)(cn_node *node);
    /* Judges the inputs' outlines, and fills in those of the outputs and the node's traits. */
    cornu_status (*check)(cn_node *node);
    /* Before any node takes this step: opens files, waits for a frame, keeps a value. */
    cornu_status (*anticipate)(cn_node *node, size_t step);
    cornu_status (*run)(cn_node *node, const cn_pass *pass);
    /* A sink's work on one value, or on a piece of one. */
    cornu_status (*take)(cn_node *node, const cn_datum *datum);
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
    cn_paths files_read, files_written;
    const cn_binding *binding; /* or NULL */

    /* Without state, its results follow from the step and its inputs, so steps may be left out. */
    bool has_state;
    bool follows_steps; /* its results change with the step alone */
    bool is_live;
    size_t length;         /* the steps that a source lasts: 1 for a still, 0 for other nodes */
    size_t span;           /* the length of the source that its results follow, or 0 */
    bool looks_past_steps; /* its first wire leads to a recording, and brings no values */
    bool has_learnt;

    /* With a cache. */
    cn_lineage lineage;
    struct cn_recall *recall;
    size_t faltered_at; /* the last time that it failed, or rejected a frame */

    /* When steps are divided among workers. */
    cn_scope zone;
    bool is_muted; /* while a worker other than the first sees its own first frames */

    size_t time;       /* of the last pass that it went through */
    size_t skipped_at; /* the last time that damage kept it from working */
    bool is_flushed;
    /* The schedule's: the time after which all its results are needed, and whether it may jump. */
    size_t needed_from;
    bool goes_stepwise;
    bool is_idle; /* nothing that is watched needs it, and only that is asked for */

    cornu_status fault;
    bool is_faulty_as_built, is_kept;
    char *fault_text, *warning;
    size_t warnings, runs, computed;
    bool has_lost_results, has_run;
    double seconds;
};

/* What the nodes have learnt of the step at work. It starts as zeros. */
typedef struct cn_step_note {
    size_t frame;     /* the number of the first source's */
    double arrived_s; /* when that was read, by cn_seconds; below 0 if it is from a checkpoint */
    char *damage;     /* why it is skipped, or NULL */
} cn_step_note;

struct cornu_flow {
    cornu_context *context;
    cornu_flow_handler on_progress;
    void *progress_data;
    json_t *options, *overrides; /* texts by name, for the next load */
    struct cornu_cache *cache;   /* or NULL */
    size_t marks;                /* given out by walks of lineages */

    /* What a job sets before the load. It owns them. */
    cn_monitor *monitor;
    cn_binding *bindings;
    json_t *heading;    /* goes into the parameter file */
    const char *config; /* no output may replace it */
    bool is_command;    /* messages name no node */

    /* Of a worker's replica. Pieces that stream go to `on_piece`, with `progress_data`. */
    const cornu_flow *original;
    size_t worker;
    cornu_status (*on_piece)(void *worker, const cn_node *node, int port, const cn_datum *piece);

    /* As loaded. */
    cn_bounds bounds;
    bool is_preview, computes;
    size_t most_steps; /* 0 without a limit */
    json_t *document;
    char *text, *file, *folder;
    cn_graph *graph;

    size_t done;
    size_t goal_time; /* of the pass that the call at work leads to */
    bool has_ended;
    bool has_written;     /* a sink has had a piece, if only an empty one */
    cornu_status failure; /* outside previews, it stands until a rewind */
    cn_error failure_error;
    cn_step_note note;
    cn_progress progress;
    json_t *used;    /* the devices and parameters of the worker that did the last step */
    json_t *skipped; /* each damaged frame, with the cause */

    /* While a call is under way, warnings are caught and go to the node at work. */
    cn_node *node_at_work;
    cornu_warning_handler on_warning;
    void *warning_data;
};

extern const cn_node_kind cn_operation_node, cn_read_node, cn_read_median_node, cn_read_table_node,
    cn_webcam_node, cn_background_node, cn_constant_node, cn_fill_node, cn_counter_node,
    cn_write_node, cn_show_node, cn_report_node, cn_archive_node, cn_delay_node, cn_switch_node,
    cn_reduce_node, cn_calculate_node, cn_subflow_node, cn_repeat_node, cn_input_node,
    cn_output_node, cn_result_node, cn_filter_rows_node, cn_plot_node;

/* CORNU_ERROR_STOPPED if the job has halted, or the caller's handler asks for it. */
cornu_status cn_flow_poll(const cornu_flow *flow);

/* NULL for an unknown type. */
const cn_node_kind *cn_node_kind_find(const char *type, const cornu_descriptor **descriptor);

/* The field that wire number `index` leads to. */
const cornu_field *cn_node_field(const cn_node *node, int index);

/* The output that feeds it; NULL without a wire. */
cn_port *cn_node_source(const cn_node *node, int index);
bool cn_node_is_wired(const cn_node *node, const char *parameter);

/* Whether wire `index` is the one that a delay reads a step late. */
bool cn_wire_is_delayed(const cn_node *node, int index);

/* Whether it exists, and brings the node values of the step at work. */
bool cn_wire_is_direct(const cn_node *node, int index);

/* A wire's far end. It starts as zeros. */
typedef struct cn_link {
    cn_node *node;
    int input;
} cn_link;

/* Steps through all that an output is wired to; false after the last. */
bool cn_node_next_link(const cn_node *node, int port, cn_link *link);

/* Whether a sink there takes pieces as they come. */
bool cn_link_takes_pieces(cn_link link);

/* The output that `is_per_row`, or -1. */
int cn_node_crop_port(const cn_node *node);

/* Wires an input that has no wire to the crops of the node that gives the first input, if any. A
 * preview needs none. */
void cn_node_wire_crops(cn_node *node, int input);

/* Wires an input that has no wire as the other node's is, if that has one. */
void cn_node_borrow_wire(cn_node *node, const char *input, const cn_node *other,
                         const char *other_input);

/* For `check`: fails unless the file may be written. */
cornu_status cn_node_will_write(cn_node *node, const char *path);

/* The step's frame is of no use, so the nodes after this one leave the step out. In a preview, and
 * for a single frame, that is a failure. */
cornu_status cn_node_skip(cn_node *node, const cn_pass *pass, const char *cause);

/* The same, but never a failure: a frame that was read and judged is a result in itself. */
cornu_status cn_node_note_skip(cn_node *node, const cn_pass *pass, const char *cause);

/* Its own, or that of the subflow around it. */
cn_scope cn_node_zone(const cn_node *node);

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
