#include "harness.h"

#include "core/text.h"
#include "device/backend.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

cn_error test_error;

static const struct {
    const char *selector, *label;
    int simd_level;
} candidates[] = {{"cpu", "cpu (baseline)", CN_SIMD_BASELINE},
                  {"cpu", "cpu (avx2)", CN_SIMD_AVX2},
                  {"cpu", "cpu (avx512)", CN_SIMD_AVX512},
                  {"cuda", "cuda", -1},
                  {"opencl", "opencl", -1}};

/* Kept open between tests, as building kernels is slow. */
static cn_device *devices[CN_COUNT(candidates)];
static const char *current_device = "";

void on_every_device(void (*body)(cn_arena *arena))
{
    const char *chosen = getenv("CORNU_TEST_DEVICES");
    for (size_t i = 0; i < CN_COUNT(candidates); i++) {
        if ((chosen && !strstr(chosen, candidates[i].selector)) ||
            candidates[i].simd_level > (int)cn_best_simd_level())
            continue;
        const cn_device_options options = {.selector = candidates[i].selector,
                                           .simd_level = candidates[i].simd_level};
        if (!devices[i] && cn_device_open(&options, &devices[i], &test_error) != CORNU_OK) {
            if (chosen)
                fail_msg("%s", test_error.message);
            continue;
        }
        current_device = candidates[i].label;
        cn_arena arena = {devices[i]};
        body(&arena);
        assert_ok(cn_device_finish(devices[i], &test_error));
        cn_arena_clear(&arena);
    }
    current_device = "";
}

bool small_cases_only(void)
{
    return getenv("CORNU_TEST_SMALL") != NULL;
}

bool is_under_qemu(void)
{
    const char *platform = getenv("CORNU_PLATFORM");
    return platform && strcmp(platform, "arm") == 0;
}

bool is_worth_building(const cn_device *device, int length)
{
    if (small_cases_only())
        return length == 64 || length == 1280;
    if (device->info.kind == CN_OPENCL && !device->info.is_gpu)
        return getenv("CORNU_TEST_EVERY_LENGTH") || length == 64 || length == 640 ||
               length == 1024 || length == 2560;
    return true;
}

double random_uniform(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return (double)(*seed >> 11) * 0x1p-53;
}

float *random_floats(size_t count, uint64_t seed)
{
    float *values = malloc(count * sizeof *values);
    assert_non_null(values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(2 * random_uniform(&seed) - 1);
    return values;
}

cn_buffer *poisoned_buffer(cn_arena *arena, size_t bytes)
{
    const size_t whole_words = (bytes + 3) / 4 * 4;
    cn_buffer *buffer = cn_arena_buffer(arena, whole_words);
    cn_buffer_fill(arena->device, buffer, 0xffffffffu, whole_words);
    assert_ok(cn_device_status(arena->device, &test_error));
    return buffer;
}

void *download(const cn_buffer *buffer, size_t bytes)
{
    void *data = malloc(bytes);
    assert_non_null(data);
    assert_non_null(buffer);
    assert_ok(cn_buffer_read(buffer->device, buffer, 0, data, bytes, &test_error));
    return data;
}

void assert_close(const float *got, const double *wanted, size_t count, double tolerance,
                  const char *what)
{
    double error = 0;
    double norm = 0;
    double largest = -1;
    size_t worst = 0;
    for (size_t i = 0; i < count; i++) {
        const double difference = isnan(got[i]) ? INFINITY : fabs(got[i] - wanted[i]);
        error += difference * difference;
        norm += wanted[i] * wanted[i];
        if (difference > largest) {
            largest = difference;
            worst = i;
        }
    }
    if (!(sqrt(error) <= tolerance * sqrt(norm)))
        fail_msg("%s on %s: relative error %.2g exceeds %.2g; element %zu is %.9g, not %.9g", what,
                 current_device, sqrt(error / norm), tolerance, worst, got[worst], wanted[worst]);
}
