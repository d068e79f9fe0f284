/* The discrete Fourier transform in double precision, straight from its definition. */
#ifndef CN_TESTS_REFERENCE_DFT_H
#define CN_TESTS_REFERENCE_DFT_H

#include <complex.h>

/* In place and unscaled; `sign` is that of the exponent. */
void reference_dft_2d(double complex *image, int width, int height, int sign);

#endif
