/* The inside of cornu_operation. */
#ifndef CN_OPERATION_OPERATION_H
#define CN_OPERATION_OPERATION_H

#include "operation/context.h"
#include "operation/step.h"

typedef struct cn_setting {
    cn_value value;
    char *text;         /* as the user set it, or NULL */
    char resolved[128]; /* what an automatic value came to, or empty */
} cn_setting;

typedef struct cn_input {
    cornu_array *array;
    cornu_table *table;
    bool is_new;
    cn_image_format prepared; /* what the first frame was; all zeros before it */
    cn_buffer *staging;       /* in the step's arena */
    cn_buffer view;           /* on the CPU, the caller's own memory */
    void *packed;
    size_t packed_bytes;
} cn_input;

/* An image or a table that waits to be pulled, or has been and may be used again. */
typedef struct cn_result {
    cornu_array *array;
    cornu_table *table;
    bool waiting;
} cn_result;

typedef struct cn_output_port {
    bool wanted;
    cn_result *results; /* those waiting are in the order they were made */
    size_t count, capacity;
    size_t waiting_before_call;
} cn_output_port;

typedef enum cn_activity { CN_IDLE, CN_PROCESSING, CN_FLUSHING } cn_activity;

/* Behind cn_step_keep_note and cn_step_recall_note. */
typedef struct cn_notebook cn_notebook;
struct cn_notebook {
    cornu_status (*keep)(cn_notebook *notebook, const cn_step *step, const void *note,
                         size_t bytes);
    cornu_status (*recall)(cn_notebook *notebook, const cn_step *step, const void **note,
                           size_t *bytes);
};

struct cornu_operation {
    cn_step step; /* first, so that a step leads back to its operation */
    cornu_context *context;
    const cornu_descriptor *descriptor;
    int setting_count, input_count, output_count;
    cn_setting *settings;
    cn_input *inputs;
    cn_output_port *outputs;

    void *state; /* NULL until prepared */
    cn_activity activity;
    bool ended;
    size_t frames_seen;
    size_t first_in_view, frames_in_view; /* within the arrays that were pushed */

    cn_error rejection; /* why the frame in view is unusable; else empty */
    cn_brightness brightness;
    bool knows_brightness;

    /* Set by the engine, which skips a rejected frame, and may know the whole recording. */
    bool is_rejection_heeded;
    cornu_status (*survey)(void *surveyor, size_t count, cn_frames_visitor *visit, void *argument);
    void *surveyor;
    cn_notebook *notebook;            /* NULL unless the run can be resumed */
    const struct json_t *provenances; /* a list, with an entry for each input; else NULL */
};

/* The descriptor's, unless its `stream_flag` is set. */
cn_reach cn_operation_reach(const cornu_operation *operation);

static inline cornu_operation *cn_step_operation(cn_step *step)
{
    return (cornu_operation *)step;
}

cornu_status cn_operation_create(cornu_context *context, const cornu_descriptor *descriptor,
                                 cornu_operation **operation);

/* Finds a field by name, or fails with a message. A NULL port is the first. */
cornu_status cn_operation_find(const cornu_operation *operation, cornu_role role, const char *name,
                               int *index);

/* The parameter that decides whether a field applies; -1 if it always does, as in an operation that
 * shares the field but not that parameter. */
int cn_operation_condition(const cornu_operation *operation, const cornu_field *field);

/* Fails, naming the cause, unless the field applies. */
cornu_status cn_operation_admit(const cornu_operation *operation, const cornu_field *field,
                                cn_error *error);

/* Takes the values that `source` was given for parameters of the same names, where they apply. */
cornu_status cn_operation_copy_parameters(cornu_operation *operation,
                                          const cornu_operation *source);

/* As cornu_operation_set, but an operation that prepares nothing keeps its memory. */
cornu_status cn_operation_adjust(cornu_operation *operation, const char *name, const char *value);

/* As cornu_operation_reset, but what was pushed stays. */
void cn_operation_unprepare(cornu_operation *operation);

/* Works out one more piece. The activity must not be CN_IDLE. */
cornu_status cn_operation_advance(cornu_operation *operation);

/* Drops what an input holds, and the memory that it was staged in. */
void cn_input_drop(cn_input *input);
void cn_input_unstage(cn_input *input);

/* The oldest waiting result, with a new reference; both pointers NULL if there is none. */
cn_result cn_output_take(cn_output_port *output);
size_t cn_output_waiting(const cn_output_port *output);

/* Drops the newest results until `kept` are waiting. */
void cn_output_withdraw(cn_output_port *output, size_t kept);
void cn_output_clear(cn_output_port *output);

#endif
