/* Pixels of every type become the floats that a cast gives. */
#include "harness.h"
#include "image/convert.h"

#include <stdlib.h>

enum { WIDTH = 37, HEIGHT = 5, FRAMES = 2, PIXELS = WIDTH * HEIGHT * FRAMES };

/* Stores a value from -1 to 1, spread over the type's range, and gives what was stored. */
static double store(void *samples, size_t index, cornu_dtype dtype, double value)
{
    const double positive = (value + 1) / 2;
    switch (dtype) {
    case CORNU_UINT8:
        return ((uint8_t *)samples)[index] = (uint8_t)(positive * UINT8_MAX);
    case CORNU_UINT16:
        return ((uint16_t *)samples)[index] = (uint16_t)(positive * UINT16_MAX);
    case CORNU_UINT32:
        return ((uint32_t *)samples)[index] = (uint32_t)(positive * UINT32_MAX);
    case CORNU_INT8:
        return ((int8_t *)samples)[index] = (int8_t)(value * INT8_MAX);
    case CORNU_INT16:
        return ((int16_t *)samples)[index] = (int16_t)(value * INT16_MAX);
    case CORNU_INT32:
        return ((int32_t *)samples)[index] = (int32_t)(value * INT32_MAX);
    case CORNU_FLOAT32:
        return ((float *)samples)[index] = (float)value;
    default:
        return ((double *)samples)[index] = index ? value * 1e-3 : 0;
    }
}

static void check(cn_arena *arena, cornu_dtype dtype, int channels)
{
    static const double luma[] = {0.299, 0.587, 0.114, 0};
    const size_t bytes = cn_dtype_size(dtype) * PIXELS * (size_t)channels;
    void *samples = malloc(bytes);
    double wanted[PIXELS] = {0};
    uint64_t seed = 1;
    for (int i = 0; i < PIXELS * channels; i++) {
        const double weight = channels >= 3 ? luma[i % channels] : i % channels == 0;
        wanted[i / channels] +=
            weight * store(samples, (size_t)i, dtype, 2 * random_uniform(&seed) - 1);
    }
    cn_buffer *floats = poisoned_buffer(arena, PIXELS * sizeof(float));
    const cn_image_format format = {dtype, FRAMES, HEIGHT, WIDTH, channels};
    assert_ok(cn_convert_to_float(arena->device, cn_arena_upload(arena, samples, bytes), format,
                                  floats, &test_error));
    float *got = download(floats, PIXELS * sizeof(float));
    assert_close(got, wanted, PIXELS, 1e-7, cornu_dtype_name(dtype));
    free(got);
    free(samples);
}

DEVICE_TEST(every_type_and_channel_count_converts)
{
    for (cornu_dtype dtype = CORNU_UINT8; dtype <= CORNU_FLOAT64; dtype++)
        for (int channels = 1; channels <= 4; channels++)
            check(arena, dtype, channels);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_type_and_channel_count_converts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
