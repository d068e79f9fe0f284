/* The slowly varying part of an image, such as the profile of a beam.
 *
 * Pixels are averaged in cells. Each cell then takes the value of a straight line fitted to its
 * neighbours with Gaussian weights, along each axis in turn. Away from the edges that is a Gaussian
 * blur; at the edges it follows a slope where a blur would bend. Pixels that are not finite are
 * left out. Kernels read the result with smooth_at, from smooth.clh. */
#ifndef CN_IMAGE_SMOOTH_H
#define CN_IMAGE_SMOOTH_H

#include "device/device.h"

typedef struct cn_smooth {
    cn_device *device;
    int width, height; /* of the image */
    int columns, rows; /* of the cells */
    float sigma;       /* pixels */
    cn_buffer *cells;  /* rows x columns pairs of floats: value, and number of pixels counted */
    cn_buffer *mean;   /* one float: the mean of the whole image */
    cn_buffer *strips, *half_smoothed;
} cn_smooth;

/* It is meant for a sigma of at least a hundredth of the image's size. */
cn_smooth cn_smooth_create(cn_arena *arena, int width, int height, double sigma);

/* `image` is height x width floats. */
void cn_smooth_run(const cn_smooth *smooth, const cn_buffer *image);

/* Its two halves. `means` is laid out as `cells`, and may be that. The first sets `mean` too. */
void cn_smooth_pool(const cn_smooth *smooth, const cn_buffer *image, cn_buffer *means);
void cn_smooth_blur(const cn_smooth *smooth, const cn_buffer *means);

#endif
