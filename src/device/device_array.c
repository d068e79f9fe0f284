#include "device/device_array.h"

#include "device/backend.h"

#include <stdlib.h>

static size_t array_bytes(const cornu_array *array)
{
    return array->shape[CORNU_FRAMES] * cn_array_frame_bytes(array);
}

static cornu_status pin_data(cn_device *device, cornu_array *array, size_t bytes, cn_error *error)
{
    cn_pinned *pinned = calloc(1, sizeof *pinned);
    if (!pinned)
        return cn_out_of_memory(error);
    if (cn_device_ready(device))
        device->failure = device->backend->pin(device, bytes, pinned);
    const cornu_status status = cn_device_status(device, error);
    if (status != CORNU_OK) {
        free(pinned);
        return status;
    }
    pinned->device = cn_device_retain(device);
    array->owner = pinned;
    array->data = pinned->data;
    return CORNU_OK;
}

static void unpin_data(cornu_array *array)
{
    cn_pinned *pinned = array->owner;
    if (pinned) {
        if (cn_device_is_ours(pinned->device))
            pinned->device->backend->unpin(pinned->device, pinned);
        cn_device_release(pinned->device);
        free(pinned);
    }
}

static void release_memory(cornu_array *array)
{
    unpin_data(array);
    cn_buffer_destroy(array->buffer);
}

static cornu_status download(cornu_array *array, cn_error *error)
{
    cn_device *device = array->buffer->device;
    if (!array->data)
        CN_TRY(pin_data(device, array, array->buffer->bytes, error));
    return cn_buffer_read(device, array->buffer, 0, array->data, array_bytes(array), error);
}

static cornu_status keep_if_ok(cornu_status status, cornu_array **array)
{
    (*array)->release_memory = release_memory;
    if (status != CORNU_OK) {
        cornu_array_release(*array);
        *array = NULL;
    }
    return status;
}

cornu_status cn_array_on_device(cn_device *device, cornu_dtype dtype,
                                const size_t shape[CORNU_AXES], cornu_array **array,
                                cn_error *error)
{
    CN_TRY(cn_array_describe(dtype, shape, array, error));
    cn_buffer *buffer = cn_buffer_create(device, array_bytes(*array));
    (*array)->buffer = buffer;
    if (buffer && device->info.kind == CN_CPU)
        (*array)->data = buffer->memory;
    else
        (*array)->fetch = download;
    return keep_if_ok(cn_device_status(device, error), array);
}

cornu_status cn_array_pinned(cn_device *device, cornu_dtype dtype, const size_t shape[CORNU_AXES],
                             cornu_array **array, cn_error *error)
{
    CN_TRY(cn_array_describe(dtype, shape, array, error));
    return keep_if_ok(pin_data(device, *array, array_bytes(*array), error), array);
}

static void release_wrapping(cornu_array *array)
{
    unpin_data(array);
    cn_device_release(array->buffer->device);
    free(array->buffer);
}

static cornu_status check_cuda_address(cn_device *device, void *address, cn_error *error)
{
    const char *name = device->info.identifier;
    if (device->info.kind != CN_CUDA)
        return cn_fail(error, CORNU_ERROR_USAGE, "CUDA memory needs a cuda device, not %s", name);
    if (!cn_device_ready(device))
        return cn_device_status(device, error);
    if (!cn_cuda_holds(device, address))
        return cn_fail(error, CORNU_ERROR_USAGE, "the array's memory is not on %s", name);
    return CORNU_OK;
}

cornu_status cn_array_wrap_cuda(cn_device *device, void *address, cornu_dtype dtype,
                                const size_t shape[CORNU_AXES], cornu_array **array,
                                cn_error *error)
{
    CN_TRY(check_cuda_address(device, address, error));
    CN_TRY(cn_array_describe(dtype, shape, array, error));
    cn_buffer *buffer = malloc(sizeof *buffer);
    if (!buffer)
        return keep_if_ok(cn_out_of_memory(error), array);
    *buffer = (cn_buffer){cn_device_retain(device), array_bytes(*array), address};
    (*array)->buffer = buffer;
    (*array)->fetch = download;
    (*array)->release_memory = release_wrapping;
    return CORNU_OK;
}

void *cornu_array_cuda_data(const cornu_array *array)
{
    const cn_buffer *buffer = array->buffer;
    return buffer && buffer->device->info.kind == CN_CUDA ? buffer->memory : NULL;
}
