/* The engine behind push and pull, driven through an operation that repeats each frame. */
#include "harness.h"
#include "operation/operation.h"

#include <stdlib.h>
#include <string.h>
#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

enum { SIDE = 3, PIXELS = SIDE * SIDE, FRAMES = 4, POISON = 255 };

static cornu_status repeat_frame(cn_step *step, void *state)
{
    (void)state;
    const cn_buffer *pixels = NULL;
    const void *host = NULL;
    cornu_array *copy = NULL;
    CN_TRY(cn_step_input(step, 0, &pixels));
    CN_TRY(cn_step_output(step, 0, cn_step_format(step, 0), &copy));
    cn_buffer_copy(step->device, copy->buffer, 0, pixels, 0, PIXELS);
    CN_TRY(cn_step_input_host(step, 0, &host));
    if (*(const uint8_t *)host == POISON)
        return cn_fail(step->error, CORNU_ERROR_DATA, "poisoned");
    step->more = (double)step->piece + 1 < cn_step_value(step, "times")->number;
    return CORNU_OK;
}

static const cornu_descriptor repeat = {
    .name = "repeat",
    .inputs = (const cornu_field[]){{"frames", CN_IMAGE, CN_REQUIRED}, {0}},
    .outputs = (const cornu_field[]){{"copies", CN_IMAGE}, {0}},
    .parameters = (const cornu_field[]){{"times", CN_INTEGER, .default_value = "1"}, {0}},
    .process = repeat_frame,
};

typedef struct fixture {
    cornu_context *context;
    cornu_operation *operation;
    uint8_t pixels[FRAMES * PIXELS];
    cornu_array *frames;
} fixture;

static fixture *set_up(const char *device)
{
    fixture *test = calloc(1, sizeof *test);
    assert_non_null(test);
    for (size_t i = 0; i < sizeof test->pixels; i++)
        test->pixels[i] = (uint8_t)i;
    test->context = cornu_context_create();
    assert_ok(cornu_context_set(test->context, "device", device));
    assert_ok(cn_operation_create(test->context, &repeat, &test->operation));
    assert_ok(cornu_array_wrap(test->context, test->pixels, CORNU_UINT8,
                               (size_t[]){FRAMES, SIDE, SIDE, 1}, NULL, &test->frames));
    return test;
}

/* The context goes first: the order must not matter. */
static void tear_down(fixture *test)
{
    cornu_context_release(test->context);
    cornu_operation_release(test->operation);
    cornu_array_release(test->frames);
    free(test);
}

static const uint8_t *pull(const fixture *test, cornu_array **result)
{
    void *data = NULL;
    assert_ok(cornu_operation_pull(test->operation, NULL, result));
    if (*result)
        assert_ok(cornu_array_data(test->context, *result, &data));
    return data;
}

DEVICE_TEST(a_batch_comes_out_in_order_in_memory_that_is_used_again)
{
    fixture *test = set_up(arena->device->info.identifier);
    assert_ok(cornu_operation_set(test->operation, "times", "2"));
    assert_ok(cornu_operation_push(test->operation, NULL, test->frames));
    const void *first = NULL;
    cornu_array *result = NULL;
    for (size_t i = 0; i < (size_t)2 * FRAMES; i++) {
        const uint8_t *data = pull(test, &result);
        assert_memory_equal(data, test->pixels + i / 2 * PIXELS, PIXELS);
        assert_int_equal(cornu_array_get(result, "frame"), i / 2);
        first = first ? first : data;
        assert_ptr_equal(data, first);
        cornu_array_release(result);
    }
    assert_null(pull(test, &result));
    tear_down(test);
}

DEVICE_TEST(results_that_are_held_or_not_yet_pulled_stay_whole)
{
    enum { PUSHES = 5 };
    fixture *test = set_up(arena->device->info.identifier);
    cornu_array *results[PUSHES * FRAMES];
    const uint8_t *data[PUSHES * FRAMES];
    for (int i = 0; i < PUSHES; i++)
        assert_ok(cornu_operation_push(test->operation, NULL, test->frames));
    for (size_t i = 0; i < CN_COUNT(results); i++)
        data[i] = pull(test, &results[i]);
    tear_down(test);
    for (size_t i = 0; i < CN_COUNT(results); i++) {
        assert_int_equal(data[i][1], i % FRAMES * PIXELS + 1);
        cornu_array_release(results[i]);
    }
}

DEVICE_TEST(strides_may_transpose_and_flip)
{
    fixture *test = set_up(arena->device->info.identifier);
    cornu_array *turned = NULL;
    cornu_array *result = NULL;
    assert_ok(cornu_array_wrap(test->context, test->pixels + 6, CORNU_UINT8,
                               (size_t[]){1, SIDE, SIDE, 1}, (ptrdiff_t[]){0, 1, -SIDE, 0},
                               &turned));
    assert_ok(cornu_operation_push(test->operation, NULL, turned));
    assert_memory_equal(pull(test, &result), ((uint8_t[]){6, 3, 0, 7, 4, 1, 8, 5, 2}), PIXELS);
    cornu_array_release(result);
    cornu_array_release(turned);
    tear_down(test);
}

