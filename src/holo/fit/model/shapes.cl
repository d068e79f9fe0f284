/* The angular spectra of discs and of Lorenz-Mie spheres, and their derivatives.
 *
 * The series is Bohren and Huffman's (Absorption and Scattering of Light by Small Particles, 1983,
 * chapter 4), for a real index. Its derivatives follow from the Wronskian of psi and xi. */
#include "holo/fit/lanes.clh"
#include "holo/fit/model/series.h"

ITEM_KERNEL void fit_disc_shapes(item_id item, GLOBAL const cn_particle *particles,
                                 GLOBAL const cn_radial_samples *samples,
                                 GLOBAL const float *bessel, GLOBAL float *shapes,
                                 cn_fit_limits limits, int first)
{
    const int index = first + item.y;
    const size_t stride = limits.sample_stride;
    const float radius = particles[index].radius, area = TWO_PI * radius * radius;
    const float2 values = bessel_pair(bessel, TWO_PI * radius * samples->frequency[item.x]);
    GLOBAL float *shape = shapes + index * stride * SHAPE_ROWS + item.x;
    shape[SHAPE_VALUE * stride] = area * values.y;
    shape[(SHAPE_VALUE + 1) * stride] = 0;
    shape[SHAPE_BY_RADIUS * stride] = area * values.x;
    shape[(SHAPE_BY_RADIUS + 1) * stride] = 0;
    shape[SHAPE_BY_INDEX * stride] = 0;
    shape[(SHAPE_BY_INDEX + 1) * stride] = 0;
}

/* The steepest that a partial wave's phase shift is taken to change with the size parameter. A
 * narrow resonance is steeper, but over so short a way that a step learns nothing from it. */
#define STEEPEST_SHIFT 5.0f

/* One of the coefficients a and b is p / (p - i c). */
FUNCTION void add_partial_wave(cn_mie_term *term, float p, float c, float by_size, float by_index,
                               float x)
{
    const float inverse = fast_dividef(1.0f, p * p + c * c);
    const float2 twice = make_float2(-2 * p * c * inverse, (p * p - c * c) * inverse);
    const float size_rate = x * clamped(by_size * inverse, -STEEPEST_SHIFT, STEEPEST_SHIFT);
    const float index_rate = clamped(by_index * inverse, -STEEPEST_SHIFT * x, STEEPEST_SHIFT * x);
    term->sums[0] += p * p * inverse;
    term->sums[1] += p * c * inverse;
    term->sums[2] += size_rate * twice.x;
    term->sums[3] += size_rate * twice.y;
    term->sums[4] += index_rate * twice.x;
    term->sums[5] += index_rate * twice.y;
}

FUNCTION int term_count(float x, int room)
{
    return min((int)CN_MIE_TERMS(x), room);
}

/* The recurrences are all that must be done in order, and their two directions go side by side.
 * They leave the logarithmic derivative inside the sphere in `keep`, and psi and chi of this order
 * and the last in the final four sums. */
FUNCTION void recur(float x, float m, int room, bool is_downwards, GLOBAL cn_mie_term *terms)
{
    const int count = term_count(x, room);
    if (is_downwards) {
        const float y = m * x, per_y = 1 / y;
        float d = 0;
        for (int n = max(count, (int)CN_MIE_TERMS(y)) + 12; n > 1; n--) {
            const float order = (float)n * per_y, sum = d + order;
            d = order - fast_dividef(1.0f, fabsf(sum) > 1e-6f ? sum : 1e-6f);
            if (n - 1 <= count)
                terms[n - 2].keep = d;
        }
        return;
    }
    const float per_x = 1 / x;
    float4 now = make_float4(sinf(x), cosf(x), cosf(x), -sinf(x));
    for (int i = 0; i < count; i++) {
        const float step = (float)(2 * i + 1) * per_x;
        now = make_float4(step * now.x - now.z, step * now.y - now.w, now.x, now.y);
        terms[i].sums[2] = now.x;
        terms[i].sums[3] = now.y;
        terms[i].sums[4] = now.z;
        terms[i].sums[5] = now.w;
    }
}

/* Turns what the recurrences left into the term of order i + 1. */
FUNCTION void expand(float x, float m, int i, GLOBAL cn_mie_term *terms)
{
    const float y = m * x, per_x = 1 / x, per_m = 1 / m, n = (float)(i + 1), d = terms[i].keep;
    const float psi = terms[i].sums[2], chi = terms[i].sums[3], psi_before = terms[i].sums[4],
                chi_before = terms[i].sums[5];
    const float nu = n * (n + 1) * per_x * per_x, slope = nu * per_m * per_m - 1 - d * d;
    const float electric = d * per_m + n * per_x, magnetic = d * m + n * per_x;
    cn_mie_term term = {0};
    add_partial_wave(&term, electric * psi - psi_before, electric * chi - chi_before,
                     (1 - per_m * per_m) * (nu + d * d), (d * per_m - x * slope) * per_m, x);
    add_partial_wave(&term, magnetic * psi - psi_before, magnetic * chi - chi_before, m * m - 1,
                     -d - y * slope, x);
    UNROLL
    for (int sum = 0; sum < SHAPE_ROWS; sum++)
        terms[i].sums[sum] = term.sums[sum] * (n + 0.5f);
    const float share = (n + 1) / (n * n * (n + 2));
    terms[i].keep = share * (n * n - 1);
    terms[i].bend = share * n * (2 * n + 1);
}

