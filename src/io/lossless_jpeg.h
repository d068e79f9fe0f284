/* Lossless JPEG (ITU T.81, annex H), in which cameras compress DNG. libjpeg 6b and 8 lack it. */
#ifndef CN_IO_LOSSLESS_JPEG_H
#define CN_IO_LOSSLESS_JPEG_H

#include "core/error.h"

#include <stddef.h>
#include <stdint.h>

/* Gives the first `count` samples in their stored order. DNG shapes them into tiles by itself,
 * whatever width and components the stream states. */
cornu_status cn_lossless_jpeg_decode(const uint8_t *bytes, size_t size, uint16_t *samples,
                                     size_t count, cn_error *error);

#endif