static void a_failed_frame_leaves_no_result_and_the_stream_goes_on(void **state)
{
    (void)state;
    fixture *test = set_up("cpu");
    cornu_array *result = NULL;
    test->pixels[0] = POISON;
    assert_int_equal(cornu_operation_push(test->operation, NULL, test->frames), CORNU_ERROR_DATA);
    assert_null(pull(test, &result));
    test->pixels[0] = 7;
    assert_ok(cornu_operation_push(test->operation, NULL, test->frames));
    assert_int_equal(*pull(test, &result), 7);
    cornu_array_release(result);
    tear_down(test);
}

static void another_size_needs_a_reset(void **state)
{
    (void)state;
    fixture *test = set_up("cpu");
    cornu_array *row = NULL;
    assert_ok(cornu_array_wrap(test->context, test->pixels, CORNU_UINT8,
                               (size_t[]){1, 1, PIXELS, 1}, NULL, &row));
    assert_ok(cornu_operation_push(test->operation, NULL, test->frames));
    assert_int_equal(cornu_operation_push(test->operation, NULL, row), CORNU_ERROR_DATA);
    assert_non_null(strstr(cornu_context_error(test->context), "9x1"));
    cornu_operation_reset(test->operation);
    assert_ok(cornu_operation_push(test->operation, NULL, row));
    assert_ok(cornu_operation_flush(test->operation));
    assert_int_equal(cornu_operation_push(test->operation, NULL, row), CORNU_ERROR_USAGE);
    cornu_array_release(row);
    tear_down(test);
}

static void what_does_not_apply_is_refused(void **state)
{
    (void)state;
    const cornu_descriptor choosy = {
        .name = "choosy",
        .outputs = (const cornu_field[]){{"main", CN_TABLE},
                                         {"extra", CN_IMAGE, .applies = "method=fit"},
                                         {0}},
        .parameters = (const cornu_field[]){
            {"method", CN_CHOICE, .choices = "fit|quick|plain", .default_value = "fit"},
            {"rounds", CN_INTEGER, .default_value = "3", .applies = "method=fit|quick"},
            {0}}};
    cornu_context *context = cornu_context_create();
    cornu_operation *operation = NULL;
    assert_ok(cn_operation_create(context, &choosy, &operation));
    assert_ok(cornu_operation_set(operation, "rounds", "3"));
    assert_ok(cornu_operation_request(operation, "extra"));
    assert_ok(cornu_operation_check(operation));
    assert_ok(cornu_operation_set(operation, "method", "quick"));
    assert_true(cornu_operation_applies(operation, "rounds"));
    assert_int_equal(cornu_operation_check(operation), CORNU_ERROR_USAGE);
    assert_string_equal(cornu_context_error(context),
                        "extra: it applies only where method is fit, and that is quick");
    assert_ok(cornu_operation_set(operation, "method", "plain"));
    assert_false(cornu_operation_applies(operation, "rounds"));
    assert_int_equal(cornu_operation_check(operation), CORNU_ERROR_USAGE);
    assert_non_null(strstr(cornu_context_error(context), "rounds: "));
    cornu_operation_release(operation);
    cornu_context_release(context);
}

static void add_index(void *total, size_t index, int worker)
{
    (void)worker;
    atomic_fetch_add((atomic_size_t *)total, index);
}

static bool pool_adds_up(cn_pool *pool)
{
    atomic_size_t total = 0;
    for (int round = 0; round < 100; round++)
        cn_pool_run(pool, 101, add_index, &total);
    return total == (size_t)100 * 5050;
}

DEVICE_TEST(a_forked_child_keeps_the_threads_and_is_refused_the_gpu)
{
    cn_device *device = arena->device;
    assert_true(pool_adds_up(device->pool));
#ifndef _WIN32
    if (is_under_qemu())
        skip();
    const pid_t child = fork();
    if (child == 0) {
        alarm(20);
        const bool refused = cn_device_finish(device, &test_error) == CORNU_ERROR_DEVICE;
        _exit(pool_adds_up(device->pool) && refused == (device->info.kind != CN_CPU) ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_batch_comes_out_in_order_in_memory_that_is_used_again),
        cmocka_unit_test(results_that_are_held_or_not_yet_pulled_stay_whole),
        cmocka_unit_test(strides_may_transpose_and_flip),
        cmocka_unit_test(a_failed_frame_leaves_no_result_and_the_stream_goes_on),
        cmocka_unit_test(another_size_needs_a_reset),
        cmocka_unit_test(what_does_not_apply_is_refused),
        cmocka_unit_test(a_forked_child_keeps_the_threads_and_is_refused_the_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
