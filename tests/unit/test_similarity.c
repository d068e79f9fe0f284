/* Colour histograms, and the metric's answers at its edges. */
#include "harness.h"
#include "similarity/histogram.h"
#include "similarity/metric.h"

#include <math.h>
#include <stdlib.h>

DEVICE_TEST(every_pixel_is_counted_in_its_bin)
{
    const int width = small_cases_only() ? 67 : 613, height = small_cases_only() ? 65 : 431;
    const size_t pixels = (size_t)width * height;
    uint8_t *samples = malloc(pixels * 3);
    uint64_t seed = 1;
    for (size_t i = 0; i < pixels * 3; i++)
        samples[i] = (uint8_t)(256 * random_uniform(&seed));
    for (size_t channels = 1; channels <= 3; channels += 2) {
        cn_colour_counts wanted = {0}, got;
        for (const uint8_t *pixel = samples; pixel < samples + pixels * channels; pixel += channels)
            wanted.bins[pixel[0] / 32 * 64 + pixel[channels / 2] / 32 * 8 +
                        pixel[channels - 1] / 32]++;
        const cn_byte_image image = {cn_arena_upload(arena, samples, pixels * channels), width,
                                     height, (int)channels};
        assert_ok(cn_count_colours(arena->device, image, poisoned_buffer(arena, sizeof got), &got,
                                   &test_error));
        assert_memory_equal(&got, &wanted, sizeof got);
    }
    free(samples);
}

static void the_distance_depends_on_shares_alone(void **state)
{
    (void)state;
    const cn_colour_counts a = {{1, 3}}, thrice = {{3, 9}}, b = {{3, 1}}, apart = {{0, 0, 5}};
    assert_true(cn_bhattacharyya_distance(&a, &thrice) == 0);
    assert_true(fabs(cn_bhattacharyya_distance(&a, &b) - sqrt(1 - sqrt(3) / 2)) < 1e-15);
    assert_true(fabs(cn_bhattacharyya_distance(&a, &apart) - 1) < 1e-15);
}

enum { SIDE = 56 };

static cn_similarity compare(cn_comparer *comparer, const uint8_t *image, int side)
{
    cn_similarity found;
    assert_ok(cn_comparer_compare_rgb(comparer, image, side, side, &found, &test_error));
    return found;
}

DEVICE_TEST(repeated_and_plain_images_have_defined_answers)
{
    if (small_cases_only() && arena->device->info.kind != CN_CPU)
        return; /* slow on a simulator, which meets the same kernels in test_surf */
    static uint8_t dots[SIDE * SIDE * 3], plain[SIDE * SIDE * 3];
    for (int i = 0; i < SIDE * SIDE * 3; i++)
        dots[i] = i / 3 % SIDE % 14 < 6 && i / 3 / SIDE % 14 < 6 ? 255 : 0;
    cn_comparer *comparer;
    assert_ok(cn_comparer_create(arena->device, &comparer, &test_error));

    assert_ok(cn_comparer_set_rgb(comparer, dots, SIDE, SIDE, &test_error));
    const cn_similarity itself = compare(comparer, dots, SIDE), lost = compare(comparer, plain, 1);
    assert_ok(cn_comparer_set_rgb(comparer, plain, SIDE, SIDE, &test_error));
    const cn_similarity both_plain = compare(comparer, plain, 1);
    assert_true(itself.histogram_distance == 0 && cn_is_similar(itself, 0, 1));
    assert_true(both_plain.histogram_distance == 0 && cn_is_similar(both_plain, 0, 1));
    assert_false(cn_is_similar(lost, 0.1, 0));
    if (CN_HAS_SURF) {
        assert_true(itself.matches > 0 && itself.keypoint_ratio == 1);
        assert_true(lost.keypoint_ratio == 0 && both_plain.keypoint_ratio == 1);
    } else {
        assert_true(isnan(itself.keypoint_ratio));
    }
    assert_int_equal(cn_comparer_set_rgb(comparer, plain, 0, 5, &test_error), CORNU_ERROR_DATA);
    cn_comparer_release(comparer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pixel_is_counted_in_its_bin),
        cmocka_unit_test(the_distance_depends_on_shares_alone),
        cmocka_unit_test(repeated_and_plain_images_have_defined_answers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
