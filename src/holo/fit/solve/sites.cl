/* From the spectra that fit_measure gives to sites, and to evidence on the pupil. */
#include "holo/fit/solve/sites.clh"

enum { DIRECTIONS = 12 };

/* The sensor is never quite blind, so that a particle out of its sight stays finite. */
#define LEAST_VIEW 1e-3f

/* A far particle is seen in so little of its band that LEAST_VIEW, or an edge as blurred as its
 * Fresnel zone, would give its z more stiffness than the sensor does. */
#define FAR_LEAST_VIEW 2e-5f
#define FAR_BLUR 24.0f

/* Light of one frequency lands on two circles round the particle, from its near and far edge. Each
 * sample takes its circle at other angles, so that their errors cancel. */
ITEM_KERNEL void fit_view(item_id item, GLOBAL const cn_particle *particles,
                          GLOBAL const cn_radial_samples *samples, GLOBAL const float *landing,
                          GLOBAL float *views, cn_fit_limits limits, int first)
{
    const int index = first + item.y;
    GLOBAL const cn_particle *particle = particles + index;
    const float circle = particle->z * samples->slope[item.x];
    const bool is_far = CN_IS_FAR(particle);
    const float least = is_far ? FAR_LEAST_VIEW : LEAST_VIEW;
    const float zone = fminf(sqrtf(limits.wavelength * particle->z), is_far ? FAR_BLUR : 1e9f);
    const float sharpness = 1 / (particle->radius + zone + limits.border / 2);
    const float at_edge = 0.5f - (0.63f * limits.border - 0.5f) * sharpness;
    const float width = (float)limits.width, height = (float)limits.height;
    const float per_block = 1.0f / (float)limits.block;
    float2 direction = phasor((uint32_t)item.x * 0x9e3779b9u);
    float all = 0, x = 0, y = 0, xx = 0, xy = 0;
    UNROLL
    for (int i = 0; i < DIRECTIONS; i++) {
        const float reach = circle + ((i + item.x) & 1 ? particle->radius : -particle->radius);
        const float across = particle->x + 0.5f + reach * direction.x;
        const float down = particle->y + 0.5f + reach * direction.y;
        const int block = (int)(clamped(down, 0.0f, height - 1) * per_block) * limits.blocks_x +
                          (int)(clamped(across, 0.0f, width - 1) * per_block);
        const float seen =
            clamped(fminf(across, width - across) * sharpness + at_edge, 0.0f, 1.0f) *
            clamped(fminf(down, height - down) * sharpness + at_edge, 0.0f, 1.0f) *
            landing[2 * block + 1] * (1.0f / DIRECTIONS);
        all += seen;
        x += seen * direction.x;
        y += seen * direction.y;
        xx += seen * direction.x * direction.x;
        xy += seen * direction.x * direction.y;
        direction = complex_multiply(direction, make_float2(0.8660254f, 0.5f));
    }
    const size_t stride = limits.sample_stride;
    GLOBAL float *view = views + index * stride * VIEW_ROWS + item.x;
    view[VIEW_ALL * stride] = all + least;
    view[VIEW_X * stride] = x;
    view[VIEW_Y * stride] = y;
    view[VIEW_XX * stride] = xx + least / 2;
    view[VIEW_XY * stride] = xy;
}

FUNCTION float2 sum_of(float2 a, float factor, float2 b)
{
    return make_float2(a.x + factor * b.x, a.y + factor * b.y);
}

FUNCTION float2 times_i(float2 a)
{
    return make_float2(-a.y, a.x);
}

FUNCTION float dot_of(float2 a, float2 b)
{
    return a.x * b.x + a.y * b.y;
}

/* One sample of a site. */
typedef struct site_sample {
    float2 round, across, down, twin;
    float weight, rivals, expected;
} site_sample;

FUNCTION float2 spectrum_at(GLOBAL const float *spectra, int index, int which, int k, size_t stride)
{
    GLOBAL const float *value = spectra + (index * (size_t)CN_RING_SUMS + 2 * which) * stride + k;
    return make_float2(value[0], value[stride]);
}

