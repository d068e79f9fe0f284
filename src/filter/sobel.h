/* ImageJ's Find Edges, bit for bit. */
#ifndef CN_FILTER_SOBEL_H
#define CN_FILTER_SOBEL_H

#include "operation/step.h"

/* One frame of uint8, uint16 or float32, each channel by itself. Alpha is copied. */
void cn_sobel(cn_device *device, const cn_buffer *in, cn_image_format format, cn_buffer *out);

/* The CPU writes results of this size past its caches. */
enum { CN_SOBEL_STREAMED_BYTES = 16 << 20 };

#endif
