/* The search of a grid of sizes and depths for the disc that best explains a site. */
#include "holo/fit/select/ladders.h"
#include "holo/fit/solve/sites.clh"

enum { OWN_RADIUS = 6, OWN_DEPTH = CN_SCAN_DEPTHS / 2 };

/* The samples that a scan takes at a time. */
#ifdef ON_GPU
enum { RUN = 4 };
#else
enum { RUN = 16 };
#endif

FUNCTION bool is_scanning(GLOBAL const cn_particle *disc)
{
    return disc->scanning && disc->role != CN_DROPPED;
}

/* One tile of a scan's grid. The wider its band, the finer it is. */
typedef struct trial_grid {
    float z, z_step; /* z is that of trial OWN_DEPTH */
    int column;      /* of the first rung in the table of ladders */
} trial_grid;

FUNCTION float scanned_band(GLOBAL const cn_particle *disc, cn_fit_limits limits)
{
    return fminf(band_limit(disc, limits), disc->full_band);
}

FUNCTION float depth_step(GLOBAL const cn_particle *disc, float step, cn_fit_limits limits)
{
    const float band = scanned_band(disc, limits);
    return step / (limits.wavelength * band * band);
}

/* A candidate's one tile lies round it. A wide scan of a large one would leave its patch. */
FUNCTION trial_grid candidate_grid(GLOBAL const cn_particle *disc, cn_fit_limits limits)
{
    const float lobes = disc->radius * scanned_band(disc, limits) / CN_FIRST_BAND;
    const int ladder = (lobes > 1.5f) + (lobes > 3) + (lobes > 6);
    const float rungs = logf(disc->radius / CN_LADDER_FOOT) / logf(CN_LADDER_RATIO);
    const int first = (int)rintf(rungs * (float)(1 << ladder)) - OWN_RADIUS;
    trial_grid grid;
    grid.z = disc->z;
    grid.z_step = depth_step(disc, disc->radius > 4 ? 0.22f : limits.scan_step, limits);
    grid.column =
        CN_LADDER_START(ladder) + min(max(first, 0), (CN_LADDER_RUNGS << ladder) - CN_SCAN_RADII);
    return grid;
}

/* The tiles of a wide scan are fine enough for a sharp edge. */
FUNCTION trial_grid wide_grid(GLOBAL const cn_particle *disc, int tile, cn_fit_limits limits)
{
    const int depths = CN_DEPTH_TILES(disc), radii = CN_RADIUS_TILES(disc);
    const int own = (int)(disc->radius / CN_EVEN_RUNG);
    const int first =
        min(max(own - radii * CN_SCAN_RADII / 2, 0), CN_EVEN_RUNGS - radii * CN_SCAN_RADII);
    /* Divided as floats: Oclgrind cannot follow an integer quotient beside its remainder. */
    const int row = (int)(((float)tile + 0.5f) / (float)depths), column = tile - row * depths;
    trial_grid grid;
    grid.z_step = depth_step(disc, disc->role == CN_TRIAL ? 0.6f : 0.45f, limits);
    grid.z = disc->z + grid.z_step * (float)(OWN_DEPTH * (2 * column + 1 - depths));
    grid.column = CN_LADDER_START(CN_LADDERS) + first + row * CN_SCAN_RADII;
    return grid;
}

FUNCTION trial_grid grid_of(GLOBAL const cn_particle *disc, int tile, cn_fit_limits limits)
{
    return disc->scanning > CN_SCAN_NEAR ? wide_grid(disc, tile, limits)
                                         : candidate_grid(disc, limits);
}

FUNCTION float trial_depth(trial_grid grid, int trial, cn_fit_limits limits)
{
    return clamped(grid.z + (float)(trial - OWN_DEPTH) * grid.z_step, limits.z_low, limits.z_high);
}

/* The complex strength that best explains a match, which is energy * strength + twin * its
 * conjugate. So the twin adds to one part of a strength and takes from the other. At the sensor it
 * hides that part wholly, and any flaw could pass for it: there it is damped. */
FUNCTION float2 trial_strength(float2 match, float energy, float2 twin)
{
    const float2 share = make_float2(twin.x / energy, twin.y / energy);
    const float square = share.x * share.x + share.y * share.y;
    const float size = fast_sqrtf(square) + 1e-9f;
    const float shown = fast_dividef(0.5f, energy * (1 + TWIN_SHARE * size));
    const float hidden = fast_dividef(0.5f, energy * (1 - size + 2 * square * square));
    const float2 mirrored = complex_multiply(share, make_float2(match.x, -match.y));
    const float mirror = fast_dividef(shown - hidden, size);
    return make_float2((shown + hidden) * match.x + mirror * mirrored.x,
                       (shown + hidden) * match.y + mirror * mirrored.y);
}

