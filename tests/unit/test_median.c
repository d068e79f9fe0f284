#include "harness.h"

#include "image/median.h"

#include <stdlib.h>

enum { WIDTH = 131 };

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void set_value(cornu_array *frame, size_t index, double value)
{
    void *data = frame->data;
    switch (frame->dtype) {
    case CORNU_UINT8:
    case CORNU_INT8:
        ((uint8_t *)data)[index] = (uint8_t)(int)value;
        break;
    case CORNU_UINT16:
    case CORNU_INT16:
        ((uint16_t *)data)[index] = (uint16_t)(int)value;
        break;
    case CORNU_UINT32:
    case CORNU_INT32:
        ((int32_t *)data)[index] = (int32_t)value;
        break;
    case CORNU_FLOAT32:
        ((float *)data)[index] = (float)value;
        break;
    default:
        ((double *)data)[index] = value;
    }
}

static cornu_array *new_frame(cornu_dtype dtype, size_t height)
{
    cornu_array *frame = NULL;
    assert_ok(cn_array_create(dtype, (size_t[]){1, height, WIDTH, 1}, &frame, &test_error));
    return frame;
}

static void check_against_sorting(const cn_device *device, cornu_dtype dtype, size_t count,
                                  size_t height)
{
    cornu_array *frames[CN_MEDIAN_MOST];
    cn_frame_set set = {.count = count};
    for (size_t i = 0; i < count; i++)
        set.frames[i] = frames[i] = new_frame(dtype, height);
    double *wanted = malloc(height * WIDTH * sizeof *wanted);
    assert_non_null(wanted);
    uint64_t seed = count;
    double first_sum = 0;
    for (size_t pixel = 0; pixel < height * WIDTH; pixel++) {
        double values[CN_MEDIAN_MOST] = {0};
        for (size_t i = 0; i < count; i++) {
            values[i] = (int)(256 * random_uniform(&seed)) - (dtype >= CORNU_INT8 ? 128 : 0);
            set_value(frames[i], pixel, values[i]);
        }
        first_sum += values[0];
        qsort(values, count, sizeof *values, compare_doubles);
        wanted[pixel] = (values[(count - 1) / 2] + values[count / 2]) / 2;
    }
    cornu_array *median = new_frame(CORNU_FLOAT32, height);
    cn_median(device, &set, false, NULL, 0, median);
    assert_close(median->data, wanted, height * WIDTH, 0, "median");
    assert_true(cn_frame_level(set.frames[0]) == first_sum / (double)(height * WIDTH));
    cornu_array_release(median);
    free(wanted);
    for (size_t i = 0; i < count; i++)
        cornu_array_release(frames[i]);
}

DEVICE_TEST(every_count_matches_sorting)
{
    for (size_t count = 1; count <= CN_MEDIAN_MOST; count += small_cases_only() ? 127 : 1)
        check_against_sorting(arena->device, CORNU_UINT16, count, 1);
}

DEVICE_TEST(every_type_matches_sorting)
{
    for (cornu_dtype dtype = CORNU_UINT8; dtype <= CORNU_FLOAT64; dtype++)
        check_against_sorting(arena->device, dtype, 6, 67);
}

/* With five of seven frames unlit, a plain median would be dark. */
DEVICE_TEST(unlit_frames_are_left_out)
{
    static const double power[] = {0, 1, 0, 0, 3, 0, 0};
    cornu_array *frames[CN_COUNT(power)];
    cn_frame_set set = {.count = CN_COUNT(power)};
    double wanted[WIDTH];
    for (size_t i = 0; i < set.count; i++) {
        set.frames[i] = frames[i] = new_frame(CORNU_FLOAT32, 1);
        for (size_t x = 0; x < WIDTH; x++) {
            set_value(frames[i], x, 50 + power[i] * (double)x);
            wanted[x] = 50 + 4.0 / 7 * (double)x;
        }
        set.levels[i] = cn_frame_level(frames[i]);
    }
    cornu_array *median = new_frame(CORNU_FLOAT32, 1);
    cn_median(arena->device, &set, true, frames[0], 50, median);
    assert_close(median->data, wanted, WIDTH, 1e-6, "median");
    cornu_array_release(median);
    for (size_t i = 0; i < set.count; i++)
        cornu_array_release(frames[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_count_matches_sorting),
                                       cmocka_unit_test(every_type_matches_sorting),
                                       cmocka_unit_test(unlit_frames_are_left_out)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
