/* Sweeps agree with the angular spectrum worked out in double precision, however they are cut. */
#include "core/arithmetic.h"
#include "core/text.h"
#include "fft/fft.h"
#include "harness.h"
#include "holo/sweep.h"
#include "holo/transfer.h"
#include "reference_dft.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t pixels_in(const cn_geometry *geometry)
{
    return (size_t)geometry->width * (size_t)geometry->height;
}

static double complex transfer(const cn_geometry *geometry, int plane, int x, int y)
{
    const int kx = CN_MIN(x, geometry->padded_width - x);
    const int ky = CN_MIN(y, geometry->padded_height - y);
    const double wavelength = geometry->optics.wavelength;
    const double sine2 = (pow(kx / (double)geometry->padded_width, 2) +
                          pow(ky / (double)geometry->padded_height, 2)) *
                         pow(wavelength / geometry->optics.pixel, 2);
    const cn_band band = cn_transfer_band(geometry, plane);
    if (kx > band.x || ky > band.y || sine2 >= 1)
        return 0;
    const double lag = geometry->optics.kernel == CN_FRESNEL ? sine2 / 2 : 1 - sqrt(1 - sine2);
    const double z = geometry->planes.first + plane * geometry->planes.step;
    return cexp(2 * CN_PI * I * z * lag / wavelength);
}

static double complex *reference_fields(const cn_geometry *geometry, const float *contrast)
{
    const int width = geometry->padded_width;
    const int height = geometry->padded_height;
    const size_t points = (size_t)width * (size_t)height;
    double complex *spectrum = calloc(2 * points, sizeof *spectrum);
    double complex *fields = calloc(pixels_in(geometry) * geometry->planes.count, sizeof *fields);
    assert_true(spectrum && fields);
    double complex *work = spectrum + points;
    for (size_t i = 0; i < pixels_in(geometry); i++)
        spectrum[i / geometry->width * width + i % geometry->width] = contrast[i] / (double)points;
    reference_dft_2d(spectrum, width, height, -1);
    for (int plane = 0; plane < geometry->planes.count; plane++) {
        for (int i = 0; i < width * height; i++)
            work[i] = spectrum[i] * transfer(geometry, plane, i % width, i / width);
        reference_dft_2d(work, width, height, 1);
        for (size_t i = 0; i < pixels_in(geometry); i++)
            fields[plane * pixels_in(geometry) + i] =
                1 + work[i / geometry->width * width + i % geometry->width];
    }
    free(spectrum);
    return fields;
}

typedef struct trial {
    cn_arena *arena;
    cn_geometry geometry;
    cn_sweep *sweep;
    float *contrast;
    double complex *fields;
    char name[64];
} trial;

static float *planes_of(const trial *test, int first, int count, cn_plane_kind kind)
{
    const size_t bytes =
        pixels_in(&test->geometry) * count * sizeof(float) * (kind == CN_PLANE_COMPLEX ? 2 : 1);
    cn_buffer *planes = poisoned_buffer(test->arena, bytes);
    cn_sweep_planes(test->sweep, first, count, kind, planes);
    return download(planes, bytes);
}

static void check_real_planes(const trial *test, cn_plane_kind kind, double tolerance)
{
    const size_t pixels = pixels_in(&test->geometry);
    const int count = test->geometry.planes.count;
    double *wanted = malloc(pixels * count * sizeof *wanted);
    assert_non_null(wanted);
    for (size_t i = 0; i < pixels * count; i++)
        wanted[i] = kind == CN_PLANE_PHASE ? carg(test->fields[i]) : cabs(test->fields[i]);
    float *got = planes_of(test, 0, count, kind);
    assert_close(got, wanted, pixels * count, tolerance, test->name);
    float *last = planes_of(test, count - 1, 1, kind);
    assert_memory_equal(last, got + pixels * (count - 1), pixels * sizeof *got);
    free(last);
    free(got);
    free(wanted);
}

