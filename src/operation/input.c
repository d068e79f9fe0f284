/* An operation's inputs, brought to where its callbacks want them. */
#include "operation/operation.h"

#include <jansson.h>
#include <stdlib.h>

static cn_input *input_of(const cn_step *step, int port)
{
    return &((const cornu_operation *)step)->inputs[port];
}

void cn_input_drop(cn_input *input)
{
    cornu_array_release(input->array);
    cornu_table_release(input->table);
    input->array = NULL;
    input->table = NULL;
}

void cn_input_unstage(cn_input *input)
{
    cn_free_aligned(input->packed);
    *input = (cn_input){.array = input->array, .table = input->table};
}

bool cn_step_has_input(const cn_step *step, int port)
{
    return input_of(step, port)->array || input_of(step, port)->table;
}

bool cn_step_input_is_new(const cn_step *step, int port)
{
    return input_of(step, port)->is_new;
}

const cornu_table *cn_step_input_table(const cn_step *step, int port)
{
    return input_of(step, port)->table;
}

const json_t *cn_step_input_provenance(const cn_step *step, int port)
{
    const json_t *entry =
        json_array_get(((const cornu_operation *)step)->provenances, (size_t)port);
    return json_is_false(entry) ? NULL : entry;
}

/* The frames of an input that are in view. A constant input is in view whole. */
typedef struct view {
    size_t first, frames, offset, bytes;
} view;

static view view_of(const cn_step *step, int port)
{
    const cornu_operation *operation = (const cornu_operation *)step;
    const cornu_array *array = operation->inputs[port].array;
    const bool constant = operation->descriptor->inputs[port].use == CN_CONSTANT;
    const size_t first = constant ? 0 : operation->first_in_view;
    const size_t frames = constant ? array->shape[CORNU_FRAMES] : operation->frames_in_view;
    const size_t frame_bytes = cn_array_frame_bytes(array);
    return (view){first, frames, first * frame_bytes, frames * frame_bytes};
}

cn_image_format cn_step_format(const cn_step *step, int port)
{
    const cornu_array *array = input_of(step, port)->array;
    if (!array)
        return (cn_image_format){0};
    return (cn_image_format){array->dtype, (int)view_of(step, port).frames,
                             (int)array->shape[CORNU_HEIGHT], (int)array->shape[CORNU_WIDTH],
                             (int)array->shape[CORNU_CHANNELS]};
}

cn_frame_metadata cn_step_metadata(const cn_step *step, int port)
{
    const cornu_array *array = input_of(step, port)->array;
    return array ? array->metadata : cn_unknown_metadata();
}

static cornu_status bring_to_host(cn_step *step, int port, view part, const void **pixels)
{
    cn_input *input = input_of(step, port);
    cornu_array *array = input->array;
    CN_TRY(cn_array_host(array, step->error));
    const bool aligned = (uintptr_t)array->data % cn_dtype_size(array->dtype) == 0;
    if (aligned && cn_array_is_dense(array)) {
        *pixels = (const char *)array->data + part.offset;
        return CORNU_OK;
    }
    if (input->packed_bytes < part.bytes) {
        cn_free_aligned(input->packed);
        input->packed = cn_allocate_aligned(part.bytes);
        input->packed_bytes = input->packed ? part.bytes : 0;
        if (!input->packed)
            return cn_out_of_memory(step->error);
    }
    cn_array_pack(array, part.first, part.frames, input->packed);
    *pixels = input->packed;
    return CORNU_OK;
}

cornu_status cn_step_input_host(cn_step *step, int port, const void **pixels)
{
    return bring_to_host(step, port, view_of(step, port), pixels);
}

bool cn_step_input_is_on_device(const cn_step *step, int port)
{
    const cn_buffer *own = input_of(step, port)->array->buffer;
    return own && own->device == step->device;
}

/* Kernels load 16 bytes at once, and a caller's CUDA memory may start anywhere. */
static bool suits_kernels(const cn_buffer *buffer)
{
    return buffer->device->info.kind != CN_CUDA || (uintptr_t)buffer->memory % 16 == 0;
}

static cornu_status bring_to_device(cn_step *step, int port, view part, const cn_buffer **pixels)
{
    cn_device *device = step->device;
    cn_input *input = input_of(step, port);
    const cn_buffer *own = input->array->buffer;
    const bool on_this_device = cn_step_input_is_on_device(step, port);
    if (on_this_device && part.offset == 0 && suits_kernels(own)) {
        *pixels = own;
        return CORNU_OK;
    }
    const void *host = NULL;
    if (!on_this_device || device->info.kind == CN_CPU)
        CN_TRY(bring_to_host(step, port, part, &host));
    if (device->info.kind == CN_CPU) {
        input->view = (cn_buffer){.device = device, .bytes = part.bytes, .memory = (void *)host};
        *pixels = &input->view;
        return CORNU_OK;
    }
    cn_arena_reserve(&step->arena, &input->staging, part.bytes);
    if (on_this_device)
        cn_buffer_copy(device, input->staging, 0, own, part.offset, part.bytes);
    else
        cn_buffer_write(device, input->staging, 0, host, part.bytes);
    *pixels = input->staging;
    return cn_device_status(device, step->error);
}

cornu_status cn_step_input(cn_step *step, int port, const cn_buffer **pixels)
{
    return bring_to_device(step, port, view_of(step, port), pixels);
}

cornu_status cn_step_input_frames(cn_step *step, int port, int first, int count,
                                  const cn_buffer **pixels)
{
    const size_t start = view_of(step, port).first + (size_t)first, frames = (size_t)count;
    const size_t frame_bytes = cn_array_frame_bytes(input_of(step, port)->array);
    const view part = {start, frames, start * frame_bytes, frames * frame_bytes};
    return bring_to_device(step, port, part, pixels);
}
