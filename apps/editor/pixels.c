#include "pixels.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { THUMBNAIL_SIDE = 176, COLOURS = 3 };

typedef struct plane_view {
    const char *first;
    const size_t *shape;
    const ptrdiff_t *strides;
    cornu_dtype dtype;
} plane_view;

typedef struct extremes {
    float low, high;
} extremes;

static bool view_plane(cornu_context *context, cornu_array *array, size_t plane, plane_view *view)
{
    void *data = NULL;
    if (cornu_array_data(context, array, &data) != CORNU_OK)
        return false;
    const ptrdiff_t *strides = cornu_array_strides(array);
    *view = (plane_view){(const char *)data + (ptrdiff_t)plane * strides[CORNU_FRAMES],
                         cornu_array_shape(array), strides, cornu_array_dtype(array)};
    return true;
}

static const char *sample_at(const plane_view *view, size_t y, size_t x, size_t channel)
{
    return view->first + (ptrdiff_t)y * view->strides[CORNU_HEIGHT] +
           (ptrdiff_t)x * view->strides[CORNU_WIDTH] +
           (ptrdiff_t)channel * view->strides[CORNU_CHANNELS];
}

/* Of a complex sample, the amplitude. */
static float value_of(cornu_dtype dtype, const void *sample)
{
    switch (dtype) {
    case CORNU_UINT8:
        return *(const uint8_t *)sample;
    case CORNU_UINT16:
        return *(const uint16_t *)sample;
    case CORNU_UINT32:
        return *(const uint32_t *)sample;
    case CORNU_INT8:
        return *(const int8_t *)sample;
    case CORNU_INT16:
        return *(const int16_t *)sample;
    case CORNU_INT32:
        return *(const int32_t *)sample;
    case CORNU_FLOAT64:
        return *(const double *)sample;
    case CORNU_COMPLEX64:
        return hypotf(((const float *)sample)[0], ((const float *)sample)[1]);
    default:
        return *(const float *)sample;
    }
}

static void widen(extremes *range, float value)
{
    range->low = value < range->low ? value : range->low;
    range->high = value > range->high ? value : range->high;
}

/* The mean of the finite values in a square, or NaN. */
static float block_mean(const plane_view *view, size_t top, size_t left, size_t side,
                        size_t channel, extremes *range)
{
    double sum = 0, count = 0;
    for (size_t y = top; y < top + side && y < view->shape[CORNU_HEIGHT]; y++)
        for (size_t x = left; x < left + side && x < view->shape[CORNU_WIDTH]; x++) {
            const float value = value_of(view->dtype, sample_at(view, y, x, channel));
            if (!isfinite(value))
                continue;
            sum += value;
            count++;
            widen(range, value);
        }
    return count ? (float)(sum / count) : NAN;
}

static json_t *base64_json(const uint8_t *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const size_t length = (4 * size + 2) / 3;
    char *text = malloc(length + 1);
    for (size_t i = 0; text && i < length; i++) {
        const size_t at = 6 * i / 8;
        const unsigned pair = (unsigned)bytes[at] << 8 | (at + 1 < size ? bytes[at + 1] : 0);
        text[i] = digits[pair >> (10 - 6 * i % 8) & 63];
    }
    json_t *value = text ? json_stringn_nocheck(text, length) : NULL;
    free(text);
    return value;
}

/* Means are stretched back to the image's own extremes, so that a lone pixel stays in sight.
 * 8-bit images keep their grey levels; others span black to white. */
static void to_levels(const float *means, size_t count, extremes shown, uint8_t *levels)
{
    extremes range = {INFINITY, -INFINITY};
    for (size_t i = 0; i < count; i++)
        widen(&range, means[i]);
    for (size_t i = 0; i < count; i++) {
        const double share = range.high > range.low
                                 ? (means[i] - range.low) / ((double)range.high - range.low)
                                 : 0.5;
        levels[i] =
            isnan(means[i]) ? 0 : (uint8_t)lrint(shown.low + share * (shown.high - shown.low));
    }
}