/* Energy explained, less the price of a strength unlike the material's, as fit_step reckons it. The
 * spread allows for the coarseness of the grid. */
FUNCTION float trial_merit(float2 match, float2 strength, float energy, float2 usual,
                           float variance)
{
    const float explained = match.x * strength.x + match.y * strength.y;
    const float dx = strength.x - usual.x, dy = strength.y - usual.y;
    const float spread = (usual.x * usual.x + usual.y * usual.y) * (0.1f + variance);
    return explained - fminf((dx * dx + dy * dy) / (spread + 1 / energy), 9.0f);
}

/* In a disc's own shadow there is no beam to record the wave that its edge sends inwards. The other
 * wave alone cannot tell radius from phase, so a trial loses this share for an unusual phase. */
FUNCTION float shadow_penalty(float radius, float z, float2 strength, float2 way,
                              cn_fit_limits limits)
{
    const float cosine = (strength.x * way.x + strength.y * way.y) *
                         fast_rsqrtf(strength.x * strength.x + strength.y * strength.y + 1e-20f);
    const bool in_shadow = radius > 6 && z * limits.wavelength < 2.5f * radius * radius;
    return in_shadow ? 0.5f * fminf(1 - cosine, 1.0f) : 0;
}

/* Beyond this depth the twin overlaps only the lowest frequencies, which carry little. */
FUNCTION bool is_near_sensor(float z, float radius, cn_fit_limits limits)
{
    return z * limits.wavelength < 20 * radius * radius;
}

/* The best radius at trial depth item.x of tile item.z: (merit, radius, complex strength).
 * `ladders` holds the spectrum of each rung's disc, a row for each sample, and then a row of the
 * radii. */
