/* The fit's spectra of spheres and discs, against the series in double precision. */
#include "harness.h"

#include "core/arithmetic.h"
#include "holo/fit/model/model.h"
#include "holo/mie.h"

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { VALUE, BY_LOG_RADIUS, BY_INDEX, PARTS, MOST_TERMS = 2200 };

typedef struct sphere {
    double size, index; /* the size parameter, and the index over the medium's */
} sphere;

/* Each sample is at the sine wavelength * frequency. The light that a sphere takes out of the beam
 * has the spectrum 2 pi S / (k^2 cos), with S the mean of S1 and S2. Round a ring, the share
 * (1 + cos) / 2 of it lies along the beam's polarisation. */
static void add_spectrum(const cn_layout *layout, sphere which, double weight, double *spectrum)
{
    static double complex a[MOST_TERMS], b[MOST_TERMS], work[MOST_TERMS];
    static double pi[MOST_TERMS], tau[MOST_TERMS];
    const int count = cn_mie_term_count(which.size), samples = layout->limits.samples;
    const double wavelength = layout->limits.wavelength;
    assert_true(count <= MOST_TERMS);
    cn_mie_coefficients(which.size, which.index, count, a, b, work);
    for (int k = 0; k < samples; k++) {
        const double cosine = sqrt(1 - pow(wavelength * layout->samples.frequency[k], 2));
        cn_mie_angle_terms(cosine, count, pi, tau);
        double complex sum = 0;
        for (int n = 0; n < count; n++)
            sum += (a[n] + b[n]) * (pi[n] + tau[n]) / 2;
        sum *= weight * (1 + cosine) / 2 * wavelength * wavelength / (2 * CN_PI * cosine);
        spectrum[k] += creal(sum);
        spectrum[samples + k] += layout->limits.handedness * cimag(sum);
    }
}

/* The derivatives are central differences. */
static void expect(const cn_layout *layout, sphere which, int part, double *spectrum)
{
    const double step = 1e-4 / fmax(which.size, 1);
    if (part == VALUE)
        add_spectrum(layout, which, 1, spectrum);
    for (int side = -1; side <= 1 && part != VALUE; side += 2) {
        const sphere moved = {which.size * exp(part == BY_LOG_RADIUS ? side * step : 0),
                              which.index + (part == BY_INDEX ? side * step : 0)};
        add_spectrum(layout, moved, side / (2 * step), spectrum);
    }
}

/* The pixels are 1 um, and a large sphere is a fair number of them wide, as in a cloud probe. */
static cn_layout *layout_for(sphere which, bool is_mirrored)
{
    const cn_fit_setup setup = {256,
                                256,
                                .wavelength = fmin(1.2, 120 / which.size),
                                .pixel = 1,
                                .z_high = 100,
                                .index_low = 0.7,
                                .index_high = 2,
                                .is_mirrored = is_mirrored};
    cn_layout *layout = malloc(sizeof *layout);
    assert_non_null(layout);
    assert_ok(cn_layout_plan(&setup, layout, &test_error));
    return layout;
}

static float *shapes_of(cn_arena *arena, const cn_layout *layout, const cn_particle *particle)
{
    cn_model model;
    cn_particles particles = {0};
    cn_resident_list list = {0};
    const cn_buffer *samples = cn_arena_upload(arena, &layout->samples, sizeof layout->samples);
    assert_ok(cn_model_create(&model, arena, layout, samples, &test_error));
    assert_ok(cn_particles_append(&particles, particle, 1, &test_error));
    cn_resident_list_send(&list, arena, layout, &particles);
    cn_model_shape(&model, &list, 0, 1);
    cn_particles_free(&particles);
    return download(list.shapes, sizeof(float) * 2 * PARTS * (size_t)layout->limits.sample_stride);
}

static void assert_part(const cn_layout *layout, const float *shapes, int part,
                        const double *wanted, double tolerance, const char *what)
{
    const int samples = layout->limits.samples;
    float got[2 * CN_MAX_SAMPLES];
    for (int k = 0; k < 2 * samples; k++)
        got[k] = shapes[(2 * part + k / samples) * layout->limits.sample_stride + k % samples];
    assert_close(got, wanted, 2 * (size_t)samples, tolerance, what);
}

static void check_sphere(cn_arena *arena, sphere which, bool is_mirrored, int parts)
{
    cn_layout *layout = layout_for(which, is_mirrored);
    const float wavelength = layout->limits.wavelength;
    const cn_particle particle = {.radius = (float)(which.size * wavelength / (2 * CN_PI)),
                                  .index = (float)which.index,
                                  .model = CN_SPHERE};
    which = (sphere){CN_SIZE_PARAMETER(&particle, layout->limits), particle.index};
    float *shapes = shapes_of(arena, layout, &particle);
    for (int part = 0; part < parts; part++) {
        double wanted[2 * CN_MAX_SAMPLES] = {0};
        char what[80];
        snprintf(what, sizeof what, "size %g, index %g, part %d", which.size, which.index, part);
        expect(layout, which, part, wanted);
        /* A derivative only steers the steps, and sets the errors. */
        assert_part(layout, shapes, part, wanted, part == VALUE ? 1e-3 : 1e-2, what);
    }
    free(shapes);
    free(layout);
}

/* Bubbles have no resonances, nor have spheres of little contrast. */
DEVICE_TEST(spheres_without_resonances_and_their_derivatives)
{
    static const sphere spheres[] = {{0.5, 1.19}, {0.5, 0.75},  {3, 1.5},     {9.3, 1.19},
                                     {24, 1.19},  {24, 0.75},   {70, 1.07},   {310, 0.75},
                                     {500, 1.01}, {2000, 0.75}, {2000, 1.003}};
    for (size_t i = 0; i < (small_cases_only() ? 4 : CN_COUNT(spheres)); i++)
        check_sphere(arena, spheres[i], i % 3 == 2, PARTS);
}

/* Their derivatives leave out the flanks of narrow resonances on purpose. */
DEVICE_TEST(drops_and_dense_beads)
{
    static const sphere spheres[] = {{12, 2.5}, {53, 1.33}, {350, 1.33}, {700, 1.59}, {2000, 1.33}};
    for (size_t i = 0; i < (small_cases_only() ? 1 : CN_COUNT(spheres)); i++)
        check_sphere(arena, spheres[i], i == 1, VALUE + 1);
}

DEVICE_TEST(a_disc_has_the_spectrum_of_airy)
{
    cn_layout *layout = layout_for((sphere){100}, false);
    const cn_particle disc = {.radius = 7.3f, .model = CN_DISC};
    float *shapes = shapes_of(arena, layout, &disc);
    double value[2 * CN_MAX_SAMPLES] = {0}, by_log_radius[2 * CN_MAX_SAMPLES] = {0};
    for (int k = 0; k < layout->limits.samples; k++) {
        const double frequency = layout->samples.frequency[k], radius = disc.radius;
        value[k] = radius * j1(2 * CN_PI * radius * frequency) / frequency;
        by_log_radius[k] = 2 * CN_PI * radius * radius * j0(2 * CN_PI * radius * frequency);
    }
    assert_part(layout, shapes, VALUE, value, 1e-3, "value");
    assert_part(layout, shapes, BY_LOG_RADIUS, by_log_radius, 1e-3, "derivative");
    free(shapes);
    free(layout);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spheres_without_resonances_and_their_derivatives),
        cmocka_unit_test(drops_and_dense_beads), cmocka_unit_test(a_disc_has_the_spectrum_of_airy)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
