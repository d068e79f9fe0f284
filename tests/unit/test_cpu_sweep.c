/* The CPU's sweep takes other routes with the size, the threads and the memory. All give the same
 * bits, and agree with the plain sweep, which test_sweep.c holds to the definition. */
#include "harness.h"
#include "holo/sweep_engine.h"

#include <stdlib.h>

typedef struct route {
    const cn_sweep_engine *engine;
    int threads, chunk;
    size_t memory_budget;
} route;

/* The amplitude planes, and then the minimum. */
static float *sweep_by(route way, cn_simd_level level, const cn_geometry *geometry)
{
    const size_t pixels = (size_t)geometry->width * (size_t)geometry->height;
    const size_t bytes = pixels * sizeof(float);
    const int count = geometry->planes.count;
    const cn_device_options options = {"cpu", way.threads, way.memory_budget, (int)level};
    cn_arena arena = {0};
    assert_ok(cn_device_open(&options, &arena.device, &test_error));
    float *contrast = random_floats(pixels, pixels), *results = malloc(bytes * (count + 1));
    void *state = calloc(1, way.engine->state_size);
    assert_true(results && state);
    const cn_buffer *image = cn_arena_upload(&arena, contrast, bytes);
    cn_buffer *planes = poisoned_buffer(&arena, bytes * way.chunk);

    int batch = count;
    assert_ok(way.engine->create(state, &arena, geometry, &batch, &test_error));
    way.engine->load(state, image);
    for (int first = 0; first < count; first += way.chunk) {
        const int some = count - first < way.chunk ? count - first : way.chunk;
        way.engine->planes(state, first, some, CN_PLANE_AMPLITUDE, planes);
        assert_ok(cn_buffer_read(arena.device, planes, 0, results + pixels * first, bytes * some,
                                 &test_error));
    }
    way.engine->minimum(state, planes);
    assert_ok(
        cn_buffer_read(arena.device, planes, 0, results + pixels * count, bytes, &test_error));

    way.engine->destroy(state);
    cn_arena_clear(&arena);
    cn_device_release(arena.device);
    free(state);
    free(contrast);
    return results;
}

static void check_routes(const cn_device *device, cn_geometry geometry)
{
    if (device->info.kind != CN_CPU)
        return;
    assert_true(cn_cpu_sweep.suits(device, &geometry));
    const size_t values =
        (size_t)geometry.width * (size_t)geometry.height * (geometry.planes.count + 1);
    const route others[] = {
        {&cn_cpu_sweep, 3, 4}, {&cn_cpu_sweep, 12, 11}, {&cn_cpu_sweep, 2, 1, 24 << 20}};
    float *got = sweep_by((route){&cn_cpu_sweep, 1, 11}, device->simd_level, &geometry);
    for (size_t i = 0; i < CN_COUNT(others); i++) {
        float *again = sweep_by(others[i], device->simd_level, &geometry);
        assert_memory_equal(again, got, values * sizeof *got);
        free(again);
    }
    float *plain = sweep_by((route){&cn_plain_sweep, 2, 1}, device->simd_level, &geometry);
    double *wanted = malloc(values * sizeof *wanted);
    assert_non_null(wanted);
    for (size_t i = 0; i < values; i++)
        wanted[i] = plain[i];
    assert_close(got, wanted, values, 2e-6, "amplitudes and minimum");
    free(wanted);
    free(plain);
    free(got);
}

static const cn_optics optics = {0.6328, 0.75, CN_EXACT};

/* These planes are streamed past the caches. */
DEVICE_TEST(large_planes_whose_band_narrows)
{
    check_routes(arena->device, (cn_geometry){optics, {50, 150, 11}, 517, 403, 1024, 640});
}

DEVICE_TEST(odd_and_tiny_lengths)
{
    static const int sizes[][2] = {{1, 1}, {2, 3}, {5, 16}, {45, 30}, {75, 81}, {250, 18}};
    for (size_t i = 0; i < CN_COUNT(sizes); i++) {
        const int width = sizes[i][0], height = sizes[i][1];
        check_routes(arena->device,
                     (cn_geometry){optics, {5, 3, 11}, width, height, width, height, true});
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(large_planes_whose_band_narrows),
        cmocka_unit_test(odd_and_tiny_lengths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
