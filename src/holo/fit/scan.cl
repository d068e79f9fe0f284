/* What the sensor sees of each disc, and the search of a grid of sizes and depths round it. */
#include "holo/fit/node_terms.clh"

enum { DIRECTIONS = 12, OWN_RADIUS = 6, OWN_DEPTH = CN_SCAN_DEPTHS / 2 };

/* The nodes that a scan takes at a time. */
#ifdef ON_GPU
enum { RUN = 4 };
#else
enum { RUN = 16 };
#endif

/* Light of one frequency lands on a circle round the disc. Each node samples its circle at other
 * angles, so that their errors cancel. */
ITEM_KERNEL void fit_view(item_id item, GLOBAL const cn_disc *discs,
                          GLOBAL const cn_radial_sample *nodes, GLOBAL const float *attention,
                          GLOBAL float *views, cn_fit_limits limits, int first)
{
    const int index = first + item.y;
    GLOBAL const cn_disc *disc = discs + index;
    const float circle = disc->z * nodes[item.x].slope;
    const float sharpness = 1 / (2 * disc->radius + sqrtf(limits.wavelength * disc->z));
    const float width = (float)limits.width, height = (float)limits.height;
    const float per_block = 1.0f / (float)limits.block;
    float2 direction = phasor((uint32_t)item.x * 0x9e3779b9u);
    float all = 0, x = 0, y = 0, xx = 0, xy = 0;
    UNROLL
    for (int i = 0; i < DIRECTIONS; i++) {
        const float across = disc->x + 0.5f + circle * direction.x;
        const float down = disc->y + 0.5f + circle * direction.y;
        const int block = (int)(clamped(down, 0.0f, height - 1) * per_block) * limits.blocks_x +
                          (int)(clamped(across, 0.0f, width - 1) * per_block);
        const float seen = clamped(fminf(across, width - across) * sharpness + 0.5f, 0.0f, 1.0f) *
                           clamped(fminf(down, height - down) * sharpness + 0.5f, 0.0f, 1.0f) *
                           attention[2 * block + 1] * (1.0f / DIRECTIONS);
        all += seen;
        x += seen * direction.x;
        y += seen * direction.y;
        xx += seen * direction.x * direction.x;
        xy += seen * direction.x * direction.y;
        direction = complex_multiply(direction, make_float2(0.8660254f, 0.5f));
    }
    const size_t stride = limits.node_stride;
    GLOBAL float *view = views + index * stride * VIEW_ROWS + item.x;
    view[0] = all + LEAST_VIEW;
    view[stride] = x;
    view[2 * stride] = y;
    view[3 * stride] = xx + LEAST_VIEW / 2;
    view[4 * stride] = xy;
}

FUNCTION bool is_scanning(GLOBAL const cn_disc *disc)
{
    return disc->scanning && disc->role != CN_DROPPED;
}

/* One tile of a scan's grid. The higher the frequencies that it hears, the finer it is. */
typedef struct trial_grid {
    float z, z_step; /* z is that of trial OWN_DEPTH */
    int column;      /* of the first rung in the table of ladders */
} trial_grid;

FUNCTION float depth_step(GLOBAL const cn_disc *disc, float step, cn_fit_limits limits)
{
    const float band = fminf(heard_band(disc, limits), disc->slab_band);
    return step / (limits.wavelength * band * band);
}

