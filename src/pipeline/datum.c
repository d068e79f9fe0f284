#include "pipeline/datum.h"

#include "device/device_array.h"

#include <stdlib.h>
#include <string.h>

bool cn_datum_exists(const cn_datum *datum)
{
    return datum && (datum->image || datum->table || datum->scalar);
}

void cn_datum_clear(cn_datum *datum)
{
    cornu_array_release(datum->image);
    cornu_table_release(datum->table);
    free(datum->scalar);
    *datum = (cn_datum){.step = datum->step};
}

cornu_status cn_datum_set_scalar(cn_datum *target, const char *text, cn_error *error)
{
    char *copy = strdup(text);
    cn_datum_clear(target);
    target->scalar = copy;
    return copy ? CORNU_OK : cn_out_of_memory(error);
}

cornu_status cn_datum_copy(cn_datum *target, const cn_datum *source, cn_error *error)
{
    if (source->scalar)
        return cn_datum_set_scalar(target, source->scalar, error);
    cornu_array *image = source->image ? cn_array_retain(source->image) : NULL;
    cornu_table *table = source->table ? cn_table_retain(source->table) : NULL;
    cn_datum_clear(target);
    target->image = image;
    target->table = table;
    return CORNU_OK;
}

cornu_status cn_datum_detach(cn_datum *target, const cn_datum *source, cn_error *error)
{
    if (source->scalar)
        return cn_datum_set_scalar(target, source->scalar, error);
    cn_datum_clear(target);
    if (source->table)
        return cn_table_keep_if_ok(cn_table_append(&target->table, source->table, error),
                                   &target->table);
    const cornu_array *image = source->image;
    CN_TRY(cn_array_host(source->image, error));
    CN_TRY(cn_array_create(image->dtype, image->shape, &target->image, error));
    cn_array_pack(image, 0, image->shape[CORNU_FRAMES], target->image->data);
    target->image->metadata = image->metadata;
    target->image->quantity = image->quantity;
    return CORNU_OK;
}

cn_label cn_number_label(double number)
{
    cn_label label;
    for (int digits = 15; digits <= 17; digits++) {
        const char *end = NULL;
        cn_format(label.text, sizeof label.text, "%.*g", digits, number);
        if (cn_parse_number(label.text, &end) == number)
            break;
    }
    return label;
}

size_t cn_image_bytes(const cornu_array *image)
{
    return image->shape[CORNU_FRAMES] * cn_array_frame_bytes(image);
}

static bool is_free_for(const cornu_array *array, cornu_dtype dtype, const size_t shape[CORNU_AXES])
{
    return array && array->references == 1 && array->dtype == dtype &&
           memcmp(&array->shape[1], &shape[1], (CORNU_AXES - 1) * sizeof *shape) == 0 &&
           array->buffer->bytes >= shape[CORNU_FRAMES] * cn_array_frame_bytes(array);
}

/* The place of an array that nobody uses, else an empty one, else each in turn. */
static cornu_array **make_room(cn_buffer_pool *pool)
{
    for (size_t i = 0; i < CN_BUFFER_POOL_SIZE; i++)
        if (!pool->arrays[i] || pool->arrays[i]->references == 1)
            return &pool->arrays[i];
    return &pool->arrays[pool->next_to_leave++ % CN_BUFFER_POOL_SIZE];
}

cornu_status cn_buffer_pool_take(cn_buffer_pool *pool, cn_device *device, cornu_dtype dtype,
                                 const size_t shape[CORNU_AXES], cn_datum *target, cn_error *error)
{
    cn_datum_clear(target);
    cornu_array **place = NULL;
    for (size_t i = 0; i < CN_BUFFER_POOL_SIZE && !place; i++)
        if (is_free_for(pool->arrays[i], dtype, shape) && pool->arrays[i]->buffer->device == device)
            place = &pool->arrays[i];
    if (!place) {
        place = make_room(pool);
        cornu_array_release(*place);
        CN_TRY(cn_array_on_device(device, dtype, shape, place, error));
    }
    target->image = cn_array_retain(*place);
    target->image->shape[CORNU_FRAMES] = shape[CORNU_FRAMES];
    target->image->data_is_current = false;
    free(target->image->drawing);
    target->image->drawing = NULL;
    return CORNU_OK;
}

cornu_status cn_buffer_pool_upload(cn_buffer_pool *pool, cn_device *device, cornu_array *frames,
                                   cn_datum *target, cn_error *error)
{
    CN_TRY(cn_array_host(frames, error));
    CN_TRY(cn_buffer_pool_take(pool, device, frames->dtype, frames->shape, target, error));
    target->image->metadata = frames->metadata;
    target->image->quantity = frames->quantity;
    target->image->drawing = frames->drawing ? strdup(frames->drawing) : NULL;
    if (frames->drawing && !target->image->drawing)
        return cn_out_of_memory(error);
    const size_t bytes = cn_image_bytes(frames);
    void *packed = NULL;
    if (!cn_array_is_dense(frames)) {
        packed = malloc(bytes);
        if (!packed)
            return cn_out_of_memory(error);
        cn_array_pack(frames, 0, frames->shape[CORNU_FRAMES], packed);
    }
    cn_buffer_write(device, target->image->buffer, 0, packed ? packed : frames->data, bytes);
    free(packed);
    return cn_device_status(device, error);
}

void cn_buffer_pool_clear(cn_buffer_pool *pool)
{
    for (size_t i = 0; i < CN_BUFFER_POOL_SIZE; i++)
        cornu_array_release(pool->arrays[i]);
    *pool = (cn_buffer_pool){0};
}
