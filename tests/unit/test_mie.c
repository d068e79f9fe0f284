/* The Lorenz-Mie series against published values, its limits and the conservation of energy. */
#include "core/arithmetic.h"
#include "harness.h"
#include "holo/mie.h"

#include <complex.h>
#include <math.h>

enum { MAX_TERMS = 5200 };

typedef struct series {
    double size;
    int count;
    double complex a[MAX_TERMS], b[MAX_TERMS];
} series;

/* Valid until the next call. */
static const series *series_of(double size, double complex index, int extra_terms)
{
    static series s;
    static double complex work[MAX_TERMS];
    s.size = size;
    s.count = cn_mie_term_count(size) + extra_terms;
    assert_true(s.count <= MAX_TERMS);
    cn_mie_coefficients(size, index, s.count, s.a, s.b, work);
    return &s;
}

typedef struct amplitudes {
    double complex s1, s2;
} amplitudes;

static amplitudes amplitudes_at(const series *s, double cosine)
{
    static double pi[MAX_TERMS], tau[MAX_TERMS];
    cn_mie_angle_terms(cosine, s->count, pi, tau);
    amplitudes sum = {0, 0};
    for (int i = 0; i < s->count; i++) {
        sum.s1 += s->a[i] * pi[i] + s->b[i] * tau[i];
        sum.s2 += s->a[i] * tau[i] + s->b[i] * pi[i];
    }
    return sum;
}

static double power(double complex z)
{
    return creal(z * conj(z));
}

/* By the optical theorem. */
static double extinction(const series *s)
{
    return 4 * creal(amplitudes_at(s, 1).s1) / (s->size * s->size);
}

static double scattering(const series *s)
{
    double sum = 0;
    for (int i = 0; i < s->count; i++)
        sum += (2 * i + 3) * (power(s->a[i]) + power(s->b[i]));
    return 2 * sum / (s->size * s->size);
}

static void assert_near(double complex got, double complex wanted, double tolerance)
{
    if (!(cabs(got - wanted) <= tolerance * cabs(wanted)))
        fail_msg("got %.10g%+.10gi, wanted %.10g%+.10gi", creal(got), cimag(got), creal(wanted),
                 cimag(wanted));
}

/* Their appendix A: a radius of 0.525 um in light of 0.6328 um. */
static void bohren_and_huffmans_example(void **state)
{
    (void)state;
    const series *s = series_of(2 * CN_PI * 0.525 / 0.6328, 1.55, 0);
    assert_near(extinction(s), 3.10543, 3e-6);
    assert_near(scattering(s), 3.10543, 3e-6);
    assert_near(4 * power(amplitudes_at(s, -1).s1) / (s->size * s->size), 2.92534, 3e-6);
}

/* Wiscombe, "Mie scattering calculations", NCAR/TN-140+STR. */
static void wiscombes_cases(void **state)
{
    (void)state;
    const struct {
        double size, index, absorption, extinction, scattering;
    } cases[] = {{10, 0.75, 0, 2.232265, 2.232265},     {1000, 0.75, 0, 1.997908, 1.997908},
                 {100, 1.33, 1e-5, 2.101321, 2.096594}, {1, 1.5, 1, 2.336321, 0.6634538},
                 {100, 1.5, 1, 2.097502, 1.283697},     {1, 10, 10, 2.532993, 2.049405},
                 {100, 10, 10, 2.071124, 1.836785}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const series *s = series_of(cases[i].size, cases[i].index + I * cases[i].absorption, 0);
        assert_near(extinction(s), cases[i].extinction, 1e-6);
        assert_near(scattering(s), cases[i].scattering, 1e-6);
    }
}

static void a_small_sphere_is_a_dipole(void **state)
{
    (void)state;
    const double complex m = 1.5 + 0.1 * I;
    const double complex dipole = -I * 1e-6 * (m * m - 1) / (m * m + 2);
    const amplitudes got = amplitudes_at(series_of(0.01, m, 0), 0.3);
    assert_near(got.s1, dipole, 1e-4);
    assert_near(got.s2, 0.3 * dipole, 1e-4);
}

/* What a clear sphere takes from the beam, it sends into the other directions. */
static void the_optical_theorem_holds(void **state)
{
    (void)state;
    enum { ANGLES = 4000 };
    const series *s = series_of(7 * CN_PI, 1.2, 0);
    double total = 0;
    for (int i = 0; i < ANGLES; i++) {
        const double angle = CN_PI * (i + 0.5) / ANGLES;
        const amplitudes at = amplitudes_at(s, cos(angle));
        total += (power(at.s1) + power(at.s2)) * sin(angle) * CN_PI / ANGLES;
    }
    assert_near(total / (s->size * s->size), extinction(s), 1e-4);
}

/* More terms start the downward recurrence further out, which shows a start that is too near. */
static void more_terms_change_nothing(void **state)
{
    (void)state;
    const double sizes[] = {0.01, 1, 30, 400, 5000}, indices[] = {0.75, 1.01, 1.33};
    for (int i = 0; i < 5; i++)
        for (int j = 0; j < 3; j++) {
            const int extra = MAX_TERMS - cn_mie_term_count(sizes[i]);
            const amplitudes few = amplitudes_at(series_of(sizes[i], indices[j], 0), 0.95);
            const amplitudes many = amplitudes_at(series_of(sizes[i], indices[j], extra), 0.95);
            assert_near(few.s1, many.s1, 1e-6);
            assert_near(few.s2, many.s2, 1e-6);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bohren_and_huffmans_example), cmocka_unit_test(wiscombes_cases),
        cmocka_unit_test(a_small_sphere_is_a_dipole), cmocka_unit_test(the_optical_theorem_holds),
        cmocka_unit_test(more_terms_change_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
