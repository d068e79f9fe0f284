#include "harness.h"

#include "core/arithmetic.h"
#include "holo/fit/fit.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 75, HEIGHT = 61, PIXELS = WIDTH * HEIGHT, DISCS = 4, SAMPLES_PER_PIXEL = 32 };

/* In pixels, which are 1 um. The depths fall in two slabs, and one patch wraps round the plane. */
static const cn_fit_setup setup = {WIDTH,         HEIGHT,         .wavelength = 0.9, .pixel = 1,
                                   .z_high = 170, .index_low = 1, .index_high = 2};
static const cn_particle truth[DISCS] = {{20.3f, 18.6f, 61.5f, 2.0f, 1, 0},
                                         {52.8f, 40.1f, 117.2f, 3.1f, 1, 0},
                                         {8.4f, 49.5f, 84.9f, 2.4f, 1, 0},
                                         {58.1f, 14.7f, 42.3f, 2.2f, 0.6f, -0.8f}};

static double fade(double t)
{
    const double u = CN_CLAMP(t, 0, 1);
    return 1 - u * u * (3 - 2 * u);
}

/* The Hankel transform of a disc's spectrum, by the midpoint rule. */
static double complex disc_field(const cn_particle *disc, double distance)
{
    enum { STEPS = 400 };
    const double band = 0.44, step = 0.5 / STEPS;
    double complex sum = 0;
    for (int i = 0; i < STEPS; i++) {
        const double f = (i + 0.5) * step;
        const double axial = sqrt(pow(setup.wavelength, -2) - f * f) - 1 / setup.wavelength;
        const double passed = sin(CN_PI * f) / (CN_PI * f) * fade((f - band) / 0.14);
        sum += disc->radius * j1(2 * CN_PI * disc->radius * f) * passed *
               cexp(2 * CN_PI * I * disc->z * axial) * j0(2 * CN_PI * f * distance);
    }
    return disc->strength * cexp(I * disc->phase) * 2 * CN_PI * step * sum;
}

/* The light that the discs take out of the beam, at each pixel. */
static const double complex *scattered_light(void)
{
    static double complex light[PIXELS], profile[(WIDTH + HEIGHT) * SAMPLES_PER_PIXEL];
    static bool done;
    for (const cn_particle *disc = truth; !done && disc < truth + DISCS; disc++) {
        memset(profile, 0, sizeof profile);
        for (int pixel = 0; pixel < PIXELS; pixel++) {
            const int x = pixel % WIDTH, y = pixel / WIDTH;
            const long sample = lroundf(hypotf(x - disc->x, y - disc->y) * SAMPLES_PER_PIXEL);
            if (profile[sample] == 0)
                profile[sample] = disc_field(disc, (double)sample / SAMPLES_PER_PIXEL);
            light[pixel] += profile[sample];
        }
    }
    done = true;
    return light;
}

static cn_fit *create_fit(cn_arena *arena, bool quick)
{
    cn_fit *fit = calloc(1, sizeof *fit);
    assert_non_null(fit);
    cn_fit_setup chosen = setup;
    chosen.quick = quick;
    assert_ok(cn_fit_create(fit, arena, &chosen, &test_error));
    return fit;
}

static void destroy_fit(cn_fit *fit)
{
    cn_fit_destroy(fit);
    free(fit);
}

static void place_truth(cn_fit *fit)
{
    static const float blank[PIXELS];
    const cn_buffer *frame = cn_arena_upload(fit->solver.arena, blank, sizeof blank);
    cn_residual_load(&fit->solver.residual, frame,
                     cn_arena_upload(fit->solver.arena, blank, sizeof blank));
    assert_ok(cn_particles_append(&fit->model, truth, DISCS, &test_error));
    assert_ok(cn_solver_set_model(&fit->solver, &fit->model, &test_error));
    assert_int_equal(fit->solver.patches.plane_count, 2);
}

DEVICE_TEST(patches_give_the_field_of_discs)
{
    cn_fit *fit = create_fit(arena, false);
    place_truth(fit);
    cn_patches_project(&fit->solver.patches, fit->solver.residual.spectrum);
    cn_propagator_back(&fit->solver.propagator, cn_frame_slots(&fit->layout.limits),
                       fit->solver.residual.spectrum);

    const size_t width = fit->layout.limits.padded_width, height = fit->layout.limits.padded_height;
    float complex *padded =
        download(fit->solver.propagator.planes, width * height * sizeof *padded);
    static float complex got[PIXELS];
    for (size_t pixel = 0; pixel < PIXELS; pixel++)
        got[pixel] = padded[pixel / WIDTH * width + pixel % WIDTH];
    assert_close((const float *)got, (const double *)scattered_light(), 2 * (size_t)PIXELS, 0.015,
                 "field");
    free(padded);
    destroy_fit(fit);
}

static void define_spectra(const cn_layout *layout, const cn_particle *disc,
                           const float complex *plane, int lobes, int node, double complex sums[3])
{
    const int width = layout->limits.padded_width, height = layout->limits.padded_height;
    for (int y = (int)(disc->y - disc->patch) - 1; (float)y <= disc->y + disc->patch; y++) {
        for (int x = (int)(disc->x - disc->patch) - 1; (float)x <= disc->x + disc->patch; x++) {
            const double dx = (double)x - disc->x, dy = (double)y - disc->y;
            if (hypot(dx, dy) > disc->patch)
                continue;
            const double complex value = plane[(y + height) % height * width + (x + width) % width];
            const double argument = 2 * CN_PI * layout->samples.frequency[node] * hypot(dx, dy);
            sums[0] += value * j0(argument);
            sums[1] += value * jn(lobes, argument) * cos(lobes * atan2(dy, dx));
            sums[2] += value * jn(lobes, argument) * sin(lobes * atan2(dy, dx));
        }
    }
}

