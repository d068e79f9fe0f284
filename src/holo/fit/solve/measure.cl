/* The light round each particle in its slab's plane, as spectra. patch_passes.simd.c has the CPU's
 * twin.  */
#include "holo/fit/common.clh"

enum { GROUP = 256 };

/* The sums of every fourth ring lie together, so that neighbouring pixels meet different banks. */
enum {
    PHASE_PITCH = CN_LONGEST_PROFILE / CN_RINGS_PER_PIXEL + 8,
    SUM_PITCH = CN_RINGS_PER_PIXEL * PHASE_PITCH
};

/* The pixels that a work-item loads before it uses one. */
enum { AHEAD = 4 };

FUNCTION int ring_place(int ring)
{
    return (ring & (CN_RINGS_PER_PIXEL - 1)) * PHASE_PITCH +
           (int)((uint32_t)ring / CN_RINGS_PER_PIXEL);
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
    LOCAL int *inner = rings + ring_place(ring), *outer = rings + ring_place(ring + 1);
    UNROLL
    for (int sum = 0; sum < CN_RING_SUMS; sum++) {
        const float term = (sum % 2 ? value.y : value.x) * (sum < 2   ? 1.0f
                                                            : sum < 4 ? harmonic.x
                                                                      : harmonic.y);
        atomic_add_i32(inner + sum * SUM_PITCH, rintf(term - share * term));
        atomic_add_i32(outer + sum * SUM_PITCH, rintf(share * term));
    }
}

/* The pixels round a patch that lie in its window. */
typedef struct box {
    int left, top, across, count;
    float per_row;
} box;

FUNCTION box box_round(GLOBAL const cn_particle *particle, cn_window window, cn_fit_limits limits)
{
    const int left = (int)ceilf(particle->x - particle->patch),
              top = (int)ceilf(particle->y - particle->patch);
    const int side = (int)(2 * particle->patch) + 1;
    box made;
    made.left = CN_CLIPPED(left, window.left, window.width, limits.padded_width);
    made.top = CN_CLIPPED(top, window.top, window.height, limits.padded_height);
    made.across =
        CN_CLIPPED(left + side, window.left, window.width, limits.padded_width) - made.left;
    made.count =
        made.across *
        (CN_CLIPPED(top + side, window.top, window.height, limits.padded_height) - made.top);
    made.per_row = 1.0f / (float)max(made.across, 1);
    return made;
}

/* Pixel i of the box, or its last: the value, and where it is. */
FUNCTION float4 pixel_of(GLOBAL const float2 *plane, box pixels, int i, cn_fit_limits limits)
{
    i = min(i, pixels.count - 1);
    const int down = (int)(((float)i + 0.5f) * pixels.per_row);
    const int x = pixels.left + i - down * pixels.across, y = pixels.top + down;
    const float2 value = plane[wrapped(y, limits.padded_height) * limits.padded_width +
                               wrapped(x, limits.padded_width)];
    return make_float4(value.x, value.y, (float)x, (float)y);
}

/* One complex sum at one sample: `sums` has its two rows of rings, and `bessel` that sample's
 * column. */
FUNCTION float2 transform_rings(LOCAL const float4 *sums, GLOBAL const float *bessel, int quartets,
                                int stride)
{
    float2 total = make_float2(0, 0);
    for (int quartet = 0; quartet < quartets;
         quartet++, bessel += 4 * CN_RINGS_PER_PIXEL * stride) {
        UNROLL
        for (int phase = 0; phase < CN_RINGS_PER_PIXEL; phase++) {
            const float4 re = sums[phase * PHASE_PITCH / 4 + quartet],
                         im = sums[(SUM_PITCH + phase * PHASE_PITCH) / 4 + quartet];
            GLOBAL const float *at = bessel + phase * stride;
            const int step = CN_RINGS_PER_PIXEL * stride;
            const float4 weights = make_float4(at[0], at[step], at[2 * step], at[3 * step]);
            total.x += re.x * weights.x + re.y * weights.y + re.z * weights.z + re.w * weights.w;
            total.y += im.x * weights.x + im.y * weights.y + im.z * weights.z + im.w * weights.w;
        }
    }
    return total;
}