static void check_minimum(const trial *test)
{
    const size_t pixels = pixels_in(&test->geometry);
    double *wanted = malloc(pixels * sizeof *wanted);
    assert_non_null(wanted);
    for (size_t i = 0; i < pixels; i++) {
        wanted[i] = INFINITY;
        for (int plane = 0; plane < test->geometry.planes.count; plane++)
            wanted[i] = fmin(wanted[i], cabs(test->fields[plane * pixels + i]));
    }
    cn_buffer *minimum = poisoned_buffer(test->arena, pixels * sizeof(float));
    cn_sweep_minimum(test->sweep, minimum);
    float *got = download(minimum, pixels * sizeof *got);
    assert_close(got, wanted, pixels, 2e-6, test->name);
    free(got);
    free(wanted);
}

/* The plane that is named must be as bright as any, within the error that is allowed. */
static void check_brightest(const trial *test, const cn_buffer *image, int most_planes)
{
    enum { BUNDLE = 4 };
    const size_t pixels = pixels_in(&test->geometry),
                 count = test->geometry.planes.count / BUNDLE - 1;
    cn_sweep *sweep;
    assert_ok(
        cn_sweep_create_within(test->arena, &test->geometry, most_planes, &sweep, &test_error));
    cn_buffer *brightest = poisoned_buffer(test->arena, count * pixels * sizeof(float));
    cn_sweep_load(sweep, image);
    cn_sweep_brightest(sweep, BUNDLE, 1, (int)count, brightest);
    float *got = download(brightest, count * pixels * sizeof *got);
    for (size_t i = 0; i < count * pixels; i++) {
        const double complex *fields =
            test->fields + (1 + i / pixels) * BUNDLE * pixels + i % pixels;
        double greatest = 0;
        for (size_t plane = 0; plane < BUNDLE; plane++)
            greatest = fmax(greatest, cabs(fields[plane * pixels]));
        uint32_t bits;
        memcpy(&bits, got + i, sizeof bits);
        assert_in_range(bits & CN_SWEEP_PLANE_BITS, 0, BUNDLE - 1);
        assert_true(fabs(got[i] - greatest) < 1e-3);
        assert_true(cabs(fields[(bits & CN_SWEEP_PLANE_BITS) * pixels]) > greatest - 2e-3);
    }
    free(got);
    cn_sweep_destroy(sweep);
}

/* The reference is slow, so it is worked out once for all devices. */
static trial current;

static void check_on(cn_arena *arena)
{
    const cn_geometry *geometry = &current.geometry;
    const size_t pixels = pixels_in(geometry);
    const int longer_side = CN_MAX(geometry->padded_width, geometry->padded_height);
    if (longer_side > 64 && !is_worth_building(arena->device, longer_side))
        return;
    current.arena = arena;
    const cn_buffer *image = cn_arena_upload(arena, current.contrast, pixels * sizeof(float));
    /* The other cases have shown the planes, which take an interpreter minutes. */
    if (geometry->band > 0 && small_cases_only()) {
        check_brightest(&current, image, 3);
        return;
    }
    assert_ok(cn_sweep_create(arena, geometry, &current.sweep, &test_error));
    cn_sweep_load(current.sweep, image);

    float *got = planes_of(&current, 0, geometry->planes.count, CN_PLANE_COMPLEX);
    assert_close(got, (const double *)current.fields, 2 * pixels * geometry->planes.count, 2e-6,
                 current.name);
    check_real_planes(&current, CN_PLANE_AMPLITUDE, 2e-6);
    check_real_planes(&current, CN_PLANE_PHASE, 2e-5);
    check_minimum(&current);
    cn_sweep_destroy(current.sweep);
    for (int most_planes = 1; most_planes < 10 && geometry->band > 0; most_planes *= 3)
        check_brightest(&current, image, most_planes);
    free(got);
}

