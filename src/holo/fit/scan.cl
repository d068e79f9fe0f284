/* What the sensor sees of each disc, and the search of a grid of sizes and depths round it. */
#include "holo/fit/node_terms.clh"

enum { DIRECTIONS = 12, OWN_RADIUS = 6, OWN_DEPTH = CN_SCAN_DEPTHS / 2 };

/* The CPU vectorises this loop only if it is left whole. */
#ifdef ON_GPU
#define UNROLL_ON_GPU UNROLL
#else
#define UNROLL_ON_GPU _Pragma("GCC unroll 1")
#endif

/* Light of one frequency lands on a circle round the disc. Each node samples its circle at other
 * angles, so that their errors cancel. */
ITEM_KERNEL void fit_view(item_id item, GLOBAL const cn_disc *discs, GLOBAL const cn_node *nodes,
                          GLOBAL const float2 *attention, GLOBAL cn_view *views,
                          cn_fit_limits limits)
{
    GLOBAL const cn_disc *disc = discs + item.y;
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
                           attention[block].y * (1.0f / DIRECTIONS);
        all += seen;
        x += seen * direction.x;
        y += seen * direction.y;
        xx += seen * direction.x * direction.x;
        xy += seen * direction.x * direction.y;
        direction = complex_multiply(direction, make_float2(0.8660254f, 0.5f));
    }
    GLOBAL cn_view *view = views + (size_t)item.y * limits.node_stride + item.x;
    view->all = all + LEAST_VIEW;
    view->x = x;
    view->y = y;
    view->xx = xx + LEAST_VIEW / 2;
    view->xy = xy;
}

FUNCTION int first_rung(float radius)
{
    const int own = (int)rintf(logf(radius / CN_LADDER_FOOT) / logf(CN_LADDER_RATIO));
    return min(max(own - OWN_RADIUS, 0), CN_LADDER_RADII - CN_SCAN_RADII);
}

/* A doubted disc looks as far as the false foci of a disc twice its size. */
FUNCTION float trial_depth(GLOBAL const cn_disc *disc, int trial, cn_fit_limits limits)
{
    const float step = (disc->role == CN_DOUBTED ? 0.9f : 0.3f) / limits.wavelength;
    const float radius = fmaxf(disc->radius, 1.5f);
    return clamped(disc->z + (float)(trial - OWN_DEPTH) * step * radius * radius, limits.z_low,
                   limits.z_high);
}

/* At node item.x: the residual's spectrum with a doubted disc's own light put back, weighted for a
 * match; and the weight of a trial's energy. */
ITEM_KERNEL void fit_scan_terms(item_id item, GLOBAL const cn_disc *discs,
                                GLOBAL const cn_node *nodes, GLOBAL const float4 *shapes,
                                GLOBAL const cn_view *views, GLOBAL const float *spectra,
                                GLOBAL float4 *terms, cn_fit_limits limits, int first)
{
    const int index = first + item.y;
    GLOBAL const cn_disc *disc = discs + index;
    const size_t at = (size_t)index * limits.node_stride + item.x;
    const cn_node node = nodes[item.x];
    const float seen = round_trip(node, 1 / disc->slab_band) * views[at].all;
    const float own = (disc->role == CN_DOUBTED ? 1.0f : 0.0f) * seen * shapes[at].x;
    const float2 left = spectrum_at(spectra, index, 0, item.x, limits.node_stride);
    const float response = node.response * fade((node.frequency - disc->slab_band) / limits.taper);
    const float weight = 2 * node.area * response * listening(node.frequency, 1 / disc->band);
    terms[at] =
        make_float4(weight * (left.x + own * shapes[at].z), weight * (left.y + own * shapes[at].w),
                    weight * response * seen, node.axial);
}

/* Energy explained, less a penalty for a strength unlike the others'. It is capped, so that an odd
 * particle is still found, and it allows for the coarseness of the grid. */
