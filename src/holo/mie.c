#include "holo/mie.h"

#include <complex.h>
#include <math.h>

/* Once chi_n is this large, the coefficients are of the order of its inverse square. Stopping here
 * keeps its square within range. */
static const double VAST_CHI = 1e100;

/* C's own division guards against overflow in a library call, which is several times slower. */
static double complex reciprocal(double complex z)
{
    return conj(z) * (1 / (creal(z) * creal(z) + cimag(z) * cimag(z)));
}

int cn_mie_term_count(double size_parameter)
{
    return (int)(size_parameter + 4.05 * cbrt(size_parameter) + 2) + 1;
}

/* D_n(z) = psi_n'(z) / psi_n(z) for n = 1..count, by the recurrence that is stable: downwards
 * (equation 4.89). The error of its arbitrary start dies only while n > |z|, as
 * exp(-1.9 (n - |z|)^1.5 / sqrt|z|), so the start lies 8 |z|^(1/3) beyond. */
static void logarithmic_derivatives(double complex z, int count, double complex *derivatives)
{
    const double size = cabs(z);
    const double complex inverse = reciprocal(z);
    double complex derivative = 0;
    for (int n = (int)fmax(count, size + 8 * cbrt(size)) + 8; n > 1; n--) {
        const double complex ratio = n * inverse;
        derivative = ratio - reciprocal(derivative + ratio);
        if (n - 1 <= count)
            derivatives[n - 2] = derivative;
    }
}

/* A Riccati-Bessel function at the orders n and n - 1. */
typedef struct riccati {
    double now, before;
} riccati;

static riccati next_order(riccati f, double factor)
{
    return (riccati){factor * f.now - f.before, f.now};
}

/* Equation 4.88, with xi = psi - i chi. */
static double complex coefficient(double complex weight, riccati psi, riccati chi)
{
    const double complex regular = weight * psi.now - psi.before;
    const double complex singular = weight * chi.now - chi.before;
    return regular * reciprocal(regular + cimag(singular) - I * creal(singular));
}

void cn_mie_coefficients(double size_parameter, double complex relative_index, int count,
                         double complex *a, double complex *b, double complex *work)
{
    const double inverse_size = 1 / size_parameter;
    const double complex inverse_index = reciprocal(relative_index);
    logarithmic_derivatives(relative_index * size_parameter, count, work);

    /* Upwards, psi loses digits once n exceeds the size parameter, but only in proportion to chi,
     * which divides it. */
    riccati psi = {sin(size_parameter), cos(size_parameter)};
    riccati chi = {psi.before, -psi.now};
    int n = 1;
    for (; n <= count && fabs(chi.now) < VAST_CHI; n++) {
        psi = next_order(psi, (2 * n - 1) * inverse_size);
        chi = next_order(chi, (2 * n - 1) * inverse_size);
        a[n - 1] = coefficient(work[n - 1] * inverse_index + n * inverse_size, psi, chi);
        b[n - 1] = coefficient(work[n - 1] * relative_index + n * inverse_size, psi, chi);
    }
    for (; n <= count; n++)
        a[n - 1] = b[n - 1] = 0;
}

/* Equation 4.47. */
void cn_mie_angle_terms(double cosine, int count, double *pi, double *tau)
{
    double now = 1, before = 0;
    for (int order = 1; order <= count; order++) {
        const double n = order, inverse = 1 / (n * (n + 1)), weight = (2 * n + 1) * inverse;
        pi[order - 1] = weight * now;
        tau[order - 1] = weight * (n * cosine * now - (n + 1) * before);
        const double next = ((2 * n + 1) * cosine * now - (n + 1) * before) * ((n + 1) * inverse);
        before = now;
        now = next;
    }
}
