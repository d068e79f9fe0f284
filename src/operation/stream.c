/* Push, pull and flush: when an operation's callbacks run. Work is done a piece at a time, as
 * results are pulled, so that neither a batch nor a long result piles up in memory. */
#include "operation/operation.h"

#include <math.h>
#include <stdlib.h>

static bool is_stream(const cornu_operation *operation, int port)
{
    return operation->descriptor->inputs[port].use != CN_CONSTANT;
}

/* The first array that was pushed as frames; NULL if the operation takes only tables. */
static const cornu_array *leading_array(const cornu_operation *operation)
{
    for (int port = 0; port < operation->input_count; port++)
        if (is_stream(operation, port) && operation->inputs[port].array)
            return operation->inputs[port].array;
    return NULL;
}

static void end_activity(cornu_operation *operation)
{
    for (int port = 0; port < operation->input_count; port++)
        if (is_stream(operation, port))
            cn_input_drop(&operation->inputs[port]);
    operation->activity = CN_IDLE;
}

static void bring_into_view(cornu_operation *operation, size_t first)
{
    const cornu_array *array = leading_array(operation);
    const bool whole = array && operation->descriptor->takes_batches;
    operation->first_in_view = first;
    operation->frames_in_view = whole ? array->shape[CORNU_FRAMES] : 1;

    cn_frame_metadata metadata = array ? array->metadata : cn_unknown_metadata();
    metadata.frame =
        isnan(metadata.frame) ? (double)operation->frames_seen : metadata.frame + (double)first;
    if (first > 0)
        metadata.time_s += (double)first * metadata.interval_s;
    operation->step.metadata = metadata;
    operation->step.piece = 0;
    operation->rejection.message[0] = '\0';
}

static cornu_status call(cornu_operation *operation, cornu_status (*callback)(cn_step *, void *))
{
    cn_step *step = &operation->step;
    step->more = false;
    for (int port = 0; port < operation->output_count; port++)
        operation->outputs[port].waiting_before_call = cn_output_waiting(&operation->outputs[port]);
    cn_cancel *outer = cn_cancel_watch(step->cancel);
    cornu_status status = callback ? callback(step, operation->state) : CORNU_OK;
    const bool is_cancelled = cn_cancel_poll();
    cn_cancel_watch(outer);
    cn_device_stage(step->device, NULL);
    /* A failure that the device still remembers came first, and is the cause. */
    const cornu_status device_status = cn_device_status(step->device, step->error);
    status = device_status != CORNU_OK ? device_status : status;
    if (is_cancelled) {
        step->cancel->is_requested = false;
        status = cn_fail(step->error, CORNU_ERROR_STOPPED, "stopped");
    }
    /* What a failed call queued may be half filled. */
    for (int port = 0; port < operation->output_count && status != CORNU_OK; port++)
        cn_output_withdraw(&operation->outputs[port], operation->outputs[port].waiting_before_call);
    return status;
}

static cornu_status work(cornu_operation *operation)
{
    const bool flushing = operation->activity == CN_FLUSHING;
    return call(operation,
                flushing ? operation->descriptor->flush : operation->descriptor->process);
}

/* After a failure the pushed frames are dropped, and the stream may go on. */
static cornu_status move_on(cornu_operation *operation, cornu_status status)
{
    if (status == CORNU_ERROR_STOPPED) {
        cornu_operation_reset(operation); /* its state may be halfway through a frame */
        return status;
    }
    if (status == CORNU_OK) {
        for (int port = 0; port < operation->input_count; port++)
            operation->inputs[port].is_new = false;
        if (operation->step.more) {
            operation->step.piece++;
            return CORNU_OK;
        }
    }
    const cornu_array *array = leading_array(operation);
    const size_t next = operation->first_in_view + operation->frames_in_view;
    operation->frames_seen += operation->frames_in_view;
    if (status == CORNU_OK && array && next < array->shape[CORNU_FRAMES])
        bring_into_view(operation, next);
    else
        end_activity(operation);
    return status;
}

