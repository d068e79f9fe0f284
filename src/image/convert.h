/* Pixels of any real type to grey floats, on the device. */
#ifndef CN_IMAGE_CONVERT_H
#define CN_IMAGE_CONVERT_H

#include "operation/step.h"

/* Values keep their scale. Three or four channels become 0.299 R + 0.587 G + 0.114 B; a second or
 * fourth channel is alpha and is ignored. Complex pixels and more channels are refused. */
cornu_status cn_convert_to_float(cn_device *device, const cn_buffer *pixels, cn_image_format format,
                                 cn_buffer *floats, cn_error *error);

/* For a parameter "type" with these choices and the default auto, which gives `usual`. */
#define CN_DTYPE_CHOICES "uint8|uint16|float32"
cornu_dtype cn_chosen_dtype(const cn_step *step, cornu_dtype usual);

/* A dark frame of a single pixel is the level of all. */
static inline bool cn_is_level(cn_image_format format)
{
    return format.width == 1 && format.height == 1;
}

/* Gives a frame's floats the value of the first. */
void cn_spread_level(cn_device *device, cn_image_format frame, cn_buffer *floats);

#endif
