/* cornu_median: a job's median, of frames that come from a caller and so need checking. */
#include "image/median.h"
#include "operation/context.h"

#include <cornu/job.h>
#include <string.h>

static cornu_status check_frame(cornu_array *frame, const cornu_array *first, cn_error *error)
{
    CN_TRY(cn_array_host(frame, error));
    if (frame->shape[CORNU_FRAMES] != 1 || !cn_array_is_dense(frame) ||
        (uintptr_t)frame->data % cn_dtype_size(frame->dtype) != 0)
        return cn_fail(error, CORNU_ERROR_USAGE, "a median takes single frames, dense and aligned");
    if (frame->dtype == CORNU_COMPLEX64)
        return cn_fail(error, CORNU_ERROR_DATA, "complex frames have no median");
    if (memcmp(frame->shape, first->shape, sizeof frame->shape) != 0)
        return cn_fail(error, CORNU_ERROR_DATA,
                       "a median needs one size, but has %zux%zu with %zu channels and %zux%zu "
                       "with %zu",
                       first->shape[CORNU_WIDTH], first->shape[CORNU_HEIGHT],
                       first->shape[CORNU_CHANNELS], frame->shape[CORNU_WIDTH],
                       frame->shape[CORNU_HEIGHT], frame->shape[CORNU_CHANNELS]);
    return CORNU_OK;
}

static cornu_status gather(cornu_array *const *frames, size_t count, cn_frame_set *set,
                           cn_error *error)
{
    if (count < 1 || count > CN_MEDIAN_MOST)
        return cn_fail(error, CORNU_ERROR_USAGE, "a median takes 1 to %d frames, not %zu",
                       CN_MEDIAN_MOST, count);
    for (set->count = 0; set->count < count; set->count++) {
        cornu_array *frame = frames[set->count];
        CN_TRY(check_frame(frame, frames[0], error));
        if (frame->dtype != frames[0]->dtype)
            return cn_fail(error, CORNU_ERROR_DATA, "a median needs one type, but has %s and %s",
                           cornu_dtype_name(frames[0]->dtype), cornu_dtype_name(frame->dtype));
        set->frames[set->count] = frame;
        set->levels[set->count] = cn_frame_level(frame);
    }
    return CORNU_OK;
}

cornu_status cornu_median(cornu_context *context, cornu_array *const *frames, size_t count,
                          int is_lit, cornu_array *dark, cornu_array **median)
{
    cn_error *error = cn_context_error(context);
    *median = NULL;
    cn_frame_set set = {0};
    cn_device *device = NULL;
    CN_TRY(gather(frames, count, &set, error));
    CN_TRY(cn_context_device(context, &device));
    cornu_array *float_dark = NULL;
    if (is_lit && dark) {
        CN_TRY(check_frame(dark, frames[0], error));
        CN_TRY(cn_array_create(CORNU_FLOAT32, dark->shape, &float_dark, error));
        const cn_frame_set alone = {.count = 1, .frames = {dark}};
        cn_median(device, &alone, false, NULL, 0, float_dark);
    }
    const cornu_status status = cn_array_create(CORNU_FLOAT32, frames[0]->shape, median, error);
    if (status == CORNU_OK)
        cn_median(device, &set, is_lit, float_dark, float_dark ? cn_frame_level(dark) : 0, *median);
    if (status == CORNU_OK && !is_lit && count > 1)
        cn_median_noise(&set, *median, &(*median)->metadata);
    cornu_array_release(float_dark);
    return status;
}