cornu_status cn_operation_advance(cornu_operation *operation)
{
    return move_on(operation, work(operation));
}

static cornu_status finish_activity(cornu_operation *operation)
{
    while (operation->activity != CN_IDLE)
        CN_TRY(cn_operation_advance(operation));
    return CORNU_OK;
}

static cornu_status work_first(cornu_operation *operation, cn_activity activity)
{
    for (int port = 0; port < operation->input_count; port++)
        if (is_stream(operation, port) && operation->inputs[port].array)
            operation->inputs[port].prepared = cn_step_format(&operation->step, port);
    operation->activity = activity;
    return work(operation);
}

static cornu_status prepare_and_work(cornu_operation *operation, cn_activity activity)
{
    cn_step *step = &operation->step;
    step->arena.device = step->device;
    operation->state = calloc(1, operation->descriptor->state_size + 1);
    if (!operation->state)
        return cn_out_of_memory(step->error);
    CN_TRY(call(operation, operation->descriptor->prepare));
    return work_first(operation, activity);
}

/* Until it has given a result, the work can still move to another device. */
static cornu_status begin_stream(cornu_operation *operation, cn_activity activity)
{
    cn_device **device = &operation->step.device;
    cornu_status status = cornu_operation_check(operation);
    if (status == CORNU_OK)
        status = cn_context_device(operation->context, device);
    if (status != CORNU_OK) {
        end_activity(operation);
        return status;
    }
    while ((status = prepare_and_work(operation, activity)) != CORNU_OK &&
           cn_context_give_way(operation->context, status, device)) {
        cn_operation_unprepare(operation);
        bring_into_view(operation, 0);
    }
    if (operation->activity != CN_IDLE)
        return move_on(operation, status);
    cornu_operation_reset(operation);
    return status;
}

static cornu_status begin_activity(cornu_operation *operation, cn_activity activity)
{
    bring_into_view(operation, 0);
    return operation->state ? move_on(operation, work_first(operation, activity))
                            : begin_stream(operation, activity);
}

/* The first required input that has nothing, or -1. */
static int missing_input(const cornu_operation *operation)
{
    for (int port = 0; port < operation->input_count; port++)
        if (operation->descriptor->inputs[port].use == CN_REQUIRED &&
            !cn_step_has_input(&operation->step, port))
            return port;
    return -1;
}

static cornu_status check_frames(const cornu_operation *operation, int port,
                                 const cornu_array *array)
{
    const cn_image_format *first = &operation->inputs[port].prepared;
    const size_t *shape = array->shape;
    if (shape[CORNU_CHANNELS] > 1 && array->metadata.has_separate_channels > 0)
        return cn_fail(operation->step.error, CORNU_ERROR_USAGE,
                       "the frames have %zu channels that are no colours; read one with the option "
                       "channel",
                       shape[CORNU_CHANNELS]);
    if (first->width && !operation->descriptor->takes_pictures &&
        (first->dtype != array->dtype || (size_t)first->width != shape[CORNU_WIDTH] ||
         (size_t)first->height != shape[CORNU_HEIGHT] ||
         (size_t)first->channels != shape[CORNU_CHANNELS]))
        return cn_fail(
            operation->step.error, CORNU_ERROR_DATA,
            "a frame is %zux%zu %s with %zu channels, but the first was %dx%d %s with %d",
            shape[CORNU_WIDTH], shape[CORNU_HEIGHT], cornu_dtype_name(array->dtype),
            shape[CORNU_CHANNELS], first->width, first->height, cornu_dtype_name(first->dtype),
            first->channels);
    const cornu_array *other = leading_array(operation);
    if (other && other != operation->inputs[port].array &&
        other->shape[CORNU_FRAMES] != shape[CORNU_FRAMES])
        return cn_fail(operation->step.error, CORNU_ERROR_DATA,
                       "the inputs have %zu and %zu frames", other->shape[CORNU_FRAMES],
                       shape[CORNU_FRAMES]);
    return CORNU_OK;
}

