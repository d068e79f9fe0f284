/* The transform along one axis of an image, at any length, by the best way that a device has. */
#ifndef CN_FFT_AXIS_H
#define CN_FFT_AXIS_H

#include "device/device.h"
#include "fft/direction.h"

typedef struct cn_axis cn_axis;

/* An image is [outer][length][inner] complex numbers, where outer or inner is 1. */
cornu_status cn_axis_create(cn_arena *arena, int outer, int length, int inner, cn_axis **axis,
                            cn_error *error);
void cn_axis_destroy(cn_axis *axis);
void cn_axis_run(const cn_axis *axis, cn_buffer *data, int images, cn_fft_direction direction);

#endif
