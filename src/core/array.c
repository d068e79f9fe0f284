#include "core/array.h"

#include "core/arithmetic.h"
#include "core/text.h"
#include "os/system.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    size_t size;
} dtypes[] = {
    [CORNU_UINT8] = {"uint8", 1},         [CORNU_UINT16] = {"uint16", 2},
    [CORNU_UINT32] = {"uint32", 4},       [CORNU_INT8] = {"int8", 1},
    [CORNU_INT16] = {"int16", 2},         [CORNU_INT32] = {"int32", 4},
    [CORNU_FLOAT32] = {"float32", 4},     [CORNU_FLOAT64] = {"float64", 8},
    [CORNU_COMPLEX64] = {"complex64", 8},
};

static const struct {
    const char *name;
    size_t offset;
} metadata[] = {
    {"frame", offsetof(cn_frame_metadata, frame)},
    {"time_s", offsetof(cn_frame_metadata, time_s)},
    {"interval_s", offsetof(cn_frame_metadata, interval_s)},
    {"exposure_s", offsetof(cn_frame_metadata, exposure_s)},
    {"bit_depth", offsetof(cn_frame_metadata, bit_depth)},
    {"pixel_um", offsetof(cn_frame_metadata, pixel_um)},
    {"z_um", offsetof(cn_frame_metadata, z_um)},
    {"z_step_um", offsetof(cn_frame_metadata, z_step_um)},
    {"mosaic", offsetof(cn_frame_metadata, mosaic)},
    {"row", offsetof(cn_frame_metadata, row)},
    {"lossy", offsetof(cn_frame_metadata, is_lossy)},
};

const char *cornu_dtype_name(cornu_dtype dtype)
{
    return (size_t)dtype < CN_COUNT(dtypes) ? dtypes[dtype].name : NULL;
}

size_t cn_dtype_size(cornu_dtype dtype)
{
    return dtypes[dtype].size;
}