FUNCTION float trial_merit(float2 match, float energy, float2 usual, cn_prior prior)
{
    const float explained = (match.x * match.x + match.y * match.y) / energy;
    const float dx = match.x / energy - usual.x, dy = match.y / energy - usual.y;
    const float spread =
        (usual.x * usual.x + usual.y * usual.y) *
        (0.1f + prior.log_spread * prior.log_spread + prior.phase_spread * prior.phase_spread);
    return explained - fminf((dx * dx + dy * dy) / (spread + 1 / energy), 9.0f);
}

/* The best radius at trial depth item.x: (merit, radius, complex strength). `ladder` holds the
 * spectrum of each rung's disc, a row for each node. */
ITEM_KERNEL void fit_scan(item_id item, GLOBAL const cn_disc *discs, GLOBAL const float4 *terms,
                          GLOBAL const float *ladder, GLOBAL float4 *trials, cn_fit_limits limits,
                          cn_prior prior, int first)
{
    const int index = first + item.y;
    GLOBAL const cn_disc *disc = discs + index;
    const int rung = first_rung(disc->radius);
    const float defocus = disc->slab_z - trial_depth(disc, item.x, limits);
    float re[CN_SCAN_RADII] = {0}, im[CN_SCAN_RADII] = {0}, energy[CN_SCAN_RADII] = {0};
    const int nodes = nodes_below(1.25f * disc->band, limits);
    for (int k = 0; k < nodes; k++) {
        const float4 term = terms[(size_t)index * limits.node_stride + k];
        const float2 focused =
            complex_multiply(make_float2(term.x, term.y), turn(defocus * term.w));
        GLOBAL const float *spectra = ladder + k * CN_LADDER_RADII + rung;
        UNROLL_ON_GPU
        for (int i = 0; i < CN_SCAN_RADII; i++) {
            re[i] += spectra[i] * focused.x;
            im[i] += spectra[i] * focused.y;
            energy[i] += spectra[i] * spectra[i] * term.z;
        }
    }

    const float largest =
        fminf((disc->role == CN_DOUBTED ? 2.8f : 1.9f) * disc->radius, limits.max_radius);
    const float2 way = turn(prior.phase * (1 / TWO_PI));
    const float size = expf(prior.log_strength);
    float radius = CN_LADDER_FOOT * powf(CN_LADDER_RATIO, (float)rung);
    float4 best = make_float4(-100, disc->radius, 0, 0);
    UNROLL
    for (int i = 0; i < CN_SCAN_RADII; i++) {
        const float own = energy[i] + 1e-12f;
        const float merit = trial_merit(make_float2(re[i], im[i]), own,
                                        make_float2(size * way.x, size * way.y), prior);
        if (merit > best.x && radius <= largest)
            best = make_float4(merit, radius, re[i] / own, im[i] / own);
        radius *= CN_LADDER_RATIO;
    }
    trials[(size_t)index * CN_SCAN_DEPTHS + item.x] = best;
}

/* Moves each disc to its best trial. A doubted disc that stays where it was is dropped. */
ITEM_KERNEL void fit_choose_trial(item_id item, GLOBAL cn_disc *discs, GLOBAL const float4 *trials,
                                  cn_fit_limits limits, int first)
{
    GLOBAL cn_disc *disc = discs + first + item.x;
    GLOBAL const float4 *own = trials + (size_t)(first + item.x) * CN_SCAN_DEPTHS;
    int best = OWN_DEPTH;
    for (int trial = 0; trial < CN_SCAN_DEPTHS; trial++)
        best = own[trial].x > own[best].x ? trial : best;
    const float4 trial = own[best];
    const bool moved =
        best < OWN_DEPTH - 1 || best > OWN_DEPTH + 1 || trial.y > 1.4f * disc->radius;
    disc->z = trial_depth(disc, best, limits);
    disc->radius = trial.y;
    disc->strength = clamped(sqrtf(trial.z * trial.z + trial.w * trial.w), 1e-4f, CN_MAX_STRENGTH);
    disc->phase = atan2f(trial.w, trial.z);
    if (disc->role == CN_DOUBTED) {
        disc->role = moved ? CN_REVISED : CN_DROPPED;
        disc->significance = fmaxf(sqrtf(fmaxf(trial.x, 0.0f)), disc->significance);
    }
}
