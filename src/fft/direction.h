#ifndef CN_FFT_DIRECTION_H
#define CN_FFT_DIRECTION_H

/* The sign of the exponent. Neither direction scales. */
typedef enum cn_fft_direction { CN_FFT_FORWARD = -1, CN_FFT_INVERSE = 1 } cn_fft_direction;

#endif