/* With nothing put back. */
FUNCTION site_sample residual_at(GLOBAL const cn_particle *particle, int index, int k,
                                 GLOBAL const cn_radial_samples *samples,
                                 GLOBAL const float *spectra, cn_fit_limits limits)
{
    const float frequency = samples->frequency[k], axial = samples->axial[k];
    const float share = band_share(particle, frequency, limits);
    const float response = samples->response[k] * samples->aperture[k];
    const float size = k < limits.samples ? 2 * samples->area[k] * share * response : 0.0f;
    const float2 back = turn(-defocus_cycles(particle->z, particle->slab_z, axial, limits));
    const float2 even = make_float2(size * back.x, size * back.y),
                 odd = make_float2(even.y, -even.x);
    const int known = min(k, limits.samples - 1), stride = limits.sample_stride;
    const float2 twin = twin_factor(particle->z, frequency, axial, limits);
    site_sample site;
    site.round = complex_multiply(spectrum_at(spectra, index, 0, known, stride), even);
    site.across = complex_multiply(spectrum_at(spectra, index, 1, known, stride), odd);
    site.down = complex_multiply(spectrum_at(spectra, index, 2, known, stride), odd);
    site.twin = make_float2(TWIN_SHARE * twin.x, TWIN_SHARE * twin.y);
    site.weight = size * response * samples->weight[k];
    site.rivals = 0;
    site.expected =
        size > 0 ? 2 * particle->patch / limits.max_patch * share * samples->noise[k] : 0.0f;
    return site;
}

FUNCTION float2 with_twin(float2 light, float2 twin)
{
    return sum_of(light, 1, complex_multiply(twin, make_float2(light.x, -light.y)));
}

/* The means over directions of light that is shifted by (x, y): `even` is J0 of the shift's phase,
 * and (odd_x, odd_y) twice J1 along it. */
typedef struct shift {
    float even, odd_x, odd_y;
} shift;

FUNCTION void put_back(site_sample *site, float2 light, shift by, GLOBAL const float *view,
                       size_t stride)
{
    const float all = view[VIEW_ALL * stride], x = view[VIEW_X * stride], y = view[VIEW_Y * stride];
    const float xx = view[VIEW_XX * stride], xy = view[VIEW_XY * stride];
    const float2 seen = with_twin(light, site->twin), ahead = times_i(seen);
    const float even = site->weight * by.even;
    const float odd_x = -site->weight * by.odd_x, odd_y = -site->weight * by.odd_y;
    site->round = sum_of(sum_of(site->round, even * all, seen), odd_x * x + odd_y * y, ahead);
    site->across = sum_of(sum_of(site->across, even * x, seen), odd_x * xx + odd_y * xy, ahead);
    site->down = sum_of(sum_of(site->down, even * y, seen), odd_x * xy + odd_y * (all - xx), ahead);
}

FUNCTION void store_site(site_sample site, GLOBAL float *rows, size_t stride)
{
    rows[SITE_ROUND * stride] = site.round.x;
    rows[(SITE_ROUND + 1) * stride] = site.round.y;
    rows[SITE_ACROSS * stride] = site.across.x;
    rows[(SITE_ACROSS + 1) * stride] = site.across.y;
    rows[SITE_DOWN * stride] = site.down.x;
    rows[(SITE_DOWN + 1) * stride] = site.down.y;
    rows[SITE_WEIGHT * stride] = site.weight;
    rows[SITE_RIVALS * stride] = site.rivals;
    rows[SITE_EXPECTED * stride] = site.expected;
    rows[SITE_TWIN * stride] = site.twin.x;
    rows[(SITE_TWIN + 1) * stride] = site.twin.y;
}

/* The sites of candidates. */
ITEM_KERNEL void fit_empty_sites(item_id item, GLOBAL const cn_particle *particles,
                                 GLOBAL const cn_radial_samples *samples,
                                 GLOBAL const float *spectra, GLOBAL float *sites,
                                 cn_fit_limits limits, int first)
{
    const int index = first + item.y;
    const size_t stride = limits.sample_stride;
    if (particles[index].role == CN_PROBING)
        store_site(residual_at(particles + index, index, item.x, samples, spectra, limits),
                   sites + index * stride * SITE_ROWS + item.x, stride);
}

/* The sites of modelled particles, each with its own light put back. */
ITEM_KERNEL void fit_own_sites(item_id item, GLOBAL const cn_particle *particles,
                               GLOBAL const cn_radial_samples *samples, GLOBAL const float *shapes,
                               GLOBAL const float *views, GLOBAL const float *spectra,
                               GLOBAL float *sites, cn_fit_limits limits)
{
    const int index = item.y, k = item.x;
    const size_t stride = limits.sample_stride;
    GLOBAL const cn_particle *particle = particles + index;
    site_sample site = residual_at(particle, index, k, samples, spectra, limits);
    const float2 light = light_at(particle, shapes + index * stride * SHAPE_ROWS, k, 0, limits);
    const shift none = {drawn_share(particle, samples->frequency[k], limits), 0, 0};
    put_back(&site, light, none, views + index * stride * VIEW_ROWS + k, stride);
    store_site(site, sites + index * stride * SITE_ROWS + k, stride);
}

FUNCTION shift shift_by(float x, float y, float frequency, GLOBAL const float *bessel,
                        cn_fit_limits limits)
{
    const float angular = TWO_PI * frequency;
    const float2 values =
        bessel_pair(bessel, angular * fminf(sqrtf(x * x + y * y), limits.max_radius));
    const shift by = {values.x, 2 * values.y * angular * x, 2 * values.y * angular * y};
    return by;
}

