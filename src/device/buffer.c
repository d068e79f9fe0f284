/* Device memory, held to the budget, and the transfers to and from it. */
#include "core/arithmetic.h"
#include "core/text.h"
#include "device/backend.h"

#include <stdlib.h>

size_t cn_device_memory_left(const cn_device *device)
{
    const size_t allocated = device->allocated;
    return allocated < device->budget ? device->budget - allocated : 0;
}

static cornu_status allocate(cn_device *device, cn_buffer *buffer)
{
    if (buffer->bytes > cn_device_memory_left(device))
        return cn_fail(&device->failure_error, CORNU_ERROR_MEMORY,
                       "too little memory on %s: the first buffers alone take %s, and the budget "
                       "is %s",
                       device->info.identifier,
                       cn_bytes_label((double)device->allocated + (double)buffer->bytes).text,
                       cn_bytes_label((double)device->budget).text);
    if (buffer->bytes > device->info.max_buffer_bytes)
        return cn_fail(&device->failure_error, CORNU_ERROR_MEMORY,
                       "too little memory on %s: this needs a buffer of %s, and its largest is %s",
                       device->info.identifier, cn_bytes_label((double)buffer->bytes).text,
                       cn_bytes_label((double)device->info.max_buffer_bytes).text);
    return device->backend->allocate(device, buffer);
}

cn_buffer *cn_buffer_create(cn_device *device, size_t bytes)
{
    if (!cn_device_ready(device))
        return NULL;
    cn_buffer *buffer = calloc(1, sizeof *buffer);
    if (!buffer) {
        device->failure = cn_out_of_memory(&device->failure_error);
        return NULL;
    }
    buffer->bytes = CN_MAX(bytes, sizeof(uint32_t)); /* drivers refuse empty buffers */
    device->failure = allocate(device, buffer);
    if (device->failure != CORNU_OK) {
        free(buffer);
        return NULL;
    }
    buffer->device = cn_device_retain(device);
    device->allocated += buffer->bytes;
    return buffer;
}

void cn_buffer_destroy(cn_buffer *buffer)
{
    if (!buffer)
        return;
    cn_device *device = buffer->device;
    if (cn_device_is_ours(device))
        device->backend->release(device, buffer);
    device->allocated -= buffer->bytes;
    free(buffer);
    cn_device_release(device);
}

cn_buffer *cn_arena_buffer(cn_arena *arena, size_t bytes)
{
    cn_buffer *buffer = cn_buffer_create(arena->device, bytes);
    if (buffer) {
        buffer->next_in_arena = arena->buffers;
        arena->buffers = buffer;
    }
    return buffer;
}

cn_buffer *cn_arena_upload(cn_arena *arena, const void *data, size_t bytes)
{
    cn_buffer *buffer = cn_arena_buffer(arena, bytes);
    cn_buffer_write(arena->device, buffer, 0, data, bytes);
    return buffer;
}

void cn_arena_reserve(cn_arena *arena, cn_buffer **buffer, size_t bytes)
{
    if (*buffer && (*buffer)->bytes >= bytes)
        return;
    for (cn_buffer **link = &arena->buffers; *link; link = &(*link)->next_in_arena)
        if (*link == *buffer) {
            *link = (*buffer)->next_in_arena;
            cn_buffer_destroy(*buffer);
            break;
        }
    *buffer = cn_arena_buffer(arena, bytes);
}

void cn_arena_clear(cn_arena *arena)
{
    while (arena->buffers) {
        cn_buffer *buffer = arena->buffers;
        arena->buffers = buffer->next_in_arena;
        cn_buffer_destroy(buffer);
    }
}

/* Whether to go ahead with a transfer on these bytes. */
static bool may_touch(cn_device *device, const cn_buffer *buffer, size_t offset, size_t bytes)
{
    if (!cn_device_ready(device) || bytes == 0)
        return false;
    if (!buffer || offset > buffer->bytes || bytes > buffer->bytes - offset) {
        device->failure = cn_fail(&device->failure_error, CORNU_ERROR_DEVICE,
                                  "internal error: a transfer reaches outside its buffer");
        return false;
    }
    return true;
}

void cn_buffer_write(cn_device *device, cn_buffer *buffer, size_t offset, const void *data,
                     size_t bytes)
{
    if (!may_touch(device, buffer, offset, bytes))
        return;
    const double began = cn_timing_begin(device);
    device->failure = device->backend->write(device, buffer, offset, data, bytes);
    cn_timing_end(device, "upload", began);
}

cornu_status cn_buffer_read(cn_device *device, const cn_buffer *buffer, size_t offset, void *data,
                            size_t bytes, cn_error *error)
{
    if (may_touch(device, buffer, offset, bytes)) {
        const double began = cn_timing_begin(device);
        device->failure = device->backend->read(device, buffer, offset, data, bytes);
        cn_timing_end(device, "download", began);
    }
    return cn_device_status(device, error);
}

void cn_buffer_fill(cn_device *device, cn_buffer *buffer, uint32_t word, size_t bytes)
{
    if (!may_touch(device, buffer, 0, bytes))
        return;
    const double began = cn_timing_begin(device);
    device->failure = device->backend->fill(device, buffer, word, bytes);
    cn_timing_end(device, "fill", began);
}

void cn_buffer_copy(cn_device *device, cn_buffer *target, size_t target_offset,
                    const cn_buffer *source, size_t source_offset, size_t bytes)
{
    if (!may_touch(device, target, target_offset, bytes) ||
        !may_touch(device, source, source_offset, bytes))
        return;
    const double began = cn_timing_begin(device);
    device->failure =
        device->backend->copy(device, target, target_offset, source, source_offset, bytes);
    cn_timing_end(device, "copy", began);
}