static void check_spectra(const cn_fit *fit, cn_batch batch, const float *plane, int lobes)
{
    enum { NODES = 6, NODE_STEP = 9 };
    const size_t stride = fit->layout.limits.sample_stride;
    cn_patches_measure(&fit->solver.patches, batch, lobes, 1);
    for (int index = batch.first; index < batch.first + batch.count; index++) {
        float spectra[CN_RING_SUMS * CN_MAX_SAMPLES], got[NODES][CN_RING_SUMS];
        double complex wanted[NODES][3] = {0};
        const size_t bytes = CN_RING_SUMS * stride * sizeof(float);
        assert_ok(cn_buffer_read(fit->solver.arena->device, fit->solver.patches.spectra,
                                 index * bytes, spectra, bytes, &test_error));
        for (int i = 0; i < NODES; i++) {
            const int node = i * NODE_STEP;
            define_spectra(&fit->layout, &fit->model.items[index], (const float complex *)plane,
                           lobes, node, wanted[i]);
            for (int sum = 0; sum < CN_RING_SUMS; sum++)
                got[i][sum] = spectra[sum * stride + node];
        }
        assert_close(got[0], (const double *)wanted, (size_t)NODES * CN_RING_SUMS, 0.015,
                     "spectra");
    }
}

DEVICE_TEST(measuring_gives_bessel_sums_round_each_disc)
{
    cn_fit *fit = create_fit(arena, false);
    place_truth(fit);
    const size_t floats =
        2 * (size_t)fit->layout.limits.padded_width * fit->layout.limits.padded_height;
    float *plane = random_floats(floats, 7);
    cn_buffer_write(fit->solver.arena->device, fit->solver.propagator.planes, 0, plane,
                    floats * sizeof(float));
    for (int index = 0; index < fit->solver.patches.plane_count; index++) {
        const int *starts = fit->solver.patches.plane_starts + index;
        const cn_batch batch = {index, 1, starts[0], starts[1] - starts[0]};
        check_spectra(fit, batch, plane, index == 0 ? 1 : CN_MAX_LOBES);
    }
    free(plane);
    destroy_fit(fit);
}

static void run_on_hologram(cn_fit *fit, cn_arena *arena)
{
    static float contrast[PIXELS], raw[PIXELS];
    uint64_t seed = 3;
    for (int pixel = 0; pixel < PIXELS; pixel++) {
        const double noise = 0.02 * (random_uniform(&seed) - 0.5);
        raw[pixel] = (float)(pow(cabs(1 - scattered_light()[pixel]), 2) + noise);
        contrast[pixel] = raw[pixel] - 1;
    }
    assert_ok(cn_fit_load(fit, cn_arena_upload(arena, contrast, sizeof contrast),
                          cn_arena_upload(arena, raw, sizeof raw), &test_error));
    assert_ok(cn_fit_finish(fit, &test_error));
}

/* The tolerance is in pixels across the beam, and ten times that along it. */
static void assert_found(const cn_particles *particles, double tolerance)
{
    assert_int_equal(particles->count, DISCS);
    for (const cn_particle *wanted = truth; wanted < truth + DISCS; wanted++) {
        int matches = 0;
        for (const cn_particle *got = particles->items; got < particles->items + DISCS; got++)
            matches += hypotf(got->x - wanted->x, got->y - wanted->y) < tolerance &&
                       fabsf(got->z - wanted->z) < 10 * tolerance &&
                       fabsf(got->radius - wanted->radius) < tolerance &&
                       fabsf(got->strength - wanted->strength) < tolerance &&
                       fabsf(got->phase - wanted->phase) < tolerance;
        assert_int_equal(matches, 1);
    }
}

DEVICE_TEST(fit_recovers_opaque_and_transparent_discs_and_repeats)
{
    if (small_cases_only() && arena->device->info.kind != CN_CPU)
        return;
    cn_fit *fit = create_fit(arena, false);
    run_on_hologram(fit, arena);
    assert_found(&fit->particles, 0.04);
    assert_int_equal(fit->verdict, CN_FIT_SETTLED);

    cn_particle first[DISCS];
    memcpy(first, fit->particles.items, sizeof first);
    run_on_hologram(fit, arena);
    assert_memory_equal(first, fit->particles.items, sizeof first);
    destroy_fit(fit);
}

DEVICE_TEST(quick_comes_close)
{
    if (small_cases_only() && arena->device->info.kind != CN_CPU)
        return;
    cn_fit *fit = create_fit(arena, true);
    run_on_hologram(fit, arena);
    assert_found(&fit->particles, 0.35);
    destroy_fit(fit);
}

static void keys_sort_stably(void **state)
{
    (void)state;
    enum { COUNT = 1001 };
    float *values = random_floats(COUNT, 5);
    cn_sort_key keys[2 * COUNT];
    for (int i = 0; i < COUNT; i++) {
        values[i] = rintf(50 * values[i]) + 0.25f;
        keys[i] = (cn_sort_key){cn_float_key(values[i]), i};
    }
    const cn_sort_key *order = cn_sort_keys(keys, COUNT);
    for (int i = 1; i < COUNT; i++) {
        const int before = order[i - 1].index, after = order[i].index;
        assert_true(values[before] < values[after] ||
                    (values[before] == values[after] && before < after));
    }
    free(values);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patches_give_the_field_of_discs),
        cmocka_unit_test(measuring_gives_bessel_sums_round_each_disc),
        cmocka_unit_test(fit_recovers_opaque_and_transparent_discs_and_repeats),
        cmocka_unit_test(quick_comes_close),
        cmocka_unit_test(keys_sort_stably),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
