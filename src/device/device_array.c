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

static void release_memory(cornu_array *array)
{
    cn_pinned *pinned = array->owner;
    if (pinned) {
        if (cn_device_is_ours(pinned->device))
            pinned->device->backend->unpin(pinned->device, pinned);
        cn_device_release(pinned->device);
        free(pinned);
    }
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