ITEM_KERNEL void fit_scan_discs(item_id item, GLOBAL const cn_particle *discs,
                                GLOBAL const cn_material *materials,
                                GLOBAL const cn_radial_samples *samples, GLOBAL const float *views,
                                GLOBAL const float *sites, GLOBAL const float4 *centres,
                                GLOBAL const float *ladders, GLOBAL float4 *trials,
                                cn_fit_limits limits, int first, int tiles)
{
    GLOBAL const cn_particle *disc = discs + first + item.y;
    if (!is_scanning(disc) || item.z >= CN_SCAN_TILES(disc))
        return;
    const size_t stride = limits.sample_stride;
    GLOBAL const float *site = sites + disc->site * stride * SITE_ROWS;
    GLOBAL const float *view = views + disc->site * stride * VIEW_ROWS;
    const trial_grid grid = grid_of(disc, item.z, limits);
    const float z = trial_depth(grid, item.x, limits), defocus = centres[disc->site].z - z;
    const bool has_twin = disc->scanning == CN_SCAN_AXIS || is_near_sensor(z, disc->radius, limits);
    float re[CN_SCAN_RADII] = {0}, im[CN_SCAN_RADII] = {0}, energy[CN_SCAN_RADII] = {0};
    float twin_re[CN_SCAN_RADII] = {0}, twin_im[CN_SCAN_RADII] = {0};
    const int count = weighted_samples(disc, limits);
    for (int start = 0; start < count; start += RUN) {
        GLOBAL const float *data = site + SITE_ROUND * stride + start;
        float focused_re[RUN], focused_im[RUN], weight[RUN];
        UNROLL_ON_GPU
        for (int k = 0; k < RUN; k++) {
            const float2 wave = turn(defocus * samples->axial[start + k]);
            focused_re[k] = data[k] * wave.x - data[stride + k] * wave.y;
            focused_im[k] = data[k] * wave.y + data[stride + k] * wave.x;
            weight[k] = site[SITE_WEIGHT * stride + start + k] * view[start + k];
        }
        UNROLL_ON_GPU
        for (int k = 0; k < RUN; k++) {
            GLOBAL const float *spectra = ladders + (start + k) * CN_LADDER_COLUMNS + grid.column;
            UNROLL_ON_GPU
            for (int i = 0; i < CN_SCAN_RADII; i++) {
                re[i] += spectra[i] * focused_re[k];
                im[i] += spectra[i] * focused_im[k];
                energy[i] += spectra[i] * spectra[i] * weight[k];
            }
        }
    }
    const int twin_count = has_twin ? min(samples_below(twin_band(z, limits), limits), count) : 0;
    for (int k = 0; k < twin_count; k++) {
        const float weight = site[SITE_WEIGHT * stride + k] * view[k];
        const float2 twin = twin_factor(z, samples->frequency[k], samples->axial[k], limits);
        GLOBAL const float *spectra = ladders + k * CN_LADDER_COLUMNS + grid.column;
        UNROLL_ON_GPU
        for (int i = 0; i < CN_SCAN_RADII; i++) {
            twin_re[i] += spectra[i] * spectra[i] * (weight * twin.x);
            twin_im[i] += spectra[i] * spectra[i] * (weight * twin.y);
        }
    }

    const float largest =
        fminf(disc->scanning > CN_SCAN_NEAR ? disc->patch : 1.9f * disc->radius, limits.max_radius);
    /* The spot itself has a candidate of its own, and would often win here too. */
    const float smallest =
        disc->scanning == CN_SCAN_AXIS ? fminf(1.5f * disc->radius + 2, 8.0f) : 0;
    GLOBAL const cn_material *material = materials + disc->material;
    const float2 way = turn(material->mean[CN_TRAIT_PHASE] * (1 / TWO_PI));
    const float size = expf(material->mean[CN_TRAIT_STRENGTH]);
    const float variance =
        material->spread[CN_TRAIT_STRENGTH] * material->spread[CN_TRAIT_STRENGTH] +
        material->spread[CN_TRAIT_PHASE] * material->spread[CN_TRAIT_PHASE];
    GLOBAL const float *radii = ladders + stride * CN_LADDER_COLUMNS + grid.column;
    float merits[CN_SCAN_RADII];
    UNROLL_ON_GPU
    for (int i = 0; i < CN_SCAN_RADII; i++) {
        const float own = energy[i] + 1e-12f;
        const float2 match = make_float2(re[i], im[i]);
        const float2 strength = trial_strength(match, own, make_float2(twin_re[i], twin_im[i]));
        merits[i] =
            trial_merit(match, strength, own, make_float2(size * way.x, size * way.y), variance) *
            (1 - shadow_penalty(fmaxf(radii[i], disc->radius), z, strength, way, limits));
        re[i] = strength.x;
        im[i] = strength.y;
    }
    float4 best = make_float4(-100, disc->radius, 0, 0);
    UNROLL
    for (int i = 0; i < CN_SCAN_RADII; i++)
        if (merits[i] > best.x && radii[i] >= smallest && radii[i] <= largest)
            best = make_float4(merits[i], radii[i], re[i], im[i]);
    trials[((size_t)item.y * tiles + item.z) * CN_SCAN_DEPTHS + item.x] = best;
}

/* Moves each disc to its best trial. */
ITEM_KERNEL void fit_choose_disc(item_id item, GLOBAL cn_particle *discs,
                                 GLOBAL const float4 *trials, cn_fit_limits limits, int first,
                                 int tiles)
{
    GLOBAL cn_particle *disc = discs + first + item.x;
    if (!is_scanning(disc))
        return;
    GLOBAL const float4 *own = trials + (size_t)item.x * tiles * CN_SCAN_DEPTHS;
    const int count = min(CN_SCAN_TILES(disc), tiles) * CN_SCAN_DEPTHS;
    int best = OWN_DEPTH;
    float4 trial = own[best];
    for (int i = 0; i < count; i++) {
        if (own[i].x > trial.x) {
            best = i;
            trial = own[i];
        }
    }
    disc->z = trial_depth(grid_of(disc, best / CN_SCAN_DEPTHS, limits), best & (CN_SCAN_DEPTHS - 1),
                          limits);
    disc->radius = trial.y;
    disc->strength = clamped(sqrtf(trial.z * trial.z + trial.w * trial.w), 1e-4f, CN_MAX_STRENGTH);
    disc->phase = atan2f(trial.w, trial.z);
    const bool goes_on = disc->role == CN_PROBING ? disc->band < CN_LAST_SCAN * disc->full_band
                                                  : disc->scanning > CN_SCAN_NEAR;
    disc->scanning = goes_on ? CN_SCAN_NEAR : CN_SCAN_OVER;
}