static void check(cn_geometry geometry)
{
    const size_t pixels = pixels_in(&geometry);
    current = (trial){.geometry = geometry, .contrast = random_floats(pixels, pixels)};
    for (size_t i = 0; i < pixels; i++)
        current.contrast[i] *= 0.3f; /* keeps phases away from their jump at pi */
    current.fields = reference_fields(&geometry, current.contrast);
    cn_format(current.name, sizeof current.name, "%dx%d in %dx%d", geometry.width, geometry.height,
              geometry.padded_width, geometry.padded_height);
    on_every_device(check_on);
    free(current.fields);
    free(current.contrast);
}

static cn_geometry padded(int width, int height, cn_optics optics, cn_planes planes, bool periodic)
{
    cn_geometry geometry = {optics, planes, width, height, .periodic = periodic};
    cn_geometry_pad(&geometry);
    return geometry;
}

static const cn_optics tracers = {0.6328, 0.75, CN_EXACT};

static void padded_planes_on_both_sides_of_the_hologram(void **state)
{
    (void)state;
    check(padded(31, 27, tracers, (cn_planes){-40, 40, 4}, false));
}

static void periodic_planes_of_any_size(void **state)
{
    (void)state;
    check(padded(21, 20, tracers, (cn_planes){5, 7, 2}, true));
    if (!small_cases_only())
        check(padded(64, 64, tracers, (cn_planes){160000, 1, 3}, true));
}

static void fresnel_kernel_and_evanescent_waves(void **state)
{
    (void)state;
    if (small_cases_only())
        return;
    check(padded(30, 32, (cn_optics){0.5, 2, CN_FRESNEL}, (cn_planes){0, 900, 3}, false));
    check(padded(29, 17, (cn_optics){0.35, 0.1, CN_EXACT}, (cn_planes){0, 2, 3}, false));
}

static void every_fast_length_as_width_and_height(void **state)
{
    (void)state;
    static const int lengths[] = {CN_FFT_LENGTHS};
    for (size_t i = 1; i < CN_COUNT(lengths) && !small_cases_only(); i++) {
        const int length = lengths[i];
        /* The second plane is far enough to narrow the band along both axes. */
        const cn_planes planes = {3, length, 2};
        check((cn_geometry){tracers, planes, length * 3 / 4 + 1, 5, length, 64});
        check((cn_geometry){tracers, planes, 5, length * 3 / 4 + 1, 64, length});
    }
}

static void the_brightest_of_each_bundle(void **state)
{
    (void)state;
    static const int lengths[] = {CN_FFT_LENGTHS};
    const cn_planes planes = {3, 2, 12};
    check((cn_geometry){tracers, planes, 21, 20, 21, 20, true, 0.36});
    check((cn_geometry){tracers, planes, 64, 64, 64, 64, true, 0.36});
    for (size_t i = 1; i < CN_COUNT(lengths) && lengths[i] <= 6144 && !small_cases_only(); i += 3) {
        check((cn_geometry){tracers, planes, lengths[i], 64, lengths[i], 64, true, 0.36});
        check((cn_geometry){tracers, planes, 64, lengths[i], 64, lengths[i], true, 0.36});
    }
}

static void the_band_keeps_light_within_the_padding(void **state)
{
    (void)state;
    const cn_geometry geometry = padded(100, 200, tracers, (cn_planes){0, 1000, 2}, false);
    assert_int_equal(geometry.padded_width, 256);
    assert_int_equal(geometry.padded_height, 512);
    assert_int_equal(cn_transfer_band(&geometry, 0).x, 128);
    /* 156 pixels in 1000um is a sine of 0.1162, which is 35.3 cycles over 256 pixels. */
    assert_int_equal(cn_transfer_band(&geometry, 1).x, 35);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(padded_planes_on_both_sides_of_the_hologram),
        cmocka_unit_test(periodic_planes_of_any_size),
        cmocka_unit_test(fresnel_kernel_and_evanescent_waves),
        cmocka_unit_test(every_fast_length_as_width_and_height),
        cmocka_unit_test(the_brightest_of_each_bundle),
        cmocka_unit_test(the_band_keeps_light_within_the_padding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