/* The CPU takes all of a sphere's terms in one item, and a GPU shares them among CN_TERM_ITEMS. */
FUNCTION void expand_share(float x, float m, int room, int item, GLOBAL cn_mie_term *terms)
{
    const int count = term_count(x, room);
#ifdef ON_GPU
    for (int i = item; i < count; i += CN_TERM_ITEMS)
#else
    for (int i = item; i < count; i++)
#endif
        expand(x, m, i, terms);
}

/* The first `rows` sums of the series at these sines of the angle, as spectra. The recurrence for
 * Wigner's d(n, 1, 1) runs on differences, as 1 - cosine is below a float's precision in a cloud
 * probe. What is left out, (S1 - S2) / 2, cancels round a ring but for the fourth power of the
 * angle. */
FUNCTION void sum_series(GLOBAL const cn_mie_term *terms, int count, lanes sine, float scale,
                         const int rows, lanes *sums, cn_fit_limits limits)
{
    sine = clamped_lanes(sine, 0, 0.97f);
    const lanes cosine = lane_roots(1 - sine * sine), versine = sine * sine / (1 + cosine);
    lanes d = 1 - 0.5f * versine, change = splat(0.0f);
    const lanes factor = d / cosine * (scale * limits.wavelength * limits.wavelength / TWO_PI);
    UNROLL
    for (int row = 0; row < rows; row++)
        sums[row] = splat(0.0f);
    LOADS_AHEAD
    for (int i = 0; i < count; i++) {
        const cn_mie_term term = terms[i];
        UNROLL
        for (int row = 0; row < rows; row++)
            sums[row] += term.sums[row] * d;
        change = term.keep * change - term.bend * versine * d;
        d += change;
    }
    UNROLL
    for (int row = 0; row < rows; row++)
        sums[row] *= factor * (row % 2 ? limits.handedness : 1.0f);
}

/* `terms` has `room` for each particle from number `first` on. */
ITEM_KERNEL void fit_recur_spheres(item_id item, GLOBAL const cn_particle *particles,
                                   GLOBAL cn_mie_term *terms, cn_fit_limits limits, int first,
                                   int room)
{
    GLOBAL const cn_particle *sphere = particles + first + item.x;
    if (sphere->model == CN_SPHERE)
        recur(CN_SIZE_PARAMETER(sphere, limits), sphere->index, room, item.y,
              terms + (size_t)item.x * room);
}

ITEM_KERNEL void fit_expand_spheres(item_id item, GLOBAL const cn_particle *particles,
                                    GLOBAL cn_mie_term *terms, cn_fit_limits limits, int first,
                                    int room)
{
    GLOBAL const cn_particle *sphere = particles + first + item.y;
    if (sphere->model == CN_SPHERE)
        expand_share(CN_SIZE_PARAMETER(sphere, limits), sphere->index, room, item.x,
                     terms + (size_t)item.y * room);
}

ITEM_KERNEL void fit_sphere_shapes(item_id item, GLOBAL const cn_particle *particles,
                                   GLOBAL const cn_radial_samples *samples,
                                   GLOBAL const cn_mie_term *terms, GLOBAL float *shapes,
                                   cn_fit_limits limits, int first, int room)
{
    const int index = first + item.y, k = item.x * LANES;
    GLOBAL const cn_particle *sphere = particles + index;
    if (sphere->model != CN_SPHERE)
        return;
    const float magnification = CN_MAGNIFICATION(sphere, limits);
    lanes sums[SHAPE_ROWS];
    sum_series(terms + (size_t)item.y * room, term_count(CN_SIZE_PARAMETER(sphere, limits), room),
               load_lanes(samples->frequency + k) * (magnification * limits.wavelength),
               magnification * magnification, SHAPE_ROWS, sums, limits);
    UNROLL
    for (int row = 0; row < SHAPE_ROWS; row++)
        store_lanes(shapes + ((size_t)index * SHAPE_ROWS + row) * limits.sample_stride + k,
                    sums[row]);
}

/* `spheres` holds size parameters and indices. */
ITEM_KERNEL void fit_recur_table(item_id item, GLOBAL const float2 *spheres,
                                 GLOBAL cn_mie_term *terms, int first, int room)
{
    recur(spheres[first + item.x].x, spheres[first + item.x].y, room, item.y,
          terms + (size_t)item.x * room);
}

ITEM_KERNEL void fit_expand_table(item_id item, GLOBAL const float2 *spheres,
                                  GLOBAL cn_mie_term *terms, int first, int room)
{
    expand_share(spheres[first + item.y].x, spheres[first + item.y].y, room, item.x,
                 terms + (size_t)item.y * room);
}

/* The table has a real and an imaginary row of `count` spheres for each of the sines. */
ITEM_KERNEL void fit_fill_table(item_id item, GLOBAL const float2 *spheres,
                                GLOBAL const float *sines, GLOBAL const cn_mie_term *terms,
                                GLOBAL float *table, cn_fit_limits limits, int first, int room,
                                int count)
{
    const int index = first + item.y, k = item.x * LANES;
    lanes sums[2];
    sum_series(terms + (size_t)item.y * room, term_count(spheres[index].x, room),
               load_lanes(sines + k), 1, 2, sums, limits);
    UNROLL
    for (int lane = 0; lane < LANES; lane++) {
        table[(size_t)2 * (k + lane) * count + index] = lane_of(sums[0], lane);
        table[(size_t)(2 * (k + lane) + 1) * count + index] = lane_of(sums[1], lane);
    }
}
