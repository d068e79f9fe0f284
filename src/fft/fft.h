/* Two-dimensional complex transforms of any size, in place, on any device. */
#ifndef CN_FFT_FFT_H
#define CN_FFT_FFT_H

#include "device/device.h"
#include "fft/direction.h"
#include "fft/fast_length.h"

typedef struct cn_fft cn_fft;

/* Sides go up to CN_FFT_MAX_LENGTH. The plan's buffers belong to the arena. */
cornu_status cn_fft_create(cn_arena *arena, int width, int height, cn_fft **fft, cn_error *error);
void cn_fft_destroy(cn_fft *fft);

/* `data` is `count` dense images, at most 65535, of interleaved float pairs, row by row. */
void cn_fft_run(const cn_fft *fft, cn_buffer *data, int count, cn_fft_direction direction);

#endif