static cornu_status find_port(const cornu_operation *operation, cornu_role role, const char *name,
                              cn_field_type type, int *port)
{
    CN_TRY(cn_operation_find(operation, role, name, port));
    const cornu_field *field = cornu_descriptor_field(operation->descriptor, role, (size_t)*port);
    if (field->type != type)
        return cn_fail(operation->step.error, CORNU_ERROR_USAGE, "the port '%s' carries %ss",
                       field->name, cornu_field_get(field, "type"));
    return CORNU_OK;
}

static cornu_status push(cornu_operation *operation, const char *name, cornu_array *array,
                         cornu_table *table)
{
    cn_error *error = operation->step.error;
    if (!array && !table)
        return cn_fail(error, CORNU_ERROR_USAGE, "the input is NULL");
    int port = 0;
    CN_TRY(find_port(operation, CORNU_INPUT, name, array ? CN_IMAGE : CN_TABLE, &port));
    if (operation->ended)
        return cn_fail(error, CORNU_ERROR_USAGE, "the stream was flushed; reset the operation");
    CN_TRY(finish_activity(operation));
    if (array && is_stream(operation, port))
        CN_TRY(check_frames(operation, port, array));

    cn_input *input = &operation->inputs[port];
    cn_input_drop(input);
    input->array = array ? cn_array_retain(array) : NULL;
    input->table = table ? cn_table_retain(table) : NULL;
    input->is_new = true;
    if (!is_stream(operation, port) || missing_input(operation) >= 0)
        return CORNU_OK;
    return begin_activity(operation, CN_PROCESSING);
}

cornu_status cornu_operation_push(cornu_operation *operation, const char *port, cornu_array *frames)
{
    return push(operation, port, frames, NULL);
}

cornu_status cornu_operation_push_table(cornu_operation *operation, const char *port,
                                        cornu_table *table)
{
    return push(operation, port, NULL, table);
}

cornu_status cornu_operation_flush(cornu_operation *operation)
{
    CN_TRY(finish_activity(operation));
    const int missing = missing_input(operation);
    if (missing >= 0 && leading_array(operation))
        return cn_fail(operation->step.error, CORNU_ERROR_USAGE, "the input '%s' has no frames",
                       operation->descriptor->inputs[missing].name);
    if (operation->ended || (missing >= 0 && !operation->state))
        return CORNU_OK;
    const cornu_status status = begin_activity(operation, CN_FLUSHING);
    operation->ended = operation->state != NULL;
    return status;
}

static bool has_waiting_results(const cornu_operation *operation)
{
    for (int port = 0; port < operation->output_count; port++)
        if (cn_output_waiting(&operation->outputs[port]) > 0)
            return true;
    return false;
}

static cornu_status pull(cornu_operation *operation, const char *name, cn_field_type type,
                         cn_result *result)
{
    *result = (cn_result){0};
    int port = 0;
    CN_TRY(find_port(operation, CORNU_OUTPUT, name, type, &port));
    if (!operation->outputs[port].wanted)
        return cn_fail(operation->step.error, CORNU_ERROR_USAGE,
                       "the output '%s' was not requested", name);
    while (operation->activity != CN_IDLE && !has_waiting_results(operation))
        CN_TRY(cn_operation_advance(operation));
    *result = cn_output_take(&operation->outputs[port]);
    return CORNU_OK;
}

cornu_status cornu_operation_pull(cornu_operation *operation, const char *port,
                                  cornu_array **frames)
{
    cn_result result;
    const cornu_status status = pull(operation, port, CN_IMAGE, &result);
    *frames = result.array;
    return status;
}

cornu_status cornu_operation_pull_table(cornu_operation *operation, const char *port,
                                        cornu_table **table)
{
    cn_result result;
    const cornu_status status = pull(operation, port, CN_TABLE, &result);
    *table = result.table;
    return status;
}
