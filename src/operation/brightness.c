/* How bright a recording is, for operations that must judge one frame by the others. */
#include "operation/operation.h"

#include "core/arithmetic.h"

#include <math.h>

/* Of four or more, the brightest may be a flash. */
cn_brightness cn_brightness_of(const cornu_array *const *frames, size_t count)
{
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
    return (cn_brightness){count >= 4 ? second : count >= 2 ? first : NAN, peak};
}

static cornu_status survey_batch(cornu_array *batch, cn_brightness *brightness, cn_error *error)
{
    const size_t *shape = batch->shape, count = CN_MIN(shape[CORNU_FRAMES], CN_SURVEYED_FRAMES);
    const size_t one[CORNU_AXES] = {1, shape[CORNU_HEIGHT], shape[CORNU_WIDTH],
                                    shape[CORNU_CHANNELS]};
    cornu_array *frames[CN_SURVEYED_FRAMES] = {0};
    cornu_status status = cn_array_host(batch, error);
    for (size_t i = 0; status == CORNU_OK && i < count; i++)
        if ((status = cn_array_create(batch->dtype, one, &frames[i], error)) == CORNU_OK)
            cn_array_pack(batch, i * (shape[CORNU_FRAMES] - 1) / CN_MAX(count - 1, 1), 1,
                          frames[i]->data);
    if (status == CORNU_OK)
        *brightness = cn_brightness_of((const cornu_array *const *)frames, count);
    for (size_t i = 0; i < count; i++)
        cornu_array_release(frames[i]);
    return status;
}

cornu_status cn_step_brightness(cn_step *step, cn_brightness *brightness)
{
    cornu_operation *operation = cn_step_operation(step);
    cornu_array *batch = operation->inputs[0].array;
    *brightness = (cn_brightness){NAN, 0};
    if (!operation->survey && batch->shape[CORNU_FRAMES] == 1)
        return CORNU_OK;
    if (!operation->knows_brightness)
        CN_TRY(operation->survey ? operation->survey(operation->surveyor, &operation->brightness)
                                 : survey_batch(batch, &operation->brightness, step->error));
    operation->knows_brightness = true;
    *brightness = operation->brightness;
    return CORNU_OK;
}
