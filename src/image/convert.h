/* Pixels of any real type to grey floats, on the device. */
#ifndef CN_IMAGE_CONVERT_H
#define CN_IMAGE_CONVERT_H

#include "operation/step.h"

/* Values keep their scale. Three or four channels become 0.299 R + 0.587 G + 0.114 B; a second or
 * fourth channel is alpha and is ignored. Complex pixels and more channels are refused. */
cornu_status cn_convert_to_float(cn_device *device, const cn_buffer *pixels, cn_image_format format,
                                 cn_buffer *floats, cn_error *error);

#endif