/* What a modelled particle saves by the coma that its equations have and its patch lacks. */
FUNCTION float coma_saving(GLOBAL const cn_particle *particle, float2 light, float drawn,
                           site_sample left, float frequency, GLOBAL const float *view,
                           cn_fit_limits limits)
{
    const size_t stride = limits.sample_stride;
    const float delay = COMA_DELAY(particle, frequency, limits);
    const float x = -delay * (particle->x - 0.5f * (float)limits.width),
                y = -delay * (particle->y - 0.5f * (float)limits.height);
    const float kept = expf(-0.25f * (x * x + y * y)), power = left.weight * dot_of(light, light);
    const float all = view[VIEW_ALL * stride], xx = view[VIEW_XX * stride];
    const float tilted = x * x * xx + 2 * x * y * view[VIEW_XY * stride] + y * y * (all - xx);
    return 2 * (kept - 1) * (dot_of(light, left.round) + drawn * power * all) +
           2 * kept *
               (x * dot_of(times_i(light), left.across) + y * dot_of(times_i(light), left.down)) -
           power * (kept * kept * (all + tilted) - all);
}

/* The sites of trials, with the light of their rivals in the model put back. */
ITEM_KERNEL void fit_rival_sites(item_id item, GLOBAL const cn_particle *trials,
                                 GLOBAL const cn_particle *model, GLOBAL const float *shapes,
                                 GLOBAL const cn_radial_samples *samples,
                                 GLOBAL const float *bessel, GLOBAL const float *views,
                                 GLOBAL const float *spectra, GLOBAL float *sites,
                                 cn_fit_limits limits)
{
    const int index = item.y, k = item.x;
    const size_t stride = limits.sample_stride;
    const float frequency = samples->frequency[k], axial = samples->axial[k];
    GLOBAL const cn_particle *trial = trials + index;
    GLOBAL const float *view = views + index * stride * VIEW_ROWS + k;
    const site_sample left = residual_at(trial, index, k, samples, spectra, limits);
    site_sample site = left;
    GLOBAL const cn_particle *rivals[2];
    float2 lights[2];
    float drawn[2];
    UNROLL
    for (int i = 0; i < 2; i++) {
        const int number = max(trial->replaces[i], 0);
        GLOBAL const cn_particle *rival = rivals[i] = model + number;
        const float cycles = defocus_cycles(rival->z, trial->z, axial, limits) -
                             defocus_cycles(trial->z, trial->z, axial, limits);
        const float2 light =
            light_at(rival, shapes + number * stride * SHAPE_ROWS, k, cycles, limits);
        lights[i] = sum_of(make_float2(0, 0), trial->replaces[i] >= 0 ? 1.0f : 0.0f, light);
        drawn[i] = drawn_share(rival, frequency, limits);
        const shift by =
            shift_by(rival->x - trial->x, rival->y - trial->y, frequency, bessel, limits);
        put_back(&site, sum_of(make_float2(0, 0), drawn[i], lights[i]), by, view, stride);
        site.rivals += 2 * (by.even * dot_of(lights[i], left.round) -
                            by.odd_x * dot_of(times_i(lights[i]), left.across) -
                            by.odd_y * dot_of(times_i(lights[i]), left.down)) +
                       (2 * drawn[i] - 1) * site.weight * view[VIEW_ALL * stride] *
                           dot_of(lights[i], with_twin(lights[i], site.twin));
        if (limits.curvature > 0)
            site.rivals += coma_saving(rival, lights[i], drawn[i], left, frequency, view, limits);
    }
    const shift apart = shift_by(rivals[1]->x - rivals[0]->x, rivals[1]->y - rivals[0]->y,
                                 frequency, bessel, limits);
    const float2 second = with_twin(lights[1], site.twin);
    site.rivals += 2 * (drawn[0] + drawn[1] - 1) * site.weight *
                   (apart.even * view[VIEW_ALL * stride] * dot_of(lights[0], second) -
                    (apart.odd_x * view[VIEW_X * stride] + apart.odd_y * view[VIEW_Y * stride]) *
                        dot_of(lights[0], times_i(second)));
    store_site(site, sites + index * stride * SITE_ROWS + k, stride);
}

/* Notes where the sites were taken, as their particles move on. */
ITEM_KERNEL void fit_mark_sites(item_id item, GLOBAL const cn_particle *particles,
                                GLOBAL float4 *centres, int first)
{
    GLOBAL const cn_particle *particle = particles + first + item.x;
    centres[first + item.x] = make_float4(particle->x, particle->y, particle->z, 0);
}

