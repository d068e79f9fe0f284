/* Every Sobel kernel gives the bits of the definition. */
#include "core/arithmetic.h"
#include "filter/sobel.h"
#include "harness.h"
#include "io/samples.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static float float_magnitude(const float *p)
{
    const float down = p[0] + 2 * p[1] + p[2] - p[6] - 2 * p[7] - p[8];
    const float across = p[0] + 2 * p[3] + p[6] - p[2] - 2 * p[5] - p[8];
    return sqrtf(down * down + across * across);
}

static double definition(const void *samples, cn_image_format format, int index)
{
    const int channel = index % format.channels, pixel = index / format.channels;
    float p[9];
    for (int i = 0; i < 9; i++) {
        const int x = CN_CLAMP(pixel % format.width + i % 3 - 1, 0, format.width - 1);
        const int y = CN_CLAMP(pixel / format.width + i / 3 - 1, 0, format.height - 1);
        const int at = (y * format.width + x) * format.channels + channel;
        p[i] = (float)cn_sample_value(format.dtype, samples, (size_t)at);
    }
    if (format.width == 1 || channel == 3)
        return p[4];
    if (format.dtype == CORNU_FLOAT32)
        return float_magnitude(p);
    const double down = p[0] + 2 * p[1] + p[2] - p[6] - 2 * p[7] - p[8];
    const double across = p[0] + 2 * p[3] + p[6] - p[2] - 2 * p[5] - p[8];
    return fmin(floor(sqrt(down * down + across * across)),
                format.dtype == CORNU_UINT8 ? 255 : 65535);
}

static void check(cn_arena *arena, cn_image_format format, double largest, int stride)
{
    const int count = format.width * format.height * format.channels;
    const size_t bytes = (size_t)count * cn_dtype_size(format.dtype);
    void *samples = malloc(bytes);
    uint64_t seed = 1;
    const size_t period = 100003 * cn_dtype_size(format.dtype);
    for (size_t i = 0; i < CN_MIN(period, bytes) / cn_dtype_size(format.dtype); i++)
        cn_set_sample(format.dtype, samples, i, largest * random_uniform(&seed));
    for (size_t done = period; done < bytes; done += period)
        memcpy((char *)samples + done, samples, CN_MIN(period, bytes - done));
    cn_buffer *edges = poisoned_buffer(arena, CN_ROUND_UP(bytes, 4));
    cn_sobel(arena->device, cn_arena_upload(arena, samples, bytes), format, edges);
    void *got = download(edges, bytes);
    for (int i = 0; i < count; i += stride)
        if (cn_sample_value(format.dtype, got, (size_t)i) != definition(samples, format, i))
            fail_msg("%s: sample %d is %.9g, not %.9g",
                     cn_frame_label(format.dtype, (size_t)format.width, (size_t)format.height,
                                    (size_t)format.channels)
                         .text,
                     i, cn_sample_value(format.dtype, got, (size_t)i),
                     definition(samples, format, i));
    free(got);
    free(samples);
}

DEVICE_TEST(every_type_and_shape_matches)
{
    static const int shapes[][3] = {{37, 5, 1}, {16, 7, 1}, {32, 5, 3}, {1, 4, 1},    {2, 1, 1},
                                    {7, 6, 3},  {8, 3, 4},  {16, 1, 1}, {2064, 41, 1}};
    /* Low contrast keeps results from saturating; the squares of tiny floats are subnormal. */
    static const struct {
        cornu_dtype dtype;
        double largest;
    } kinds[] = {{CORNU_UINT8, 255}, {CORNU_UINT8, 70},     {CORNU_UINT16, 65535},
                 {CORNU_UINT16, 9},  {CORNU_FLOAT32, 1000}, {CORNU_FLOAT32, 1e-20}};
    for (size_t i = 0; i < (small_cases_only() ? 3 : CN_COUNT(shapes)); i++)
        for (size_t j = 0; j < CN_COUNT(kinds); j++)
            check(arena,
                  (cn_image_format){kinds[j].dtype, 1, shapes[i][1], shapes[i][0], shapes[i][2]},
                  kinds[j].largest, 1);
}

/* Only every few samples are checked, to save time. Rows start at every place in a cache line. */
DEVICE_TEST(results_that_the_cpu_streams_match)
{
    static const cornu_dtype dtypes[] = {CORNU_UINT8, CORNU_UINT16, CORNU_FLOAT32};
    if (arena->device->info.kind != CN_CPU || small_cases_only())
        return;
    for (int i = 0; i < 3; i++) {
        const int width = 333, channels = i == 0 ? 3 : 1;
        const int row_bytes = width * channels * (int)cn_dtype_size(dtypes[i]);
        const int height = CN_DIVIDE_UP(CN_SOBEL_STREAMED_BYTES, row_bytes);
        check(arena, (cn_image_format){dtypes[i], 1, height, width, channels}, 70, 211);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_type_and_shape_matches),
                                       cmocka_unit_test(results_that_the_cpu_streams_match)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
