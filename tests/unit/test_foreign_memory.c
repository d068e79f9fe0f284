/* Arrays over a caller's CUDA memory, and the medians that a caller can ask for. */
#include "harness.h"
#include "operation/context.h"

#include <cornu/job.h>

enum { WIDTH = 64, HEIGHT = 8, PIXELS = WIDTH * HEIGHT };
static const size_t shape[CORNU_AXES] = {1, HEIGHT, WIDTH, 1};

static cornu_array *edges_of(cornu_context *context, cornu_array *image)
{
    cornu_operation *sobel = NULL;
    cornu_array *edges = NULL;
    assert_ok(cornu_operation_create(context, "filter.sobel", &sobel));
    assert_ok(cornu_operation_push(sobel, NULL, image));
    assert_ok(cornu_operation_pull(sobel, NULL, &edges));
    cornu_operation_release(sobel);
    cornu_array_release(image);
    return edges;
}

static void compare_with_host(cornu_context *context, char *address, uint8_t *pixels)
{
    cornu_array *foreign = NULL, *host = NULL;
    assert_ok(cornu_array_wrap_cuda(context, address, CORNU_UINT8, shape, &foreign));
    assert_ptr_equal(cornu_array_cuda_data(foreign), address);
    assert_ok(cornu_array_wrap(context, pixels, CORNU_UINT8, shape, NULL, &host));
    assert_null(cornu_array_cuda_data(host));
    assert_ok(cornu_context_join_cuda(context, NULL));

    cornu_array *found = edges_of(context, foreign), *wanted = edges_of(context, host);
    void *found_pixels = NULL, *wanted_pixels = NULL;
    assert_non_null(cornu_array_cuda_data(found));
    assert_ok(cornu_array_data(context, found, &found_pixels));
    assert_ok(cornu_array_data(context, wanted, &wanted_pixels));
    assert_memory_equal(found_pixels, wanted_pixels, PIXELS);
    cornu_array_release(found);
    cornu_array_release(wanted);
}

DEVICE_TEST(cuda_memory_is_read_at_any_alignment_and_refused_elsewhere)
{
    uint8_t pixels[PIXELS + 1];
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof pixels; i++)
        pixels[i] = (uint8_t)(40 * random_uniform(&seed));
    cornu_context *context = cornu_context_create();
    assert_ok(cornu_context_set(context, "device", arena->device->info.identifier));
    cornu_array *refused = NULL;
    assert_int_equal(cornu_array_wrap_cuda(context, pixels, CORNU_UINT8, shape, &refused),
                     CORNU_ERROR_USAGE);
    if (arena->device->info.kind == CN_CUDA) {
        const cn_buffer *buffer = cn_arena_upload(arena, pixels, sizeof pixels);
        for (int offset = 0; offset < 2; offset++)
            compare_with_host(context, (char *)buffer->memory + offset, pixels + offset);
    } else {
        assert_int_equal(cornu_context_join_cuda(context, NULL), CORNU_ERROR_USAGE);
    }
    cornu_context_release(context);
}

static void a_median_evens_out_light_and_refuses_unlike_frames(void **state)
{
    (void)state;
    /* Above the dark level of 10, the frames are 1:3 at three brightnesses, or 3:1. */
    uint8_t pixels[][2] = {{20, 40}, {40, 100}, {70, 30}, {10, 10}};
    cornu_context *context = cornu_context_create();
    cornu_array *frames[5] = {0}, *median = NULL;
    assert_ok(cornu_context_set(context, "device", "cpu"));
    for (int i = 0; i < 5; i++)
        assert_ok(cornu_array_wrap(context, pixels[i % 4], CORNU_UINT8,
                                   (size_t[]){1, 1, i < 4 ? 2 : 1, 1}, NULL, &frames[i]));
    for (int is_lit = 0; is_lit < 2; is_lit++) {
        void *values = NULL;
        assert_ok(cornu_median(context, frames, 3, is_lit, frames[3], &median));
        assert_ok(cornu_array_data(context, median, &values));
        assert_close(values, is_lit ? (double[]){30, 70} : (double[]){40, 40}, 2, 1e-6, "median");
        cornu_array_release(median);
    }
    assert_int_equal(cornu_median(context, frames, 5, 1, NULL, &median), CORNU_ERROR_DATA);
    assert_int_equal(cornu_median(context, frames, 3, 1, frames[4], &median), CORNU_ERROR_DATA);
    assert_int_equal(cornu_median(context, frames, 0, 1, NULL, &median), CORNU_ERROR_USAGE);
    for (int i = 0; i < 5; i++)
        cornu_array_release(frames[i]);
    cornu_context_release(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cuda_memory_is_read_at_any_alignment_and_refused_elsewhere),
        cmocka_unit_test(a_median_evens_out_light_and_refuses_unlike_frames),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