/* After fit_measure with so many lobes. `sums` has CN_MAX_LOBES - 1 for each of the particles whose
 * number is a multiple of `every`. Only frequencies under `term_band` speak for the terms. */
ITEM_KERNEL void fit_sum_lobes(item_id item, GLOBAL const cn_particle *particles,
                               GLOBAL const cn_radial_samples *samples, GLOBAL const float *shapes,
                               GLOBAL const float *views, GLOBAL const float *spectra,
                               GLOBAL cn_lobe_sums *sums, cn_fit_limits limits, int first,
                               int every, int lobes, float term_band)
{
    const int index = (first + item.x) * every;
    const size_t stride = limits.sample_stride;
    GLOBAL const cn_particle *particle = particles + index;
    const float patch_share = particle->patch / limits.max_patch;
    /* Corners show at finer detail than a size does. */
    const int judged =
        samples_below(fminf(2 * main_lobes(particle), 0.8f * particle->full_band), limits);
    cn_lobe_sums sum = {{0, 0}, 0, 0};
    float expected = 0;
    const int count = weighted_samples(particle, limits);
    LOADS_AHEAD
    for (int k = 0; k < count; k++) {
        const float frequency = samples->frequency[k], rho = frequency / limits.rim;
        const float seen =
            samples->weight[k] * views[(index * VIEW_ROWS + VIEW_ALL) * stride + k] / 2;
        const float area = 2 * samples->area[k] * band_share(particle, frequency, limits);
        const float2 light = light_at(
            particle, shapes + index * stride * SHAPE_ROWS, k,
            defocus_cycles(particle->z, particle->slab_z, samples->axial[k], limits), limits);

        /* The change by a wave of the term, over the factor (-i)^lobes of a Hankel transform. */
        const float size = TWO_PI * samples->response[k] * samples->aperture[k] * rho * rho;
        const float term_area = area * fade(2 * frequency / term_band - 1.5f);
        const float2 change = lobes == 2 ? make_float2(size * light.y, -size * light.x)
                                         : make_float2(size * rho * light.x, size * rho * light.y);
        sum.stiffness += term_area * seen * dot_of(change, change);
        const float counts = k < judged ? samples->aperture[k] : 0.0f;
        UNROLL
        for (int i = 0; i < 2; i++) {
            const float2 left = spectrum_at(spectra, index, 1 + i, k, stride);
            sum.pulls[i] += term_area * dot_of(change, left);
            sum.excess +=
                counts * area * dot_of(left, left) / (seen + FAINT_VIEW / 2 * samples->weight[k]);
        }
        expected += counts * 4 * patch_share * samples->noise[k];
    }
    sum.excess = fmaxf(sum.excess - expected - 3 * sqrtf(2 * expected), 0.0f);
    sums[(first + item.x) * (CN_MAX_LOBES - 1) + lobes - 2] = sum;
}

/* At sample item.x, the evidence of every `parts`-th particle from number item.y on: see
 * cn_aperture_evidence. */
ITEM_KERNEL void fit_aperture_evidence(item_id item, GLOBAL const cn_particle *particles,
                                       GLOBAL const cn_radial_samples *samples,
                                       GLOBAL const float *shapes, GLOBAL const float *views,
                                       GLOBAL const float *spectra,
                                       GLOBAL cn_ring_evidence *evidence, cn_fit_limits limits,
                                       int count, int parts)
{
    const int k = item.x;
    const size_t stride = limits.sample_stride;
    const float frequency = samples->frequency[k], response = samples->response[k];
    cn_ring_evidence sum = {0};
    for (int index = item.y; index < count; index += parts) {
        GLOBAL const cn_particle *particle = particles + index;
        const float2 light = light_at(
            particle, shapes + index * stride * SHAPE_ROWS, k,
            defocus_cycles(particle->z, particle->slab_z, samples->axial[k], limits), limits);
        const float area =
            2 * samples->area[k] * band_share(particle, frequency, limits) / particle->noise;
        const float view = views[(index * VIEW_ROWS + VIEW_ALL) * stride + k],
                    seen = samples->weight[k] * view;
        const float2 data = sum_of(spectrum_at(spectra, index, 0, k, stride),
                                   seen * response * samples->aperture[k] *
                                       drawn_share(particle, frequency, limits),
                                   light);
        sum.energy += area * seen * response * response * dot_of(light, light);
        sum.passed += area * response * dot_of(light, data);
        sum.ahead += area * response * dot_of(times_i(light), data);
        sum.light += area * dot_of(data, data) / samples->weight[k];
        sum.noise += area / samples->area[k] * (view + FAINT_VIEW) * particle->patch /
                     limits.max_patch * samples->noise[k];
    }
    evidence[item.y * limits.samples + k] = sum;
}
