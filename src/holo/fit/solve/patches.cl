/* Discs as patches in their slabs' planes. patches.simd.c is the CPU's twin of the GPU's part. */
#include "holo/fit/common.clh"
#include "holo/fit/types.h"

/* At sample item.x, the term of a particle's Fourier-Bessel series in its slab's plane. The
 * aperture is left to the sensor's spectrum: its sharp edge would ring beyond any patch. */
ITEM_KERNEL void fit_series_terms(item_id item, GLOBAL const cn_particle *particles,
                                  GLOBAL const cn_radial_samples *samples,
                                  GLOBAL const float *shapes, GLOBAL float *terms,
                                  cn_fit_limits limits)
{
    const int k = item.x;
    const size_t stride = limits.sample_stride;
    GLOBAL const cn_particle *particle = particles + item.y;
    const float2 light =
        light_at(particle, shapes + item.y * stride * SHAPE_ROWS, k,
                 defocus_cycles(particle->z, particle->slab_z, samples->axial[k], limits), limits);
    const float size = samples->area[k] * samples->response[k] *
                       drawn_share(particle, samples->frequency[k], limits);
    terms[2 * stride * item.y + k] = size * light.x;
    terms[2 * stride * item.y + stride + k] = size * light.y;
}

#ifdef ON_GPU

enum { GROUP = 128 };

/* The radial profile of one particle, from its series. `basis` is J0, a row for each sample. */
GROUP_KERNEL(GROUP)
void fit_profile(GLOBAL const cn_particle *particles, GLOBAL const float *series,
                 GLOBAL const float *basis, GLOBAL float2 *profiles, cn_fit_limits limits)
{
    LOCAL_ARRAY(float2, terms, CN_MAX_SAMPLES);
    GLOBAL const cn_particle *particle = particles + GROUP_X;
    GLOBAL const float *own = series + (size_t)GROUP_X * 2 * limits.sample_stride;
    for (int k = LOCAL_ID; k < limits.samples; k += GROUP)
        terms[k] = make_float2(own[k], own[limits.sample_stride + k]);
    BARRIER();
    for (int ring = LOCAL_ID; ring < CN_RINGS_IN(particle->patch); ring += GROUP) {
        float2 sum = make_float2(0, 0);
        for (int k = 0; k < limits.samples; k++) {
            const float j0 = basis[k * limits.ring_stride + ring];
            sum = make_float2(sum.x + j0 * terms[k].x, sum.y + j0 * terms[k].y);
        }
        profiles[particle->offset + ring] = sum;
    }
}

/* One tile of one plane: the sum of the particles on its list, in their order. */
GROUP_KERNEL(256)
void fit_draw(GLOBAL const cn_particle *particles, GLOBAL const float2 *profiles,
              GLOBAL const int *tile_starts, GLOBAL const int *tile_particles,
              GLOBAL float2 *planes, int width, int height, int first_plane)
{
    enum { ROWS = CN_TILE * CN_TILE / 256 };
    const int tile = ((first_plane + GROUP_Z) * (height / CN_TILE) + GROUP_Y) * (width / CN_TILE);
    const int x = GROUP_X * CN_TILE + (LOCAL_ID & (CN_TILE - 1));
    const int y = GROUP_Y * CN_TILE + LOCAL_ID / CN_TILE * ROWS;
    float2 sums[ROWS];
    UNROLL
    for (int row = 0; row < ROWS; row++)
        sums[row] = make_float2(0, 0);
    for (int entry = tile_starts[tile + GROUP_X]; entry < tile_starts[tile + GROUP_X + 1];
         entry++) {
        GLOBAL const cn_particle *particle = particles + tile_particles[entry];
        GLOBAL const float2 *profile = profiles + particle->offset;
        const float dx =
            (float)(x - width * (int)rintf(((float)x - particle->x) / width)) - particle->x;
        const float dy =
            (float)(y - height * (int)rintf(((float)y - particle->y) / height)) - particle->y;
        UNROLL
        for (int row = 0; row < ROWS; row++) {
            const float distance = fast_sqrtf(dx * dx + (dy + row) * (dy + row));
            if (distance <= particle->patch) {
                const int ring = (int)(distance * CN_RINGS_PER_PIXEL);
                const float share = distance * CN_RINGS_PER_PIXEL - (float)ring;
                const float2 inner = profile[ring], outer = profile[ring + 1];
                sums[row].x += inner.x + share * (outer.x - inner.x);
                sums[row].y += inner.y + share * (outer.y - inner.y);
            }
        }
    }
    UNROLL
    for (int row = 0; row < ROWS; row++)
        planes[((size_t)GROUP_Z * height + y + row) * width + x] = sums[row];
}

FUNCTION int wrapped(int place, int period)
{
    return place < 0 ? place + period : place >= period ? place - period : place;
}

