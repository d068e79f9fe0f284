/* The smooth part of an image, against closed forms. */
#include "core/arithmetic.h"
#include "harness.h"
#include "image/smooth.h"

#include <math.h>
#include <stdlib.h>

/* Cells of 7 x 7 pixels. */
enum { WIDTH = 203, HEIGHT = 77, SIGMA = 21, COLUMNS = 29, ROWS = 11 };

typedef double (*picture)(double x, double y);

static double slope(double x, double y)
{
    return 100 + 0.3 * x - 0.5 * y;
}

static double wave(double x, double y)
{
    (void)y;
    return cos(2 * CN_PI * (x - 101) / 100);
}

static double level_with_holes(double x, double y)
{
    return x < 20 && y < 9 ? NAN : x == 100 ? INFINITY : 5;
}

/* Gives the cells' pairs, and the mean. */
static float *smooth_picture(cn_arena *arena, picture value_at, float *mean)
{
    static float image[HEIGHT][WIDTH];
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            image[y][x] = (float)value_at(x, y);
    const cn_smooth smooth = cn_smooth_create(arena, WIDTH, HEIGHT, SIGMA);
    assert_int_equal(smooth.columns, COLUMNS);
    assert_int_equal(smooth.rows, ROWS);
    cn_smooth_run(&smooth, cn_arena_upload(arena, image, sizeof image));
    assert_ok(cn_buffer_read(arena->device, smooth.mean, 0, mean, sizeof *mean, &test_error));
    return download(smooth.cells, sizeof(float[ROWS][COLUMNS][2]));
}

DEVICE_TEST(a_slope_is_kept_up_to_the_edges)
{
    float mean;
    float(*cells)[COLUMNS][2] = (float(*)[COLUMNS][2])smooth_picture(arena, slope, &mean);
    assert_float_equal(mean, slope(101, 38), 1e-3);
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++)
            assert_float_equal(cells[row][column][0], slope(7 * column + 3, 7 * row + 3), 2e-3);
    free(cells);
}

DEVICE_TEST(a_wave_fades_as_in_a_gaussian_blur)
{
    float mean;
    float(*cells)[COLUMNS][2] = (float(*)[COLUMNS][2])smooth_picture(arena, wave, &mean);
    const double variance = SIGMA * SIGMA + (7 * 7 - 1) / 12.0;
    assert_float_equal(cells[2][14][0], exp(-2 * CN_PI * CN_PI * variance / (100 * 100)), 1e-3);
    free(cells);
}

DEVICE_TEST(pixels_without_a_number_are_left_out)
{
    float mean;
    float *cells = smooth_picture(arena, level_with_holes, &mean);
    assert_float_equal(mean, 5, 1e-5);
    for (size_t cell = 0; cell < (size_t)ROWS * COLUMNS; cell++)
        assert_true(fabsf(cells[2 * cell] - 5) < 1e-4f);
    free(cells);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_slope_is_kept_up_to_the_edges),
                                       cmocka_unit_test(a_wave_fades_as_in_a_gaussian_blur),
                                       cmocka_unit_test(pixels_without_a_number_are_left_out)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