/* The spectra of the plane round one particle: round in form, and with `lobes` lobes. Sums over
 * rings are integers, so that their order does not matter. `bessel` has a table for each order,
 * with a row for each ring. */
GROUP_KERNEL(GROUP)
void fit_measure(GLOBAL const cn_particle *particles, GLOBAL const float2 *planes,
                 GLOBAL const float *bessel, GLOBAL float *spectra, cn_slots slots,
                 cn_fit_limits limits, int first, int first_plane, int lobes, int every)
{
    LOCAL_ARRAY(float4, sums, CN_RING_SUMS * SUM_PITCH / 4);
    LOCAL_ARRAY(uint32_t, greatest, 1);
    LOCAL int *rings = (LOCAL int *)sums;
    GLOBAL const cn_particle *particle = particles + first + GROUP_X;
    /* Not an early return: PoCL miscompiles barriers that follow one. */
    const bool wanted = particle->role < CN_PROBED && (first + GROUP_X) % every == 0;
    const int slot = particle->plane - first_plane;
    GLOBAL const float2 *plane = planes + (size_t)slot * limits.padded_width * limits.padded_height;
    const float x = particle->x, y = particle->y, patch = particle->patch;
    const box pixels = box_round(particle, window_of(slots, slot), limits);
    const int count = wanted ? pixels.count : 0;
    const int quartets =
        wanted ? (CN_RINGS_IN(patch) + 4 * CN_RINGS_PER_PIXEL - 1) / (4 * CN_RINGS_PER_PIXEL) : 0;
    for (int ring = LOCAL_ID; ring < 4 * CN_RINGS_PER_PIXEL * quartets; ring += GROUP)
        for (int sum = 0; sum < CN_RING_SUMS; sum++)
            rings[sum * SUM_PITCH + ring_place(ring)] = 0;
    if (LOCAL_ID == 0)
        greatest[0] = 0;
    BARRIER();

    float size = 1e-20f;
    for (int i = LOCAL_ID; i < count; i += AHEAD * GROUP) {
        UNROLL
        for (int each = 0; each < AHEAD; each++) {
            const float4 pixel = pixel_of(plane, pixels, i + each * GROUP, limits);
            size = fmaxf(fmaxf(fabsf(pixel.x), fabsf(pixel.y)), size);
        }
    }
    atomic_max_u32(greatest, float_bits(size));
    BARRIER();

    /* No ring takes in the weight of 512 pixels. */
    const float unit = float_from_bits(greatest[0]) * (512 / 2147483648.0f), scale = 1 / unit;
    for (int i = LOCAL_ID; i < count; i += AHEAD * GROUP) {
        float4 loaded[AHEAD];
        UNROLL
        for (int each = 0; each < AHEAD; each++)
            loaded[each] = pixel_of(plane, pixels, i + each * GROUP, limits);
        UNROLL
        for (int each = 0; each < AHEAD; each++) {
            const float dx = loaded[each].z - x, dy = loaded[each].w - y;
            const float distance = fast_sqrtf(dx * dx + dy * dy);
            if (distance <= patch && i + each * GROUP < count)
                add_to_rings(rings, make_float2(scale * loaded[each].x, scale * loaded[each].y), dx,
                             dy, distance, lobes);
        }
    }
    BARRIER();
    for (int ring = LOCAL_ID; ring < 4 * CN_RINGS_PER_PIXEL * quartets; ring += GROUP)
        for (int at = ring_place(ring); at < CN_RING_SUMS * SUM_PITCH; at += SUM_PITCH)
            ((LOCAL float *)sums)[at] = unit * (float)rings[at];
    BARRIER();

    const int stride = limits.sample_stride;
    spectra += (size_t)(first + GROUP_X) * CN_RING_SUMS * stride;
    for (int i = LOCAL_ID; i < CN_RING_SUMS / 2 * limits.samples; i += GROUP) {
        const int pair = (i >= limits.samples) + (i >= 2 * limits.samples),
                  k = i - pair * limits.samples;
        const float2 total = transform_rings(
            sums + 2 * pair * SUM_PITCH / 4,
            bessel + (pair > 0 ? lobes : 0) * limits.ring_stride * stride + k, quartets, stride);
        spectra[2 * pair * stride + k] = total.x;
        spectra[(2 * pair + 1) * stride + k] = total.y;
    }
}