cn_frame_metadata cn_unknown_metadata(void)
{
    return (cn_frame_metadata){NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN,
                               NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
}

cn_corner cn_corner_of(const cn_frame_metadata *frame)
{
    return frame->whole_width > 0 ? (cn_corner){frame->left, frame->top} : (cn_corner){0, 0};
}

cn_frame_metadata cn_derived_metadata(cn_frame_metadata source)
{
    source.mosaic = source.slice = source.has_separate_channels = source.row = NAN;
    source.frame_variance = source.median_variance = source.median_offset = NAN;
    return source;
}

cornu_status cn_array_describe(cornu_dtype dtype, const size_t shape[CORNU_AXES],
                               cornu_array **array, cn_error *error)
{
    *array = NULL;
    if (!cornu_dtype_name(dtype))
        return cn_fail(error, CORNU_ERROR_USAGE, "unknown pixel type %d", (int)dtype);
    ptrdiff_t strides[CORNU_AXES];
    size_t bytes = cn_dtype_size(dtype);
    for (int axis = CORNU_AXES - 1; axis >= 0; axis--) {
        if (shape[axis] == 0 || shape[axis] > INT32_MAX || bytes > PTRDIFF_MAX / shape[axis])
            return cn_fail(error, CORNU_ERROR_USAGE,
                           "an array cannot have %zu frames of %zux%zu with %zu channels",
                           shape[CORNU_FRAMES], shape[CORNU_WIDTH], shape[CORNU_HEIGHT],
                           shape[CORNU_CHANNELS]);
        strides[axis] = (ptrdiff_t)bytes;
        bytes *= shape[axis];
    }
    cornu_array *made = calloc(1, sizeof *made);
    if (!made)
        return cn_out_of_memory(error);
    atomic_init(&made->references, 1);
    made->dtype = dtype;
    memcpy(made->shape, shape, sizeof made->shape);
    memcpy(made->strides, strides, sizeof made->strides);
    made->metadata = cn_unknown_metadata();
    *array = made;
    return CORNU_OK;
}

static void free_data(cornu_array *array)
{
    cn_free_aligned(array->data);
}

cornu_status cn_array_create(cornu_dtype dtype, const size_t shape[CORNU_AXES], cornu_array **array,
                             cn_error *error)
{
    CN_TRY(cn_array_describe(dtype, shape, array, error));
    const size_t bytes = shape[CORNU_FRAMES] * cn_array_frame_bytes(*array);
    (*array)->data = cn_allocate_aligned(bytes);
    (*array)->release_memory = free_data;
    if ((*array)->data)
        return CORNU_OK;
    cornu_array_release(*array);
    *array = NULL;
    return cn_fail(error, CORNU_ERROR_MEMORY, "out of host memory for an image of %s",
                   cn_bytes_label((double)bytes).text);
}

cornu_status cornu_array_wrap(cornu_context *context, void *data, cornu_dtype dtype,
                              const size_t shape[CORNU_AXES], const ptrdiff_t strides[CORNU_AXES],
                              cornu_array **array)
{
    *array = NULL;
    if (!data)
        return cn_fail(cn_context_error(context), CORNU_ERROR_USAGE, "the array's data is NULL");
    CN_TRY(cn_array_describe(dtype, shape, array, cn_context_error(context)));
    (*array)->data = data;
    if (strides)
        memcpy((*array)->strides, strides, sizeof(*array)->strides);
    return CORNU_OK;
}

cornu_array *cn_array_retain(cornu_array *array)
{
    atomic_fetch_add(&array->references, 1);
    return array;
}

void cornu_array_release(cornu_array *array)
{
    if (!array || atomic_fetch_sub(&array->references, 1) > 1)
        return;
    if (array->release_memory)
        array->release_memory(array);
    free(array->drawing);
    free(array);
}

cornu_dtype cornu_array_dtype(const cornu_array *array)
{
    return array->dtype;
}

const size_t *cornu_array_shape(const cornu_array *array)
{
    return array->shape;
}

const ptrdiff_t *cornu_array_strides(const cornu_array *array)
{
    return array->strides;
}

cornu_status cn_array_host(cornu_array *array, cn_error *error)
{
    if (array->fetch && !array->data_is_current) {
        CN_TRY(array->fetch(array, error));
        array->data_is_current = true;
    }
    return CORNU_OK;
}

cornu_status cornu_array_data(cornu_context *context, cornu_array *array, void **data)
{
    *data = NULL;
    CN_TRY(cn_array_host(array, cn_context_error(context)));
    *data = array->data;
    return CORNU_OK;
}

/* Its offset in cn_frame_metadata, or -1. */
static ptrdiff_t find_metadata(const char *name)
{
    for (size_t i = 0; i < CN_COUNT(metadata); i++)
        if (strcmp(metadata[i].name, name) == 0)
            return (ptrdiff_t)metadata[i].offset;
    return -1;
}

const char *cornu_array_quantity(const cornu_array *array)
{
    return array->quantity;
}

double cornu_array_get(const cornu_array *array, const char *name)
{
    const ptrdiff_t offset = find_metadata(name);
    double value = NAN;
    if (offset >= 0)
        memcpy(&value, (const char *)&array->metadata + offset, sizeof value);
    return value;
}

cornu_status cornu_array_set(cornu_context *context, cornu_array *array, const char *name,
                             double value)
{
    const ptrdiff_t offset = find_metadata(name);
    if (offset < 0)
        return cn_fail(cn_context_error(context), CORNU_ERROR_USAGE, "an array has no '%s'", name);
    memcpy((char *)&array->metadata + offset, &value, sizeof value);
    return CORNU_OK;
}

size_t cn_array_frame_bytes(const cornu_array *array)
{
    return array->shape[CORNU_HEIGHT] * array->shape[CORNU_WIDTH] * array->shape[CORNU_CHANNELS] *
           cn_dtype_size(array->dtype);
}

static bool is_dense_from(const cornu_array *array, int first_axis)
{
    size_t bytes = cn_dtype_size(array->dtype);
    for (int axis = CORNU_AXES - 1; axis >= first_axis; axis--) {
        if (array->shape[axis] > 1 && array->strides[axis] != (ptrdiff_t)bytes)
            return false;
        bytes *= array->shape[axis];
    }
    return true;
}

bool cn_array_is_dense(const cornu_array *array)
{
    return is_dense_from(array, CORNU_FRAMES);
}

static void pack_row(const cornu_array *array, const char *row, char *dense)
{
    const size_t size = cn_dtype_size(array->dtype);
    const ptrdiff_t width = (ptrdiff_t)array->shape[CORNU_WIDTH];
    const ptrdiff_t channels = (ptrdiff_t)array->shape[CORNU_CHANNELS];
    if (is_dense_from(array, CORNU_WIDTH)) {
        memcpy(dense, row, (size_t)(width * channels) * size);
        return;
    }
    for (ptrdiff_t x = 0; x < width; x++)
        for (ptrdiff_t channel = 0; channel < channels; channel++, dense += size)
            memcpy(dense,
                   row + x * array->strides[CORNU_WIDTH] + channel * array->strides[CORNU_CHANNELS],
                   size);
}

void cn_array_pack(const cornu_array *array, size_t first_frame, size_t frames, void *dense)
{
    const size_t row_bytes = cn_array_frame_bytes(array) / array->shape[CORNU_HEIGHT];
    char *target = dense;
    for (size_t frame = first_frame; frame < first_frame + frames; frame++) {
        const char *top = (const char *)array->data + (ptrdiff_t)frame * array->strides[0];
        for (size_t y = 0; y < array->shape[CORNU_HEIGHT]; y++, target += row_bytes)
            pack_row(array, top + (ptrdiff_t)y * array->strides[CORNU_HEIGHT], target);
    }
}

/* Whole numbers are summed exactly, which also lets the compiler use vectors. */
#define RETURN_WHOLE_MEAN(type)                                                                    \
    {                                                                                              \
        int64_t sum = 0;                                                                           \
        for (size_t i = 0; i < count; i++)                                                         \
            sum += ((const type *)frame->data)[i];                                                 \
        return (double)sum / (double)count;                                                        \
    }

static double finite_mean(const cornu_array *frame, size_t count)
{
    double sum = 0, finite = 0;
    for (size_t i = 0; i < count; i++) {
        const double value = frame->dtype == CORNU_FLOAT64 ? ((const double *)frame->data)[i]
                                                           : ((const float *)frame->data)[i];
        sum += isfinite(value) ? value : 0;
        finite += isfinite(value) ? 1 : 0;
    }
    return finite > 0 ? sum / finite : 0;
}

double cn_frame_level(const cornu_array *frame)
{
    const size_t count = cn_array_frame_bytes(frame) / cn_dtype_size(frame->dtype);
    switch (frame->dtype) {
    case CORNU_UINT8:
        RETURN_WHOLE_MEAN(uint8_t)
    case CORNU_UINT16:
        RETURN_WHOLE_MEAN(uint16_t)
    case CORNU_UINT32:
        RETURN_WHOLE_MEAN(uint32_t)
    case CORNU_INT8:
        RETURN_WHOLE_MEAN(int8_t)
    case CORNU_INT16:
        RETURN_WHOLE_MEAN(int16_t)
    case CORNU_INT32:
        RETURN_WHOLE_MEAN(int32_t)
    default:
        return finite_mean(frame, count);
    }
}

unsigned cn_greatest16(const uint16_t *values, size_t count)
{
    uint16_t greatest = 0;
    for (size_t i = 0; i < count; i++)
        greatest = values[i] > greatest ? values[i] : greatest;
    return greatest;
}
