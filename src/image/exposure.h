/* How a frame was exposed, and whether it carries a pattern of 2x2 pixels: a colour camera's
 * mosaic, or a sensor whose odd and even rows or columns differ in gain. Both are judged from a few
 * thousand patches. */
#ifndef CN_IMAGE_EXPOSURE_H
#define CN_IMAGE_EXPOSURE_H

#include "core/array.h"
#include "device/device.h"
#include "image/mosaic.h"

/* Of the light, which is the frame less the dark frame. */
typedef struct cn_exposure {
    bool is_known; /* not in a frame that is too small, or has too few numbers */
    double mean, magnitude, deviation;
    double correlation;    /* of diagonal neighbours, which noise and banding leave at 0 */
    double dark;           /* the dark frame's mean */
    double top, top_share; /* the greatest recorded value, and the share of pixels that have it */
    bool has_pattern;
    cn_mosaic_map map; /* that takes it out */
} cn_exposure;

typedef struct cn_photometer {
    cn_device *device;
    int width, height, columns, rows;
    cn_buffer *patches;
    float *light, *dark; /* on the host */
} cn_photometer;

/* Clear it also after a failure. */
cornu_status cn_photometer_create(cn_arena *arena, int width, int height, cn_photometer *meter,
                                  cn_error *error);
void cn_photometer_clear(cn_photometer *meter);

/* Images are height x width floats. Both calls wait for the device. */
cornu_status cn_photometer_take_dark(cn_photometer *meter, const cn_buffer *dark, cn_error *error);
cornu_status cn_photometer_measure(cn_photometer *meter, const cn_buffer *light,
                                   cn_exposure *exposure, cn_error *error);

/* The same of a dense host frame of real values in one channel, with no dark frame. */
cornu_status cn_exposure_of(const cornu_array *frame, cn_exposure *exposure, cn_error *error);

/* In place. Pixels that hold next to no light take the mean of their nearest that do. */
void cn_remove_pattern(cn_device *device, cn_mosaic_map map, int width, int height,
                       cn_buffer *light);

#endif