FUNCTION void add_to_rings(LOCAL int *rings, float2 value, float dx, float dy, float distance,
                           int lobes)
{
    const float inverse = fast_dividef(1.0f, distance + 1e-9f);
    const float2 direction = make_float2(dx * inverse, dy * inverse);
    float2 harmonic = direction;
    for (int lobe = 1; lobe < lobes; lobe++)
        harmonic = complex_multiply(harmonic, direction);
    const int ring = (int)(distance * CN_RINGS_PER_PIXEL);
    const float share = distance * CN_RINGS_PER_PIXEL - (float)ring;
    UNROLL
    for (int sum = 0; sum < CN_RING_SUMS; sum++) {
        const float term = (sum % 2 ? value.y : value.x) * (sum < 2   ? 1.0f
                                                            : sum < 4 ? harmonic.x
                                                                      : harmonic.y);
        LOCAL int *inner = rings + sum * CN_LONGEST_PROFILE + ring;
        atomic_add_i32(inner, rintf(term - share * term));
        atomic_add_i32(inner + 1, rintf(share * term));
    }
}

/* The spectra of the plane round one particle: round in form, and with `lobes` lobes. Sums over
 * rings are integers, so that their order does not matter. `bessel` has a table for each order,
 * with a row for each ring. */
GROUP_KERNEL(GROUP)
void fit_measure(GLOBAL const cn_particle *particles, GLOBAL const float2 *planes,
                 GLOBAL const float *bessel, GLOBAL float *spectra, cn_fit_limits limits, int first,
                 int first_plane, int lobes, int every)
{
    LOCAL_ARRAY(int, rings, CN_RING_SUMS *CN_LONGEST_PROFILE);
    LOCAL_ARRAY(uint32_t, greatest, 1);
    GLOBAL const cn_particle *particle = particles + first + GROUP_X;
    /* Not an early return: PoCL miscompiles barriers that follow one. */
    const bool wanted = particle->role < CN_PROBED && (first + GROUP_X) % every == 0;
    const int width = limits.padded_width, height = limits.padded_height;
    GLOBAL const float2 *plane = planes + (size_t)(particle->plane - first_plane) * width * height;
    const float x = particle->x, y = particle->y, patch = particle->patch;
    const int left = (int)ceilf(x - patch), top = (int)ceilf(y - patch);
    const int side = wanted ? (int)(2 * patch) + 1 : 0;
    const int ring_count = wanted ? CN_RINGS_IN(patch) : 0;
    for (int sum = 0; sum < CN_RING_SUMS; sum++)
        for (int ring = LOCAL_ID; ring < ring_count; ring += GROUP)
            rings[sum * CN_LONGEST_PROFILE + ring] = 0;
    if (LOCAL_ID == 0)
        greatest[0] = 0;
    BARRIER();

    float size = 1e-20f;
    const float per_side = 1.0f / (float)max(side, 1);
    for (int i = LOCAL_ID; i < side * side; i += GROUP) {
        const int down = (int)(((float)i + 0.5f) * per_side);
        const float2 value = plane[(size_t)wrapped(top + down, height) * width +
                                   wrapped(left + i - down * side, width)];
        size = fmaxf(fmaxf(fabsf(value.x), fabsf(value.y)), size);
    }
    atomic_max_u32(greatest, float_bits(size));
    BARRIER();

    /* No ring takes in the weight of 512 pixels. */
    const float unit = float_from_bits(greatest[0]) * (512 / 2147483648.0f), scale = 1 / unit;
    for (int i = LOCAL_ID; i < side * side; i += GROUP) {
        const int down = (int)(((float)i + 0.5f) * per_side);
        const int column = left + i - down * side, row = top + down;
        const float dx = (float)column - x, dy = (float)row - y;
        const float distance = fast_sqrtf(dx * dx + dy * dy);
        if (distance <= patch) {
            const float2 value =
                plane[(size_t)wrapped(row, height) * width + wrapped(column, width)];
            add_to_rings(rings, make_float2(scale * value.x, scale * value.y), dx, dy, distance,
                         lobes);
        }
    }
    BARRIER();
    for (LOCAL int *row = rings; row < rings + CN_RING_SUMS * CN_LONGEST_PROFILE;
         row += CN_LONGEST_PROFILE)
        for (int ring = LOCAL_ID; ring < ring_count; ring += GROUP)
            row[ring] = (int)float_bits(unit * (float)row[ring]);
    BARRIER();

    GLOBAL const float *lobed = bessel + lobes * limits.ring_stride * limits.sample_stride;
    for (int k = LOCAL_ID; k < limits.samples; k += GROUP) {
        float sums[CN_RING_SUMS] = {0};
        for (int ring = 0; ring < ring_count; ring++) {
            const int at = ring * limits.sample_stride + k;
            UNROLL
            for (int sum = 0; sum < CN_RING_SUMS; sum++)
                sums[sum] += float_from_bits((uint32_t)rings[sum * CN_LONGEST_PROFILE + ring]) *
                             (sum < 2 ? bessel[at] : lobed[at]);
        }
        UNROLL
        for (int sum = 0; sum < CN_RING_SUMS; sum++)
            spectra[((size_t)(first + GROUP_X) * CN_RING_SUMS + sum) * limits.sample_stride + k] =
                sums[sum];
    }
}

#endif
