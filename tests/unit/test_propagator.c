/* Light goes from windows to the sensor and back as the angular spectrum says, by each way. */
#include "core/arithmetic.h"
#include "fft/lengths.h"
#include "harness.h"
#include "holo/fit/solve/propagator.h"
#include "reference_dft.h"

#include <math.h>
#include <stdlib.h>

static cn_layout layout = {.limits.wavelength = 0.8f, .slab_count = 2};

/* The first crosses the plane's edges, and the second is not whole tiles. */
static cn_slots slots;
static float *planes;
static double complex *wanted;

static size_t plane_points(void)
{
    return (size_t)layout.limits.padded_width * layout.limits.padded_height;
}

static bool is_in(cn_window window, size_t point)
{
    const int width = layout.limits.padded_width, height = layout.limits.padded_height;
    return ((int)point % width - window.left + width) % width < window.width &&
           ((int)point / width - window.top + height) % height < window.height;
}

static double complex transfer(size_t point, int z)
{
    const int width = layout.limits.padded_width, height = layout.limits.padded_height;
    const double sine =
        layout.limits.wavelength * hypot(remainder((double)point / width, 1),
                                         remainder(floor((double)point / width) / height, 1));
    return cexp(2 * CN_PI * I * z * (sqrt(1 - sine * sine) - 1) / layout.limits.wavelength);
}

static void work_out_reference(void)
{
    const int width = layout.limits.padded_width, height = layout.limits.padded_height;
    const size_t points = plane_points();
    double complex *spectrum = wanted + 2 * points;
    for (int slot = 0; slot < 2; slot++) {
        const float complex *plane = (const float complex *)planes + slot * points;
        for (size_t i = 0; i < points; i++)
            wanted[i] = is_in(slots.windows[slot], i) ? plane[i] : 0;
        reference_dft_2d(wanted, width, height, -1);
        for (size_t i = 0; i < points; i++)
            spectrum[i] += wanted[i] * transfer(i, slots.windows[slot].z);
    }
    for (int slot = 0; slot < 2; slot++) {
        double complex *field = wanted + slot * points;
        for (size_t i = 0; i < points; i++)
            field[i] = spectrum[i] * transfer(i, -slots.windows[slot].z) / (double)points;
        reference_dft_2d(field, width, height, 1);
        for (size_t i = 0; i < points; i++)
            field[i] *= is_in(slots.windows[slot], i);
    }
}

static cn_slots batch_of(const cn_propagator *propagator, int first)
{
    return propagator->slots == 2 ? slots : (cn_slots){{slots.windows[first]}, 1};
}

static void check_way(cn_arena *arena, bool in_pairs, bool holds_lines)
{
    cn_device *device = arena->device;
    const cn_device_info info = device->info;
    device->info.is_gpu = in_pairs;
    device->info.local_memory_bytes *= holds_lines;
    cn_propagator propagator;
    assert_ok(cn_propagator_create(&propagator, arena, &layout, &test_error));
    device->info = info;
    assert_int_equal(propagator.slots, 1 + in_pairs);

    const size_t points = plane_points(), bytes = cn_padded_bytes(&layout.limits);
    cn_buffer *spectrum = poisoned_buffer(arena, bytes);
    for (int first = 0; first < 2; first += propagator.slots) {
        cn_buffer_write(device, propagator.planes, 0, planes + 2 * points * first,
                        propagator.slots * bytes);
        cn_propagator_forward(&propagator, batch_of(&propagator, first), first == 0, spectrum);
    }
    for (int first = 0; first < 2; first += propagator.slots) {
        cn_propagator_back(&propagator, batch_of(&propagator, first), spectrum);
        float complex *got = download(propagator.planes, propagator.slots * bytes);
        for (size_t i = 0; i < propagator.slots * points; i++)
            got[i] = is_in(slots.windows[first + i / points], i % points) ? got[i] : 0;
        assert_close((const float *)got, (const double *)(wanted + first * points),
                     2 * points * propagator.slots, 5e-6, "field");
        free(got);
    }
    cn_propagator_destroy(&propagator);
}

static void check_on(cn_arena *arena)
{
    const int longer = CN_MAX(layout.limits.padded_width, layout.limits.padded_height);
    if (longer > 64 && !is_worth_building(arena->device, longer))
        return;
    const bool is_cpu = arena->device->info.kind == CN_CPU;
    check_way(arena, !is_cpu, true);
    if (is_cpu || longer > 64)
        return;
    check_way(arena, false, true);
    check_way(arena, true, false);
    check_way(arena, false, false);
}

static void check(int width, int height)
{
    layout.limits.padded_width = width;
    layout.limits.padded_height = height;
    slots = (cn_slots){{{70, -CN_TILE, height - CN_TILE, CN_MAX(width - CN_TILE, 64),
                         CN_MAX(height - CN_TILE, 64)},
                        {13, 0, 0, width * 3 / 4 + 1, height / 2 + 3}},
                       2};
    planes = random_floats(4 * plane_points(), width);
    wanted = calloc(3 * plane_points(), sizeof *wanted);
    assert_non_null(wanted);
    work_out_reference();
    on_every_device(check_on);
    free(planes);
    free(wanted);
}

static void every_fast_length_as_width_and_height(void **state)
{
    (void)state;
    static const int lengths[] = {CN_FFT_LENGTHS};
    check(64, 64);
    for (size_t i = 1; i < CN_COUNT(lengths) && !small_cases_only(); i++) {
        check(lengths[i], 64);
        check(64, lengths[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_fast_length_as_width_and_height)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
