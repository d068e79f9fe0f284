#include "image/convert.h"

#include "image/convert.cl.h"

cornu_status cn_convert_to_float(cn_device *device, const cn_buffer *pixels, cn_image_format format,
                                 cn_buffer *floats, cn_error *error)
{
    if (format.dtype == CORNU_COMPLEX64)
        return cn_fail(error, CORNU_ERROR_DATA, "the image is complex; a real one is needed");
    if (format.channels > 4)
        return cn_fail(error, CORNU_ERROR_DATA, "the image has %d channels; it must be grey or RGB",
                       format.channels);
    const cn_grid grid = {.x = format.width, .y = format.frames * format.height};
    const bool grey = format.channels == 1;
    if (grey && format.dtype == CORNU_UINT8)
        cn_launch_convert_mono8(device, grid, pixels, format.width, floats);
    else if (grey && format.dtype == CORNU_UINT16)
        cn_launch_convert_mono16(device, grid, pixels, format.width, floats);
    else if (grey && format.dtype == CORNU_FLOAT32)
        cn_buffer_copy(device, floats, 0, pixels, 0,
                       (size_t)grid.x * (size_t)grid.y * sizeof(float));
    else
        cn_launch_convert_any(device, grid, pixels, (int)format.dtype, format.channels,
                              format.width, floats);
    return CORNU_OK;
}

void cn_spread_level(cn_device *device, cn_image_format frame, cn_buffer *floats)
{
    if (!cn_is_level(frame))
        cn_launch_convert_spread_first(device, (cn_grid){.x = frame.width * frame.height - 1},
                                       floats);
}

cornu_dtype cn_chosen_dtype(const cn_step *step, cornu_dtype usual)
{
    static const cornu_dtype choices[] = {CORNU_UINT8, CORNU_UINT16, CORNU_FLOAT32};
    const cn_value *type = cn_step_value(step, "type");
    return type->known ? choices[type->choice] : usual;
}
