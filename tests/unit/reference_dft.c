#include "reference_dft.h"

#include "core/arithmetic.h"
#include "harness.h"

#include <stdlib.h>

/* The sum is split by the length's smallest factor, which keeps long lines affordable. */
static void transform(const double complex *in, size_t stride, int length,
                      const double complex *roots, size_t root_stride, double complex *out)
{
    int parts = length;
    for (int factor = 5; factor >= 2; factor--)
        parts = length % factor == 0 ? factor : parts;
    const int rest = length / parts;
    double complex *partial = malloc((size_t)length * sizeof *partial);
    assert_non_null(partial);
    for (size_t part = 0; part < (size_t)parts; part++)
        if (rest == 1)
            partial[part] = in[part * stride];
        else
            transform(in + part * stride, stride * (size_t)parts, rest, roots,
                      root_stride * (size_t)parts, partial + part * (size_t)rest);
    for (int k = 0; k < length; k++) {
        out[k] = 0;
        for (int part = 0; part < parts; part++)
            out[k] +=
                partial[part * rest + k % rest] * roots[(size_t)(part * k % length) * root_stride];
    }
    free(partial);
}

static void transform_lines(double complex *image, int lines, size_t line_stride, int length,
                            size_t stride, int sign)
{
    double complex *roots = malloc(2 * (size_t)length * sizeof *roots);
    assert_non_null(roots);
    double complex *result = roots + length;
    for (int k = 0; k < length; k++)
        roots[k] = cexp(sign * 2 * CN_PI * I * k / length);
    for (int line = 0; line < lines; line++, image += line_stride) {
        transform(image, stride, length, roots, 1, result);
        for (size_t k = 0; k < (size_t)length; k++)
            image[k * stride] = result[k];
    }
    free(roots);
}

void reference_dft_2d(double complex *image, int width, int height, int sign)
{
    transform_lines(image, height, (size_t)width, width, 1, sign);
    transform_lines(image, width, 1, height, (size_t)width, sign);
}
