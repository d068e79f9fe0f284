/* Every way of transforming agrees with the definition. */
#include "core/text.h"
#include "fft/fft.h"
#include "harness.h"
#include "reference_dft.h"

#include <stdlib.h>

enum { IMAGES = 2 };

static void check_direction(cn_arena *arena, const cn_fft *fft, int width, int height,
                            cn_fft_direction direction)
{
    const size_t points = (size_t)width * (size_t)height;
    const size_t floats = points * 2 * IMAGES;
    float *input = random_floats(floats, points);
    double complex *wanted = malloc(IMAGES * points * sizeof *wanted);
    assert_non_null(wanted);
    for (size_t i = 0; i < IMAGES * points; i++)
        wanted[i] = input[2 * i] + I * input[2 * i + 1];
    for (size_t image = 0; image < IMAGES; image++)
        reference_dft_2d(wanted + image * points, width, height, direction);

    cn_buffer *data = cn_arena_upload(arena, input, floats * sizeof *input);
    cn_fft_run(fft, data, IMAGES, direction);
    float *got = download(data, floats * sizeof *got);
    char what[64];
    assert_close(got, (const double *)wanted, floats, 1e-6,
                 cn_format(what, sizeof what, "%dx%d, sign %d", width, height, direction));
    free(got);
    free(wanted);
    free(input);
}

static void check(cn_arena *arena, int width, int height)
{
    cn_fft *fft = NULL;
    assert_ok(cn_fft_create(arena, width, height, &fft, &test_error));
    check_direction(arena, fft, width, height, CN_FFT_FORWARD);
    check_direction(arena, fft, width, height, CN_FFT_INVERSE);
    cn_fft_destroy(fft);
    cn_arena_clear(arena);
}

DEVICE_TEST(fast_lengths_along_rows_and_columns)
{
    static const int lengths[] = {CN_FFT_LENGTHS};
    for (size_t i = 0; i < CN_COUNT(lengths); i++)
        if (is_worth_building(arena->device, lengths[i])) {
            check(arena, lengths[i], 3);
            check(arena, 9, lengths[i]);
        }
}

DEVICE_TEST(other_lengths_of_small_factors)
{
    check(arena, 1, 1);
    check(arena, 30, 32);
    check(arena, 1, 50);
    if (!small_cases_only()) {
        check(arena, 1600, 27);
        check(arena, 24, 1200);
    }
}

DEVICE_TEST(lengths_with_large_primes)
{
    check(arena, 7, 13);
    if (!small_cases_only()) {
        check(arena, 509, 31);
        check(arena, 2, 8204); /* its convolution is longer than any fast length */
    }
}

static void fast_length_rounds_up(void **state)
{
    (void)state;
    assert_int_equal(cn_fft_fast_length(1024), 1024);
    assert_int_equal(cn_fft_fast_length(1025), 1280);
    assert_int_equal(cn_fft_fast_length(CN_FFT_MAX_LENGTH + 1), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fast_lengths_along_rows_and_columns),
        cmocka_unit_test(other_lengths_of_small_factors),
        cmocka_unit_test(lengths_with_large_primes),
        cmocka_unit_test(fast_length_rounds_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
