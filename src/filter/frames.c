#include "filter/frames.h"

#include "filter/samples.cl.h"
#include "image/convert.h"

cornu_dtype cn_kept_dtype(cornu_dtype dtype)
{
    return dtype == CORNU_UINT8 || dtype == CORNU_UINT16 ? dtype : CORNU_FLOAT32;
}

static size_t float_bytes(cn_image_format format)
{
    return sizeof(float) * (size_t)format.frames * (size_t)format.height * (size_t)format.width *
           (size_t)format.channels;
}

cornu_status cn_float_input(cn_step *step, int port, cn_buffer **scratch, const cn_buffer **floats)
{
    cn_image_format format = cn_step_format(step, port);
    CN_TRY(cn_step_input(step, port, floats));
    if (format.dtype == CORNU_FLOAT32)
        return CORNU_OK;
    format.width *= format.channels;
    format.channels = 1;
    cn_arena_reserve(&step->arena, scratch, float_bytes(format));
    CN_TRY(cn_convert_to_float(step->device, *floats, format, *scratch, step->error));
    *floats = *scratch;
    return CORNU_OK;
}

cornu_status cn_float_result_begin(cn_step *step, cn_image_format format, cn_float_result *result)
{
    const cornu_dtype given = format.dtype;
    format.dtype = cn_chosen_dtype(step, cn_kept_dtype(given));
    CN_TRY(cn_step_output(step, 0, format, &result->image));
    if (format.dtype != given)
        result->image->metadata.bit_depth = cn_unknown_metadata().bit_depth;
    if (format.dtype != CORNU_FLOAT32)
        cn_arena_reserve(&step->arena, &result->scratch, float_bytes(format));
    result->floats = format.dtype == CORNU_FLOAT32 ? result->image->buffer : result->scratch;
    return CORNU_OK;
}

void cn_float_result_end(const cn_step *step, const cn_float_result *result)
{
    const cornu_array *image = result->image;
    const cn_grid grid = {.x = (int)(image->shape[CORNU_WIDTH] * image->shape[CORNU_CHANNELS]),
                          .y = (int)image->shape[CORNU_HEIGHT]};
    if (image->dtype == CORNU_UINT8)
        cn_launch_filter_round_8(step->device, grid, result->floats, grid.x, image->buffer);
    else if (image->dtype == CORNU_UINT16)
        cn_launch_filter_round_16(step->device, grid, result->floats, grid.x, image->buffer);
}
