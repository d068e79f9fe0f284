/* Wherever an operation is cancelled, it stops cleanly, and gives the usual result afterwards. */
#include "harness.h"

#include "core/table.h"
#include "operation/operation.h"

#include <cornu/cornu.h>
#include <stdio.h>
#include <string.h>

#define LIGHT "wavelength=632.8nm pixel=2um z=300um:600um "

/* An operation, and its parameters as NAME=VALUE. */
static const char *const cases[][2] = {
    {"holo.detect", LIGHT},
    {"holo.detect", LIGHT "method=quick"},
    {"holo.detect", LIGHT "method=threshold"},
    {"holo.reconstruct", LIGHT "kind=all-in-focus"},
    {"holo.focus", LIGHT},
    {"cnn.run", "template=HoleFiller"},
    {"speckle.flow", "window=5"},
    {"filter.blur", "sigma=2"},
#ifndef CN_WITHOUT_SURF
    {"match", ""},
#endif
};

typedef struct countdown {
    cornu_context *context;
    size_t polls, last;
} countdown;

/* It sets the clock back, so that it is asked at every chance. */
static int count_down(void *argument)
{
    countdown *self = argument;
    self->context->cancel.polled_s = 0;
    return ++self->polls == self->last;
}

static cornu_operation *create(cornu_context *context, const char *name, const char *settings)
{
    cornu_operation *operation = NULL;
    char key[64], value[64];
    assert_ok(cornu_operation_create(context, name, &operation));
    for (int used = 0; sscanf(settings, " %63[^=]=%63s%n", key, value, &used) == 2;
         settings += used)
        assert_ok(cornu_operation_set(operation, key, value));
    return operation;
}

static uint32_t add_bytes(uint32_t sum, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        sum = 31 * sum + ((const unsigned char *)bytes)[i];
    return sum;
}

/* `sum` is a checksum of the first result. */
static cornu_status run(cornu_operation *operation, cornu_array *frame, uint32_t *sum)
{
    cornu_array *image = NULL;
    cornu_table *table = NULL;
    cornu_operation_reset(operation);
    if (strcmp(operation->descriptor->name, "match") == 0)
        CN_TRY(cornu_operation_push(operation, "reference", frame));
    CN_TRY(cornu_operation_push(operation, NULL, frame));
    CN_TRY(operation->descriptor->outputs[0].type == CN_IMAGE
               ? cornu_operation_pull(operation, NULL, &image)
               : cornu_operation_pull_table(operation, NULL, &table));
    assert_true(image || table);
    *sum = 0;
    if (image) {
        assert_ok(cn_array_host(image, &test_error));
        *sum = add_bytes(0, image->data, cn_array_frame_bytes(image));
    }
    for (size_t i = 0; table && i < table->column_count; i++)
        if (table->columns[i].type != CORNU_COLUMN_TEXT)
            *sum = add_bytes(*sum, table->columns[i].cells, table->rows * sizeof(double));
    cornu_array_release(image);
    cornu_table_release(table);
    return CORNU_OK;
}

static void every_family_stops_cleanly(void **state)
{
    (void)state;
    cornu_context *context = cornu_context_create();
    assert_ok(cornu_context_set(context, "device", "cpu"));
    cornu_operation *simulator =
        create(context, "holo.simulate", LIGHT "size=64x64 count=3 diameter=12um noise=0.01");
    cornu_array *frame = NULL;
    assert_ok(cornu_operation_flush(simulator));
    assert_ok(cornu_operation_pull(simulator, NULL, &frame));
    countdown counter = {context};
    cornu_context_on_poll(context, count_down, &counter);
    for (size_t i = 0; i < CN_COUNT(cases); i++) {
        cornu_operation *operation = create(context, cases[i][0], cases[i][1]);
        uint32_t wanted = 0, found = 0;
        counter = (countdown){context};
        context->cancel.polled_s = 0;
        assert_ok(run(operation, frame, &wanted));
        const size_t chances = counter.polls;
        assert_true(chances > 2);
        for (size_t last = 1; last <= chances;
             last += 1 + chances / (small_cases_only() ? 10 : 50)) {
            counter = (countdown){context, 0, last};
            /* The first run may have had more chances, as it allocated what is kept. */
            const cornu_status status = run(operation, frame, &found);
            assert_int_equal(status, counter.polls >= last ? CORNU_ERROR_STOPPED : CORNU_OK);
        }
        counter = (countdown){context};
        assert_ok(run(operation, frame, &found));
        assert_int_equal(found, wanted);
        cornu_operation_release(operation);
    }
    cornu_array_release(frame);
    cornu_operation_release(simulator);
    cornu_context_release(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_family_stops_cleanly)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