/* A candidate's one tile lies round it. A wide scan of a large one would leave its patch. */
FUNCTION trial_grid candidate_grid(GLOBAL const cn_disc *disc, cn_fit_limits limits)
{
    const float band = fminf(heard_band(disc, limits), disc->slab_band);
    const float lobes = disc->radius * band / CN_FIRST_BAND;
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

/* The tiles of a wide scan are fine enough for a sharp edge.
 */
FUNCTION trial_grid wide_grid(GLOBAL const cn_disc *disc, int tile, cn_fit_limits limits)
{
    const int depths = CN_DEPTH_TILES(disc), radii = CN_RADIUS_TILES(disc);
    const int own = (int)(disc->radius / CN_EVEN_RUNG);
    const int first =
        min(max(own - radii * CN_SCAN_RADII / 2, 0), CN_EVEN_RUNGS - radii * CN_SCAN_RADII);
    /* Divided as floats: Oclgrind cannot follow an integer quotient beside its remainder. */
    const int row = (int)(((float)tile + 0.5f) / (float)depths), column = tile - row * depths;
    trial_grid grid;
    grid.z_step = depth_step(disc, 0.45f, limits);
    grid.z = disc->z + grid.z_step * (float)(OWN_DEPTH * (2 * column + 1 - depths));
    grid.column = CN_LADDER_START(CN_LADDERS) + first + row * CN_SCAN_RADII;
    return grid;
}

FUNCTION trial_grid grid_of(GLOBAL const cn_disc *disc, int tile, cn_fit_limits limits)
{
    return disc->scanning > CN_SCAN_NEAR ? wide_grid(disc, tile, limits)
                                         : candidate_grid(disc, limits);
}

FUNCTION float trial_depth(trial_grid grid, int trial, cn_fit_limits limits)
{
    return clamped(grid.z + (float)(trial - OWN_DEPTH) * grid.z_step, limits.z_low, limits.z_high);
}

/* At node item.x: the residual's spectrum, weighted for a match, and the weight of a trial's
 * energy. A doubted disc's own light is put back. */
ITEM_KERNEL void fit_scan_terms(item_id item, GLOBAL const cn_disc *discs,
                                GLOBAL const cn_radial_sample *nodes, GLOBAL const float4 *shapes,
                                GLOBAL const float *views, GLOBAL const float *spectra,
                                GLOBAL float4 *terms, cn_fit_limits limits, int first)
{
    const int index = first + item.y;
    GLOBAL const cn_disc *disc = discs + index;
    if (!is_scanning(disc))
        return;
    const size_t at = (size_t)index * limits.node_stride + item.x;
    const cn_radial_sample node = nodes[item.x];
    const float seen = round_trip(node, 1 / disc->slab_band) *
                       view_at(views, index, item.x, limits.node_stride).all;
    const float own = (disc->role == CN_DOUBTED ? 1.0f : 0.0f) * seen * shapes[at].x;
    const float2 left = spectrum_at(spectra, index, 0, item.x, limits.node_stride);
    const float response = node.response * fade((node.frequency - disc->slab_band) / limits.taper);
    const float weight =
        2 * node.area * response * listening(node.frequency, 1 / heard_band(disc, limits));
    const float2 twin = twin_factor(disc->z, disc->phase, node.frequency, node.axial, limits);
    const float2 light =
        complex_multiply(make_float2(shapes[at].z, shapes[at].w), make_float2(1 + twin.x, twin.y));
    terms[at] = make_float4(weight * (left.x + own * light.x), weight * (left.y + own * light.y),
                            weight * response * seen, node.axial);
}

/* The complex strength that best explains a match, which is energy * strength + twin * its
 * conjugate. So the twin adds to one part of a strength and takes from the other. At the sensor it
 * hides that part wholly, and any flaw could pass for it: there it is damped. */
FUNCTION float2 trial_strength(float2 match, float energy, float2 twin)
{
    const float2 share = make_float2(twin.x / energy, twin.y / energy);
    const float square = share.x * share.x + share.y * share.y;
    const float size = fast_sqrtf(square) + 1e-9f;
    const float shown = fast_dividef(0.5f, energy * (1 + TWIN_TRUST * size));
    const float hidden = fast_dividef(0.5f, energy * (1 - size + 2 * square * square));
    const float2 mirrored = complex_multiply(share, make_float2(match.x, -match.y));
    const float mirror = fast_dividef(shown - hidden, size);
    return make_float2((shown + hidden) * match.x + mirror * mirrored.x,
                       (shown + hidden) * match.y + mirror * mirrored.y);
}

/* Energy explained, less a penalty for a strength unlike the others'. It is capped, so that an odd
 * particle is still found, and it allows for the coarseness of the grid. */
FUNCTION float trial_merit(float2 match, float2 strength, float energy, float2 usual,
                           cn_prior prior)
{
    const float explained = match.x * strength.x + match.y * strength.y;
    const float dx = strength.x - usual.x, dy = strength.y - usual.y;
    const float spread =
        (usual.x * usual.x + usual.y * usual.y) *
        (0.1f + prior.log_spread * prior.log_spread + prior.phase_spread * prior.phase_spread);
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

/* The best radius at trial depth item.x of tile item.z: (merit, radius, complex strength).
 * `ladders` holds the spectrum of each rung's disc, a row for each node, and then a row of the
 * radii. */
ITEM_KERNEL void fit_scan(item_id item, GLOBAL const cn_disc *discs, GLOBAL const float4 *terms,
                          GLOBAL const float *ladders, GLOBAL float4 *trials, cn_fit_limits limits,
                          cn_prior prior, int first)
{
    const int index = first + item.y;
    GLOBAL const cn_disc *disc = discs + index;
    if (!is_scanning(disc) || item.z >= CN_SCAN_TILES(disc))
        return;
    const trial_grid grid = grid_of(disc, item.z, limits);
    const float z = trial_depth(grid, item.x, limits), defocus = disc->slab_z - z;
    const bool has_twin = disc->scanning == CN_SCAN_AXIS || is_near_sensor(z, disc->radius, limits);
    const float band = heard_band(disc, limits);
    float re[CN_SCAN_RADII] = {0}, im[CN_SCAN_RADII] = {0}, energy[CN_SCAN_RADII] = {0};
    float twin_re[CN_SCAN_RADII] = {0}, twin_im[CN_SCAN_RADII] = {0};
    const int nodes = nodes_below(fminf(1.25f * band, 1.12f * disc->slab_band), limits);
    for (int start = 0; start < nodes; start += RUN) {
        GLOBAL const float4 *term = terms + (size_t)index * limits.node_stride + start;
        float focused_re[RUN], focused_im[RUN], weight[RUN];
        UNROLL_ON_GPU
        for (int k = 0; k < RUN; k++) {
            const float2 wave = turn(defocus * term[k].w);
            focused_re[k] = term[k].x * wave.x - term[k].y * wave.y;
            focused_im[k] = term[k].x * wave.y + term[k].y * wave.x;
            weight[k] = term[k].z;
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
    const int twin_nodes = has_twin ? min(nodes_below(twin_band(z, limits), limits), nodes) : 0;
    for (int k = 0; k < twin_nodes; k++) {
        const float4 term = terms[(size_t)index * limits.node_stride + k];
        const float2 twin = twin_factor(z, 0, node_frequency(k, limits), term.w, limits);
        GLOBAL const float *spectra = ladders + k * CN_LADDER_COLUMNS + grid.column;
        UNROLL_ON_GPU
        for (int i = 0; i < CN_SCAN_RADII; i++) {
            twin_re[i] += spectra[i] * spectra[i] * (term.z * twin.x);
            twin_im[i] += spectra[i] * spectra[i] * (term.z * twin.y);
        }
    }

    const float largest =
        fminf(disc->scanning > CN_SCAN_NEAR ? disc->patch : 1.9f * disc->radius, limits.max_radius);
    /* The spot itself has a candidate of its own, and would often win here too. */
    const float smallest =
        disc->scanning == CN_SCAN_AXIS ? fminf(1.5f * disc->radius + 2, 8.0f) : 0;
    const float2 way = turn(prior.phase * (1 / TWO_PI));
    const float size = expf(prior.log_strength);
    GLOBAL const float *radii = ladders + limits.node_stride * CN_LADDER_COLUMNS + grid.column;
    float merits[CN_SCAN_RADII];
    UNROLL_ON_GPU
    for (int i = 0; i < CN_SCAN_RADII; i++) {
        const float own = energy[i] + 1e-12f;
        const float2 match = make_float2(re[i], im[i]);
        const float2 strength = trial_strength(match, own, make_float2(twin_re[i], twin_im[i]));
        merits[i] =
            trial_merit(match, strength, own, make_float2(size * way.x, size * way.y), prior) *
            (1 - shadow_penalty(fmaxf(radii[i], disc->radius), z, strength, way, limits));
        re[i] = strength.x;
        im[i] = strength.y;
    }
    float4 best = make_float4(-100, disc->radius, 0, 0);
    UNROLL
    for (int i = 0; i < CN_SCAN_RADII; i++)
        if (merits[i] > best.x && radii[i] >= smallest && radii[i] <= largest)
            best = make_float4(merits[i], radii[i], re[i], im[i]);
    trials[disc->offset + item.z * CN_SCAN_DEPTHS + item.x] = best;
}

FUNCTION float own_energy(GLOBAL const float4 *terms, GLOBAL const float4 *shapes,
                          GLOBAL const cn_disc *disc, cn_fit_limits limits)
{
    float energy = 0;
    for (int k = 0; k < limits.nodes; k++) {
        const float frequency = node_frequency(k, limits);
        const float twin = twin_factor(disc->z, disc->phase, frequency, terms[k].w, limits).x;
        energy += terms[k].z * shapes[k].x * shapes[k].x * (1 + twin);
    }
    return disc->strength * disc->strength * energy;
}

/* Moves each disc to its best trial. A doubted disc that gains nothing there is dropped. */
ITEM_KERNEL void fit_choose_trial(item_id item, GLOBAL cn_disc *discs, GLOBAL const float4 *trials,
                                  GLOBAL const float4 *terms, GLOBAL const float4 *shapes,
                                  cn_fit_limits limits, int first)
{
    GLOBAL cn_disc *disc = discs + first + item.x;
    if (!is_scanning(disc))
        return;
    GLOBAL const float4 *own = trials + disc->offset;
    const int count = CN_SCAN_TILES(disc) * CN_SCAN_DEPTHS;
    int best = OWN_DEPTH;
    float4 trial = own[best];
    for (int i = 0; i < count; i++) {
        if (own[i].x > trial.x) {
            best = i;
            trial = own[i];
        }
    }
    const trial_grid grid = grid_of(disc, best / CN_SCAN_DEPTHS, limits);
    if (disc->role == CN_DOUBTED) {
        const size_t row = (size_t)(first + item.x) * limits.node_stride;
        const float before = own_energy(terms + row, shapes + row, disc, limits);
        disc->role = trial.x > 1.03f * before ? CN_REVISED : CN_DROPPED;
        disc->significance = fmaxf(sqrtf(fmaxf(trial.x, 0.0f)), disc->significance);
    }
    disc->z = trial_depth(grid, best & (CN_SCAN_DEPTHS - 1), limits);
    disc->radius = trial.y;
    disc->strength = clamped(sqrtf(trial.z * trial.z + trial.w * trial.w), 1e-4f, CN_MAX_STRENGTH);
    disc->phase = atan2f(trial.w, trial.z);
    const bool goes_on = disc->role == CN_PROBING && disc->band < CN_LAST_SCAN * disc->slab_band;
    disc->scanning = goes_on ? CN_SCAN_NEAR : CN_SCAN_OVER;
}
