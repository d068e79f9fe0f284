/* What each pixel sees along z: where it is darkest and where it is sharpest. Sharpness is the
 * Tenengrad, the squared Sobel gradient of the amplitude with weights that sum to 1/2 a side
 * (Taylor 2014, figure 4.4); pixels outside the frame repeat the nearest. Ties go to the first
 * plane. */
#ifndef CN_HOLO_PROJECTION_H
#define CN_HOLO_PROJECTION_H

#include "device/device.h"

/* Each buffer is height x width. */
typedef struct cn_projection {
    cn_device *device;
    int width, height;
    cn_buffer *minimum;         /* float: the least amplitude */
    cn_buffer *minimum_plane;   /* int32 */
    cn_buffer *sharpness;       /* float: the greatest Tenengrad */
    cn_buffer *sharpness_plane; /* int32 */
} cn_projection;

cn_projection cn_projection_create(cn_arena *arena, int width, int height);

/* Adds `count` amplitude planes, numbered from `first`, in rising order. Plane 0 starts anew. */
void cn_projection_add(const cn_projection *projection, const cn_buffer *amplitudes, int first,
                       int count);

#endif
