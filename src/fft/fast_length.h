#ifndef CN_FFT_FAST_LENGTH_H
#define CN_FFT_FAST_LENGTH_H

#include "fft/lengths.h"

/* The smallest fast length that is at least `length`; 0 above CN_FFT_MAX_LENGTH. */
int cn_fft_fast_length(int length);

#endif
