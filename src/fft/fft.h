/* Two-dimensional complex transforms of any size, in place, on any device. */
#ifndef CN_FFT_FFT_H
#define CN_FFT_FFT_H

#include "device/device.h"
#include "fft/lengths.h"

/* The sign of the exponent. Neither direction scales. */
typedef enum cn_fft_direction { CN_FFT_FORWARD = -1, CN_FFT_INVERSE = 1 } cn_fft_direction;

typedef struct cn_fft cn_fft;

/* The smallest fast length that is at least `length`; 0 above CN_FFT_MAX_LENGTH. */
int cn_fft_fast_length(int length);

/* Sides go up to CN_FFT_MAX_LENGTH. The plan's buffers belong to the arena. */
cornu_status cn_fft_create(cn_arena *arena, int width, int height, cn_fft **fft, cn_error *error);
void cn_fft_destroy(cn_fft *fft);

/* `data` is `count` dense images, at most 65535, of interleaved float pairs, row by row. */
void cn_fft_run(const cn_fft *fft, cn_buffer *data, int count, cn_fft_direction direction);

#endif
