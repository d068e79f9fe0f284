/* A look at the whole recording, for operations that must judge one frame by the others. */
#include "operation/operation.h"

#include "core/arithmetic.h"

#include <math.h>

static cornu_status survey_batch(cornu_array *batch, size_t count, cn_frames_visitor *visit,
                                 void *argument, cn_error *error)
{
    const size_t *shape = batch->shape;
    const size_t one[CORNU_AXES] = {1, shape[CORNU_HEIGHT], shape[CORNU_WIDTH],
                                    shape[CORNU_CHANNELS]};
    cornu_array *frames[CN_SURVEYED_FRAMES] = {0};
    cornu_status status = cn_array_host(batch, error);
    const bool can_lend =
        cn_array_is_dense(batch) && (uintptr_t)batch->data % cn_dtype_size(batch->dtype) == 0;
    count = CN_MIN(count, shape[CORNU_FRAMES]);
    for (size_t i = 0; status == CORNU_OK && i < count; i++) {
        const size_t index = i * (shape[CORNU_FRAMES] - 1) / CN_MAX(count - 1, 1);
        status =
            (can_lend ? cn_array_describe : cn_array_create)(batch->dtype, one, &frames[i], error);
        if (status == CORNU_OK && can_lend)
            frames[i]->data = (char *)batch->data + index * cn_array_frame_bytes(batch);
        else if (status == CORNU_OK)
            cn_array_pack(batch, index, 1, frames[i]->data);
    }
    if (status == CORNU_OK)
        status = visit(argument, (const cornu_array *const *)frames, count, error);
    for (size_t i = 0; i < count; i++)
        cornu_array_release(frames[i]);
    return status;
}

cornu_status cn_step_survey(cn_step *step, size_t count, cn_frames_visitor *visit, void *argument)
{
    cornu_operation *operation = cn_step_operation(step);
    return operation->survey
               ? operation->survey(operation->surveyor, count, visit, argument)
               : survey_batch(operation->inputs[0].array, count, visit, argument, step->error);
}

bool cn_step_has_recording(const cn_step *step)
{
    return ((const cornu_operation *)step)->survey != NULL;
}

/* Of four or more, the brightest may be a flash. */
static cornu_status find_brightness(void *brightness, const cornu_array *const *frames,
                                    size_t count, cn_error *error)
{
    (void)error;
    double first = -INFINITY, second = -INFINITY;
    unsigned peak = 0;
    for (size_t i = 0; i < count; i++) {
        const double level = cn_frame_level(frames[i]);
        second = fmax(second, fmin(first, level));
        first = fmax(first, level);
        if (frames[i]->dtype == CORNU_UINT16)
            peak =
                CN_MAX(peak, cn_greatest16(frames[i]->data, cn_array_frame_bytes(frames[i]) / 2));
    }
    *(cn_brightness *)brightness = (cn_brightness){count >= 4   ? second
                                                   : count >= 2 ? first
                                                                : NAN,
                                                   peak};
    return CORNU_OK;
}

cornu_status cn_step_brightness(cn_step *step, cn_brightness *brightness)
{
    cornu_operation *operation = cn_step_operation(step);
    *brightness = (cn_brightness){NAN, 0};
    if (!operation->survey && operation->inputs[0].array->shape[CORNU_FRAMES] == 1)
        return CORNU_OK;
    if (!operation->knows_brightness)
        CN_TRY(cn_step_survey(step, CN_SURVEYED_FRAMES, find_brightness, &operation->brightness));
    operation->knows_brightness = true;
    *brightness = operation->brightness;
    return CORNU_OK;
}
