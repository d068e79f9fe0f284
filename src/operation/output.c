/* An operation's results: a queue for each port, whose memory is used again once it is pulled and
 * released. */
#include "device/device_array.h"
#include "operation/operation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Pulled results beyond this many are left to the caller alone. */
enum { MAX_KEPT = 8 };

bool cn_step_wants(const cn_step *step, int port)
{
    return ((const cornu_operation *)step)->outputs[port].wanted;
}

static void release_result(cn_result result)
{
    cornu_array_release(result.array);
    cornu_table_release(result.table);
}

static cn_result remove_result(cn_output_port *output, size_t index)
{
    const cn_result result = output->results[index];
    output->count--;
    memmove(&output->results[index], &output->results[index + 1],
            (output->count - index) * sizeof result);
    return result;
}

void cn_output_clear(cn_output_port *output)
{
    for (size_t i = 0; i < output->count; i++)
        release_result(output->results[i]);
    free(output->results);
    *output = (cn_output_port){.wanted = output->wanted};
}

cn_result cn_output_take(cn_output_port *output)
{
    for (size_t i = 0; i < output->count; i++) {
        cn_result *result = &output->results[i];
        if (!result->waiting)
            continue;
        if (i >= MAX_KEPT)
            return remove_result(output, i);
        result->waiting = false;
        return (cn_result){.array = result->array ? cn_array_retain(result->array) : NULL,
                           .table = result->table ? cn_table_retain(result->table) : NULL};
    }
    return (cn_result){0};
}

/* Takes a result that nobody else holds out of the list; empty if there is none. */
static cn_result take_idle(cn_output_port *output)
{
    for (size_t i = 0; i < output->count; i++) {
        const cn_result *result = &output->results[i];
        const int holders = result->array ? result->array->references : result->table->references;
        if (!result->waiting && holders == 1)
            return remove_result(output, i);
    }
    return (cn_result){0};
}

static cornu_status enqueue(cn_output_port *output, cn_result result, cn_error *error)
{
    if (output->count == output->capacity) {
        const size_t capacity = 2 * output->capacity + MAX_KEPT;
        cn_result *results = realloc(output->results, capacity * sizeof *results);
        if (!results) {
            release_result(result);
            return cn_out_of_memory(error);
        }
        output->results = results;
        output->capacity = capacity;
    }
    result.waiting = true;
    output->results[output->count++] = result;
    return CORNU_OK;
}

/* A last, shorter piece fits in the memory of the ones before. */
static bool can_hold(const cornu_array *array, cornu_dtype dtype, const size_t shape[CORNU_AXES])
{
    return array->dtype == dtype &&
           memcmp(&array->shape[1], &shape[1], (CORNU_AXES - 1) * sizeof *shape) == 0 &&
           array->buffer->bytes >= shape[CORNU_FRAMES] * cn_array_frame_bytes(array);
}

cornu_status cn_step_output(cn_step *step, int port, cn_image_format format, cornu_array **image)
{
    cn_output_port *output = &((cornu_operation *)step)->outputs[port];
    const size_t shape[CORNU_AXES] = {(size_t)format.frames, (size_t)format.height,
                                      (size_t)format.width, (size_t)format.channels};
    cornu_array *array = take_idle(output).array;
    if (!array || !can_hold(array, format.dtype, shape)) {
        cornu_array_release(array);
        CN_TRY(cn_array_on_device(step->device, format.dtype, shape, &array, step->error));
    }
    array->shape[CORNU_FRAMES] = shape[CORNU_FRAMES];
    array->data_is_current = false;
    free(array->drawing);
    array->drawing = NULL;
    array->metadata = cn_derived_metadata(step->metadata);
    if (step->metadata.whole_width > 0 && (format.width != cn_step_format(step, 0).width ||
                                           format.height != cn_step_format(step, 0).height))
        array->metadata.whole_width = NAN;
    CN_TRY(enqueue(output, (cn_result){.array = array}, step->error));
    *image = array;
    return CORNU_OK;
}

/* The caller may have added columns of its own. */
static bool has_columns(const cornu_table *table, const cn_column_spec *columns, size_t count)
{
    for (size_t i = 0; i < count && table->column_count == count; i++)
        if (table->columns[i].type != columns[i].type ||
            strcmp(table->columns[i].name, columns[i].name) != 0)
            return false;
    return table->column_count == count;
}

cornu_status cn_step_output_table(cn_step *step, int port, const cn_column_spec *columns,
                                  size_t column_count, cornu_table **table)
{
    cn_output_port *output = &((cornu_operation *)step)->outputs[port];
    cornu_table *made = take_idle(output).table;
    if (!made || !has_columns(made, columns, column_count)) {
        cornu_table_release(made);
        CN_TRY(cn_table_create(columns, column_count, &made, step->error));
    }
    cn_table_resize(made, 0, step->error); /* shrinking cannot fail */
    CN_TRY(enqueue(output, (cn_result){.table = made}, step->error));
    *table = made;
    return CORNU_OK;
}

cornu_table *cn_step_newest_table(const cn_step *step, int port)
{
    const cn_output_port *output = &((const cornu_operation *)step)->outputs[port];
    return output->results[output->count - 1].table;
}

void cn_output_withdraw(cn_output_port *output, size_t kept)
{
    while (cn_output_waiting(output) > kept)
        release_result(remove_result(output, output->count - 1));
}

size_t cn_output_waiting(const cn_output_port *output)
{
    size_t waiting = 0;
    for (size_t i = 0; i < output->count; i++)
        waiting += output->results[i].waiting;
    return waiting;
}