static json_t *thumbnail_json(const plane_view *view)
{
    const size_t *shape = view->shape;
    const size_t longer =
        shape[shape[CORNU_WIDTH] > shape[CORNU_HEIGHT] ? CORNU_WIDTH : CORNU_HEIGHT];
    const size_t side = longer > THUMBNAIL_SIDE ? (longer - 1) / THUMBNAIL_SIDE + 1 : 1;
    const size_t width = (shape[CORNU_WIDTH] + side - 1) / side,
                 height = (shape[CORNU_HEIGHT] + side - 1) / side,
                 channels = shape[CORNU_CHANNELS] >= COLOURS ? COLOURS : 1,
                 count = width * height * channels;
    float *means = count ? malloc(count * (sizeof *means + 1)) : NULL;
    if (!means)
        return NULL;
    uint8_t *levels = (uint8_t *)(means + count);
    extremes range = {INFINITY, -INFINITY};
    for (size_t i = 0; i < count; i++)
        means[i] = block_mean(view, i / channels / width * side, i / channels % width * side, side,
                              i % channels, &range);
    to_levels(means, count, view->dtype == CORNU_UINT8 ? range : (extremes){0, 255}, levels);
    json_t *thumbnail =
        json_pack("{sisisisososo}", "width", (int)width, "height", (int)height, "channels",
                  (int)channels, "least", number_json(range.low), "greatest",
                  number_json(range.high), "base64", base64_json(levels, count));
    free(means);
    return thumbnail;
}

json_t *image_json(cornu_context *context, cornu_array *array, bool has_thumbnail)
{
    static const char *const names[] = {"frame", "time_s", "pixel_um", "z_um", "z_step_um"};
    json_t *metadata = json_object(), *sizes = json_array();
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        json_object_set_new(metadata, names[i], number_json(cornu_array_get(array, names[i])));
    const size_t *shape = cornu_array_shape(array);
    for (size_t axis = 0; axis < CORNU_AXES; axis++)
        json_array_append_new(sizes, json_integer((json_int_t)shape[axis]));
    plane_view view;
    const bool has_view = has_thumbnail && shape[CORNU_FRAMES] &&
                          view_plane(context, array, shape[CORNU_FRAMES] / 2, &view);
    return json_pack("{sssssososo?}", "type", "image", "dtype",
                     cornu_dtype_name(cornu_array_dtype(array)), "shape", sizes, "metadata",
                     metadata, "thumbnail", has_view ? thumbnail_json(&view) : NULL);
}

/* `shape` becomes the view's. False unless the window lies within it. */
static bool narrow(plane_view *view, const json_t *window, size_t shape[CORNU_AXES])
{
    const size_t left = count_in(window, "left"), top = count_in(window, "top");
    memcpy(shape, view->shape, CORNU_AXES * sizeof *shape);
    shape[CORNU_WIDTH] = count_in(window, "width");
    shape[CORNU_HEIGHT] = count_in(window, "height");
    if (left >= view->shape[CORNU_WIDTH] || shape[CORNU_WIDTH] > view->shape[CORNU_WIDTH] - left ||
        top >= view->shape[CORNU_HEIGHT] || shape[CORNU_HEIGHT] > view->shape[CORNU_HEIGHT] - top)
        return false;
    view->first = sample_at(view, top, left, 0);
    view->shape = shape;
    return true;
}

reply plane_reply(cornu_context *context, cornu_array *array, size_t plane, const json_t *window)
{
    static const size_t sizes[] = {[CORNU_UINT8] = 1,   [CORNU_UINT16] = 2,  [CORNU_UINT32] = 4,
                                   [CORNU_INT8] = 1,    [CORNU_INT16] = 2,   [CORNU_INT32] = 4,
                                   [CORNU_FLOAT32] = 4, [CORNU_FLOAT64] = 8, [CORNU_COMPLEX64] = 8};
    plane_view view;
    if (plane >= cornu_array_shape(array)[CORNU_FRAMES])
        return reply_error(HTTP_NOT_FOUND, "there is no plane %zu", plane);
    if (!view_plane(context, array, plane, &view))
        return reply_error(HTTP_FAILED, "%s", cornu_context_error(context));
    size_t narrowed[CORNU_AXES];
    if (window && !narrow(&view, window, narrowed))
        return reply_error(HTTP_BAD_REQUEST, "the window does not lie within the image");
    const size_t *shape = view.shape, size = sizes[view.dtype];
    const size_t row = shape[CORNU_WIDTH] * shape[CORNU_CHANNELS] * size;
    const bool has_dense_rows =
        view.strides[CORNU_CHANNELS] == (ptrdiff_t)size &&
        view.strides[CORNU_WIDTH] == (ptrdiff_t)(size * shape[CORNU_CHANNELS]);
    const size_t piece = has_dense_rows ? row : size;
    char *bytes = malloc(row * shape[CORNU_HEIGHT] + 1);
    for (size_t y = 0; bytes && y < shape[CORNU_HEIGHT]; y++)
        for (size_t at = 0; at < row; at += piece)
            memcpy(bytes + y * row + at,
                   sample_at(&view, y, at / size / shape[CORNU_CHANNELS],
                             at / size % shape[CORNU_CHANNELS]),
                   piece);
    return (reply){HTTP_OK, "application/octet-stream", bytes, row * shape[CORNU_HEIGHT]};
}
