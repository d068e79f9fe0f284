/* The field that opaque discs take out of a plane wave.
 *
 * The first Rayleigh-Sommerfeld integral over a disc reduces exactly to one round its rim:
 *     u = 1/(2 pi) * integral of (1 - z/R exp(2 pi i (R - z) / wavelength)) dphi,
 * where R is the distance to the rim and phi its bearing from the point's foot. */
#include "holo/simulate/layout.h"

#ifdef ON_CPU
#define RUN CN_PROFILE_RUN
#define TILE CN_DISC_TILE
#else
#define RUN 1
#define TILE 1
#endif

/* The integrand at a rim point whose angle at the centre has this 1 - cosine. */
FUNCTION float2 rim_wave(cn_simulated_disc disc, cn_disc_light light, float r, float versine)
{
    const float a = disc.radius, z = fabsf(disc.z);
    const float aside2 = (a - r) * (a - r) + 2 * a * r * versine;
    const float distance = sqrtf(aside2 + z * z);
    const float inverse = 1 / (distance * (distance + z));
    const float cycles = aside2 * distance * inverse * (1 / light.wavelength);
    const float2 wave = phasor((uint32_t)(int32_t)((cycles - floorf(cycles)) * 0x1p30f) << 2);

    const float over_distance = (distance + z) * inverse;
    const float full2 = light.full_sine * light.full_sine,
                last2 = light.last_sine * light.last_sine;
    const float sine2 = aside2 * over_distance * over_distance;
    const float kept = fminf(fmaxf((last2 - sine2) * (1 / (last2 - full2)), 0.0f), 1.0f);
    const float strength = z * over_distance * kept * kept * (3 - 2 * kept);
    const float bearing_rate = a * (a - r + r * versine) / aside2;
    return make_float2((1 - strength * wave.x) * bearing_rate, -strength * wave.y * bearing_rate);
}

/* The integrand is periodic and even, so the midpoint rule on half the rim converges fast. */
ITEM_KERNEL void disc_profiles(item_id item, GLOBAL const cn_simulated_disc *discs, int first_disc,
                               cn_disc_light light, GLOBAL float2 *profiles)
{
    const cn_simulated_disc disc = discs[first_disc + item.y];
    const int first = item.x * RUN;
    if (first >= disc.entries)
        return;
    float real[RUN] = {0}, imaginary[RUN] = {0};
    for (int node = 0; node < disc.rim_nodes; node++) {
        const float sine = sinf(TWO_PI / 4 * ((float)node + 0.5f) / (float)disc.rim_nodes);
        for (int i = 0; i < RUN; i++) {
            const float r = disc.first_radius + (float)(first + i) * disc.step;
            const float2 wave = rim_wave(disc, light, r, 2 * sine * sine);
            real[i] += wave.x;
            imaginary[i] += wave.y;
        }
    }
    /* Behind the hologram plane, the field is that before it run backwards. */
    const float weight = 1 / (float)max(disc.rim_nodes, 1), sense = disc.z < 0 ? -weight : weight;
    for (int i = 0; i < RUN; i++) {
        const float lit = first + i < disc.entries - 2 ? 1.0f : 0.0f;
        profiles[item.y * light.profile_stride + first + i] =
            make_float2(lit * weight * real[i], lit * sense * imaginary[i]);
    }
}

/* Where a sample falls in the disc's profile, in entries. */
FUNCTION float profile_place(cn_simulated_disc disc, int column, int row)
{
    const float dx = (float)column - disc.x, dy = (float)row - disc.y;
    const float beyond = fmaxf(sqrtf(dx * dx + dy * dy) - disc.first_radius, 0.0f);
    return fminf(beyond * (1 / disc.step), (float)(disc.entries - 2));
}

#ifdef ON_CPU

/* Few enough discs that the parts of their profiles that a tile needs fit the first cache. */
#define GROUP 4

/* Two neighbouring entries of a profile in one load. */
typedef float entry_pair __attribute__((vector_size(16), aligned(8), may_alias));

/* Lookups jump about, so the processor cannot foresee them. */
FUNCTION void prefetch_profile(cn_simulated_disc disc, const float2 *profile, int left, int top)
{
    const float middle = profile_place(disc, left + TILE / 2, top + TILE / 2);
    const float reach = 0.6f * TILE / disc.step;
    const int last = min((int)(middle + reach), disc.entries);
    for (int entry = max((int)(middle - reach), 0); entry < last; entry += 8)
        __builtin_prefetch(profile + entry);
}

FUNCTION void add_tile(const cn_simulated_disc *discs, const float2 *profiles, int profile_stride,
                       int left, int top, int stride, float2 *samples)
{
    for (int first = 0; first < CN_DISC_BATCH; first += GROUP) {
        for (int index = first; index < first + GROUP; index++)
            prefetch_profile(discs[index], profiles + index * profile_stride, left, top);
        for (int row = 0; row < TILE; row++) {
            int entries[GROUP][TILE];
            float shares[GROUP][TILE];
            for (int index = 0; index < GROUP; index++)
                for (int i = 0; i < TILE; i++) {
                    const float place = profile_place(discs[first + index], left + i, top + row);
                    entries[index][i] = (first + index) * profile_stride + (int)place;
                    shares[index][i] = place - (float)(int)place;
                }
            for (int i = 0; i < TILE; i++) {
                entry_pair plain = *(const entry_pair *)(profiles + entries[0][i]);
                entry_pair weighted = plain * shares[0][i];
                UNROLL
                for (int index = 1; index < GROUP; index++) {
                    const entry_pair pair = *(const entry_pair *)(profiles + entries[index][i]);
                    plain += pair;
                    weighted += pair * shares[index][i];
                }
                const entry_pair outer = {weighted[2], weighted[3], weighted[2], weighted[3]};
                const entry_pair sum = plain - weighted + outer;
                samples[row * stride + i].x += sum[0];
                samples[row * stride + i].y += sum[1];
            }
        }
    }
}

#else

FUNCTION void add_tile(GLOBAL const cn_simulated_disc *discs, GLOBAL const float2 *profiles,
                       int profile_stride, int left, int top, int stride, GLOBAL float2 *samples)
{
    float2 sum = *samples;
    for (int index = 0; index < CN_DISC_BATCH; index++) {
        const float place = profile_place(discs[index], left, top), share = place - floorf(place);
        GLOBAL const float2 *pair = profiles + index * profile_stride + (int)place;
        const float2 inner = pair[0], outer = pair[1];
        sum.x += inner.x + share * (outer.x - inner.x);
        sum.y += inner.y + share * (outer.y - inner.y);
    }
    *samples = sum;
}

#endif

/* `field` holds the rows of samples from `first_row` on, `stride` apart. */
ITEM_KERNEL void add_discs(item_id item, GLOBAL const cn_simulated_disc *discs, int first_disc,
                           GLOBAL const float2 *profiles, int profile_stride, int first_row,
                           int stride, GLOBAL float2 *field)
{
    const int left = item.x * TILE, top = item.y * TILE;
    add_tile(discs + first_disc, profiles, profile_stride, left, first_row + top, stride,
             field + (size_t)top * stride + left);
}
