/* What histograms and SURF work on. */
#ifndef CN_SIMILARITY_PIXELS_H
#define CN_SIMILARITY_PIXELS_H

#include "device/device.h"

/* So that a pixel's number fits in 31 bits, in all octaves together. */
enum { CN_MOST_COMPARED_PIXELS = 1 << 29 };

typedef enum cn_side { CN_REFERENCE, CN_COMPARED, CN_SIDES } cn_side;

/* Dense, 8 bits a sample, on the device. */
typedef struct cn_byte_image {
    const cn_buffer *samples;
    int width, height;
    int channels; /* 1 or 3 */
} cn_byte_image;

static inline cornu_status cn_check_compared_size(int width, int height, cn_error *error)
{
    if (width < 1 || height < 1 || (int64_t)width * height > CN_MOST_COMPARED_PIXELS)
        return cn_fail(error, CORNU_ERROR_DATA,
                       "an image of %dx%d cannot be compared: it must have 1 to %d pixels", width,
                       height, CN_MOST_COMPARED_PIXELS);
    return CORNU_OK;
}

#endif
