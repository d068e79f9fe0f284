/* Discs as patches in their slabs' planes. patch_passes.simd.c is the CPU's twin of the GPU's part.
 */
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

enum { GROUP = 256 };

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

/* One tile of one window: the sum of the particles on its list, in their order. */
GROUP_KERNEL(GROUP)
void fit_draw(GLOBAL const cn_particle *particles, GLOBAL const float2 *profiles,
              GLOBAL const int *tile_starts, GLOBAL const int *tile_particles,
              GLOBAL float2 *planes, cn_slots slots, int width, int height, int first_plane)
{
    enum { ROWS = CN_TILE * CN_TILE / GROUP };
    const cn_window window = window_of(slots, GROUP_Z);
    if (GROUP_X * CN_TILE >= window.width || GROUP_Y * CN_TILE >= window.height)
        return;
    const int left = wrapped(window.left + GROUP_X * CN_TILE, width),
              top = wrapped(window.top + GROUP_Y * CN_TILE, height);
    const int tile =
        ((first_plane + GROUP_Z) * height + top) / CN_TILE * (width / CN_TILE) + left / CN_TILE;
    const int x = left + (LOCAL_ID & (CN_TILE - 1)), y = top + LOCAL_ID / CN_TILE * ROWS;
    float2 sums[ROWS];
    UNROLL
    for (int row = 0; row < ROWS; row++)
        sums[row] = make_float2(0, 0);
    for (int entry = tile_starts[tile]; entry < tile_starts[tile + 1]; entry++) {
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

#endif
