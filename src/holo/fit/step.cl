/* One Gauss-Newton step for each disc, as if the others stood still.
 *
 * x, y, z and phase turn the phase of a disc's spectrum; strength and radius scale its size. The
 * two groups do not mix in the normal matrix, so each is solved alone. */
#include "holo/fit/node_terms.clh"

/* Members are named by their parameters: p is phase, s log strength, r log radius. */
typedef struct equations {
    float xx, xy, yy, xz, yz, zz, xp, yp, zp, pp; /* pp is the disc's own energy */
    float ss, sr, rr;
    float x, y, z, p, s, r; /* the right-hand sides */
    float noise;            /* xx + yy, with the measured noise in place of the assumed */
    float own_noise;        /* what the residual's round part at this disc adds to that */
    float left_over;        /* the residual's round part in the main lobes, less its noise */
} equations;

/* The residual's energy at one node, less what noise gives a patch of this size. A node that
 * the lens cuts counts for little: what shows there has leaked from its neighbours. */
FUNCTION float excess(float2 value, cn_radial_sample node, float seen, float patch_share)
{
    const float energy = 2 * node.area * (value.x * value.x + value.y * value.y) / seen;
    return fminf(4 * node.lens * node.lens, 1.0f) * (energy - 2 * patch_share * node.noise);
}

FUNCTION float main_lobes(GLOBAL const cn_disc *disc)
{
    return fminf(1.2f / disc->radius, disc->slab_band);
}

/* The round spectrum of what a modelled disc leaves, less what even a perfect one would: the model
 * fades out at its slab's band, and the hologram does not. Left in, that light would pull on
 * strength and radius. `seen` is the node's view. */
FUNCTION float2 round_misfit(float2 left, GLOBAL const cn_disc *disc, cn_radial_sample node,
                             float4 shape, float seen, cn_fit_limits limits)
{
    const float carried = slab_passband(node.frequency, 1 / disc->slab_band);
    const float drawn = fmaxf(fade((node.frequency - disc->slab_band) / limits.taper), 0.1f);
    const float share = disc->role == CN_MODELLED ? carried * (1 / drawn - carried) : 0.0f;
    const float size = share * seen * node.weight * node.lens * node.lens * shape.x;
    return make_float2(left.x - size * shape.z, left.y - size * shape.w);
}

FUNCTION equations gather(GLOBAL const cn_disc *disc, int index,
                          GLOBAL const cn_radial_sample *nodes, GLOBAL const float4 *shapes,
                          GLOBAL const float *views, GLOBAL const float *spectra,
                          cn_fit_limits limits, int first_node, int node_step)
{
    equations sum = {0};
    const float band = heard_band(disc, limits);
    const float inverse_band = 1 / band, inverse_slab_band = 1 / disc->slab_band;
    const float patch_share = disc->patch / limits.max_patch, lobes = main_lobes(disc);
    const bool has_twin = disc->role == CN_PROBING && is_near_sensor(disc->z, disc->radius, limits);
    const int stride = limits.node_stride;
    const int count = nodes_below(fminf(1.25f * band, 1.12f * disc->slab_band), limits);
    for (int k = first_node; k < count; k += node_step) {
        const cn_radial_sample node = nodes[k];
        const float4 shape = shapes[(size_t)index * stride + k];
        const cn_view view = view_at(views, index, k, stride);
        const float heard = listening(node.frequency, inverse_band);
        const float trip = round_trip(node, inverse_slab_band);
        const float area = 2 * node.area * heard;
        const float across = TWO_PI * node.frequency, along = TWO_PI * node.axial;

        const float2 round = round_misfit(spectrum_at(spectra, index, 0, k, stride), disc, node,
                                          shape, view.all, limits);
        const float2 cosine = spectrum_at(spectra, index, 1, k, stride);
        const float2 sine = spectrum_at(spectra, index, 2, k, stride);
        const float in_phase = area * (shape.z * round.x + shape.w * round.y);
        const float ahead = area * shape.x * (shape.z * round.y - shape.w * round.x);
        sum.x += area * across * shape.x * (shape.z * cosine.x + shape.w * cosine.y);
        sum.y += area * across * shape.x * (shape.z * sine.x + shape.w * sine.y);
        sum.z += along * ahead;
        sum.p += ahead;
        sum.s += shape.x * in_phase;
        sum.r += shape.y * in_phase;

        const float weight = area * trip * (shape.z * shape.z + shape.w * shape.w);
        const float energy = weight * shape.x * shape.x;
        const float tilt = energy * across, bend = tilt * across;
        sum.xx += bend * view.xx;
        sum.xy += bend * view.xy;
        sum.yy += bend * (view.all - view.xx);
        sum.xz -= tilt * along * view.x;
        sum.yz -= tilt * along * view.y;
        sum.xp -= tilt * view.x;
        sum.yp -= tilt * view.y;
        sum.zz += energy * view.all * along * along;
        sum.zp += energy * view.all * along;
        sum.pp += energy * view.all;
        const float2 twin =
            has_twin ? twin_factor(disc->z, disc->phase, node.frequency, node.axial, limits)
                     : make_float2(0, 0);
        const float twin_ahead = energy * view.all * TWIN_TRUST * twin.y;
        sum.z -= along * twin_ahead;
        sum.p -= twin_ahead;
        const float sizing = weight * view.all * (1 + TWIN_TRUST * twin.x);
        sum.ss += sizing * shape.x * shape.x;
        sum.sr += sizing * shape.x * shape.y;
        sum.rr += sizing * shape.y * shape.y;
        sum.noise += bend * view.all * node.noise;
        const float unexplained = excess(round, node, trip * view.all + 1e-20f, patch_share);
        sum.own_noise += bend * view.all * unexplained / (2 * patch_share);
        if (node.frequency < lobes)
            sum.left_over += heard * unexplained;
    }

    return sum;
}

/* The weight of the prior. It lets go of a disc whose own data are three deviations from it. */
FUNCTION float prior_weight(float distance, float error, float spread)
{
    const float beyond = distance * distance - 9 * (spread * spread + error * error);
    return 1 / (spread * spread + fmaxf(beyond, 0.0f));
}

typedef struct triple {
    float x, y, z;
} triple;

FUNCTION float triple_dot(triple a, triple b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

FUNCTION triple make_triple(float x, float y, float z)
{
    const triple result = {x, y, z};
    return result;
}

/* Gives the step in (x, y, z, phase), and sets their errors. */
FUNCTION float4 solve_place(GLOBAL cn_disc *disc, equations e, cn_prior prior, float noise)
{
    /* The inverse of the 3 x 3 block, scaled by the energy to stay in range, and a little damped.
     */
    const float unit = 1 / e.pp;
    const float xx = 1.0001f * unit * e.xx + 1e-8f, yy = 1.0001f * unit * e.yy + 1e-8f;
    const float zz = 1.0001f * unit * e.zz + 1e-18f;
    const float xy = unit * e.xy, xz = unit * e.xz, yz = unit * e.yz;
    const triple first = make_triple(yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy);
    const triple second = make_triple(first.y, xx * zz - xz * xz, xy * xz - xx * yz);
    const triple third = make_triple(first.z, second.z, xx * yy - xy * xy);
    const float scale = 1 / fmaxf(triple_dot(first, make_triple(xx, xy, xz)), 1e-36f);

    const triple with_phase = make_triple(unit * e.xp, unit * e.yp, unit * e.zp);
    const triple pull = make_triple(unit * e.x, unit * e.y, unit * e.z);
    const triple trade =
        make_triple(scale * triple_dot(first, with_phase), scale * triple_dot(second, with_phase),
                    scale * triple_dot(third, with_phase));
    const float stiffness = e.pp * fmaxf(1 - triple_dot(with_phase, trade), 1e-4f);
    const float phase_pull = e.p - e.pp * triple_dot(trade, pull);
    disc->free_phase = wrapped_angle(disc->phase + phase_pull / stiffness);
    disc->free_phase_error = 1 / sqrtf(stiffness);

    const float weight = prior_weight(wrapped_angle(disc->free_phase - prior.phase),
                                      disc->free_phase_error, prior.phase_spread);
    const float variance = 1 / (stiffness + weight);
    const float phase = variance * (phase_pull + weight * wrapped_angle(prior.phase - disc->phase));
    disc->x_error = sqrtf(noise * (unit * fabsf(scale * first.x) + trade.x * trade.x * variance));
    disc->y_error = sqrtf(noise * (unit * fabsf(scale * second.y) + trade.y * trade.y * variance));
    disc->z_error = sqrtf(noise * (unit * fabsf(scale * third.z) + trade.z * trade.z * variance));
    return make_float4(scale * triple_dot(first, pull) - trade.x * phase,
                       scale * triple_dot(second, pull) - trade.y * phase,
                       scale * triple_dot(third, pull) - trade.z * phase, phase);
}

/* Gives the step in the logs of (strength, radius), and sets their errors. */
FUNCTION float2 solve_size(GLOBAL cn_disc *disc, equations e, cn_prior prior, float noise)
{
    const float rr = e.rr + 1, trade = e.sr / rr, log_strength = logf(disc->strength);
    const float stiffness = fmaxf(e.ss - trade * e.sr, 1e-6f * e.ss);
    const float pull = e.s - trade * e.r;
    disc->free_log_strength = log_strength + pull / stiffness;
    disc->free_log_error = 1 / sqrtf(stiffness);

    const float weight = prior_weight(disc->free_log_strength - prior.log_strength,
                                      disc->free_log_error, prior.log_spread);
    const float variance = 1 / (stiffness + weight);
    const float strength = variance * (pull + weight * (prior.log_strength - log_strength));
    disc->log_radius_error = sqrtf(noise * (1 / rr + trade * trade * variance));
    return make_float2(strength, e.r / rr - trade * strength);
}

/* Shortens a step that would change the disc's light by more than the linear model bears. */
FUNCTION float place_share(equations e, float4 d)
{
    const float change = e.xx * d.x * d.x + e.yy * d.y * d.y + e.zz * d.z * d.z + e.pp * d.w * d.w +
                         2 * (e.xy * d.x * d.y + e.xz * d.x * d.z + e.yz * d.y * d.z +
                              d.w * (e.xp * d.x + e.yp * d.y + e.zp * d.z));
    const float size = sqrtf(fmaxf(change, 0.0f) / e.pp);
    return 1 / fmaxf(fmaxf(size / 0.6f, fabsf(d.w) / 0.7f), 1.0f);
}

/* Discs that overlap all correct the same error. One whose step undoes its last slows down, and
 * one that creeps along a valley speeds up. */
FUNCTION float adapt_gain(GLOBAL cn_disc *disc, equations e, float4 place, float2 size)
{
    const float unit = 1 / e.pp;
    const float step[6] = {place.x * sqrtf(unit * e.xx),
                           place.y * sqrtf(unit * fabsf(e.yy)),
                           place.z * sqrtf(fmaxf(unit * (e.zz - unit * e.zp * e.zp), 0.0f)),
                           place.w + unit * e.zp * place.z,
                           size.x + unit * e.sr * size.y,
                           size.y * sqrtf(fmaxf(unit * (e.rr - e.sr * e.sr / e.ss), 0.0f))};
    float along = 0, last = 1e-12f;
    UNROLL
    for (int i = 0; i < 6; i++) {
        along += step[i] * disc->last_step[i];
        last += disc->last_step[i] * disc->last_step[i];
        disc->last_step[i] = step[i];
    }
    const float repeated = along / last;
    const float gain = repeated < -0.6f ? 0.7f * fminf(disc->gain, CN_FULL_GAIN)
                       : repeated > 0.5f && repeated < 1.2f
                           ? 1.4f * disc->gain
                           : fminf(1.1f * disc->gain, CN_FULL_GAIN);
    disc->gain = clamped(gain, 0.3f, 1.7f);
    return disc->gain;
}

FUNCTION void move(GLOBAL cn_disc *disc, float4 place, float2 size, float place_gain,
                   float size_gain, cn_fit_limits limits)
{
    const float margin_x = (float)(limits.padded_width - limits.width) / 2;
    const float margin_y = (float)(limits.padded_height - limits.height) / 2;
    disc->x = clamped(disc->x + place_gain * place.x, -margin_x, (float)limits.width + margin_x);
    disc->y = clamped(disc->y + place_gain * place.y, -margin_y, (float)limits.height + margin_y);
    disc->z = clamped(disc->z + place_gain * place.z, limits.z_low, limits.z_high);
    disc->phase = wrapped_angle(disc->phase + clamped(place_gain * place.w, -1.0f, 1.0f));
    disc->strength = clamped(disc->strength * expf(size_gain * size.x), 1e-4f, CN_MAX_STRENGTH);
    disc->radius = clamped(disc->radius * expf(size_gain * size.y), 0.3f, limits.max_radius);
}

FUNCTION void take_step(GLOBAL cn_disc *disc, equations e, cn_fit_limits limits, cn_prior prior)
{
    e.pp += 1e-12f;
    e.ss += 1e-12f;
    const float root = sqrtf(e.ss);
    disc->energy = e.ss;
    if (disc->role == CN_PROBING) {
        /* Its light is still in the residual. */
        disc->significance = sqrtf(e.s * e.s + e.p * e.p) / root;
        e.left_over -= disc->significance * disc->significance;
        e.s -= e.ss;
        e.r -= e.sr;
    } else {
        disc->significance = (e.ss + fminf(e.s, 0.0f)) / root;
    }
    disc->misfit = e.left_over / e.pp;

    const float noise = e.noise / (e.xx + e.yy + 1e-20f);
    const float4 place = solve_place(disc, e, prior, noise);
    const float2 size = solve_size(disc, e, prior, noise);

    /* The model's flaws gather at the discs, where the frame's mean noise understates them. Depth
     * and radius are read from the round part, so their errors grow with what is left of that. */
    const float flaws = disc->role == CN_MODELLED ? fmaxf(e.own_noise, 0.0f) : 0.0f;
    const float widening = sqrtf(1 + flaws / (e.noise + 1e-20f));
    disc->z_error *= widening;
    disc->log_radius_error *= widening;

    const float gain = disc->role == CN_PROBING ? 1.0f : adapt_gain(disc, e, place, size);
    const float size_share = 1 / fmaxf(fmaxf(fabsf(size.x) / 0.6f, fabsf(size.y) / 0.25f), 1.0f);
    move(disc, place, size, gain * place_share(e, place), gain * size_share, limits);

    /* A sharp edge gives many local optima, so a candidate hears it a little more at each step. */
    if (disc->role == CN_PROBING && disc->band >= CN_FULL_BAND * disc->slab_band)
        disc->role = CN_PROBED;
    if (disc->role == CN_PROBING && disc->strength < 0.6f * CN_LEAST_STRENGTH)
        disc->role = CN_DROPPED;
    disc->band = fminf(disc->band * 2, 10.0f);
}

ITEM_KERNEL void fit_step(item_id item, GLOBAL cn_disc *discs, GLOBAL const cn_radial_sample *nodes,
                          GLOBAL const float4 *shapes, GLOBAL const float *views,
                          GLOBAL const float *spectra, cn_fit_limits limits, cn_prior prior,
                          int first)
{
    const int index = first + item.x;
    if (discs[index].role <= CN_PROBING)
        take_step(discs + index,
                  gather(discs + index, index, nodes, shapes, views, spectra, limits, 0, 1), limits,
                  prior);
}

#ifdef ON_GPU

/* The same with a group for each disc: a GPU has more lanes than a hologram has discs. */
GROUP_KERNEL(CN_STEP_GROUP)
void fit_step_in_groups(GLOBAL cn_disc *discs, GLOBAL const cn_radial_sample *nodes,
                        GLOBAL const float4 *shapes, GLOBAL const float *views,
                        GLOBAL const float *spectra, cn_fit_limits limits, cn_prior prior,
                        int first)
{
    enum { MEMBERS = sizeof(equations) / sizeof(float), PITCH = CN_STEP_GROUP + 1 };
    LOCAL_ARRAY(float, parts, MEMBERS *PITCH);
    const int index = first + GROUP_X;
    const bool wanted = discs[index].role <= CN_PROBING;
    union {
        equations named;
        float members[MEMBERS];
    } sums;
    sums.named = gather(discs + index, index, nodes, shapes, views, spectra, limits,
                        wanted ? LOCAL_ID : CN_MAX_NODES, CN_STEP_GROUP);
    UNROLL
    for (int member = 0; member < MEMBERS; member++)
        parts[member * PITCH + LOCAL_ID] = sums.members[member];
    BARRIER();
    if (LOCAL_ID < MEMBERS) {
        float sum = 0;
        for (int lane = 0; lane < CN_STEP_GROUP; lane++)
            sum += parts[LOCAL_ID * PITCH + lane];
        parts[LOCAL_ID * PITCH] = sum;
    }
#ifdef ON_OPENCL
    barrier(CLK_GLOBAL_MEM_FENCE);
#endif
    BARRIER();
    if (LOCAL_ID == 0 && wanted) {
        UNROLL
        for (int member = 0; member < MEMBERS; member++)
            sums.members[member] = parts[member * PITCH];
        take_step(discs + index, sums.named, limits, prior);
    }
}

#endif

/* Adds the lobed part of the residual to each disc's `outline`, where it stands out of the noise.
 */
ITEM_KERNEL void fit_judge_outline(item_id item, GLOBAL cn_disc *discs,
                                   GLOBAL const cn_radial_sample *nodes, GLOBAL const float *views,
                                   GLOBAL const float *spectra, cn_fit_limits limits, int first)
{
    const int index = first + item.x, stride = limits.node_stride;
    GLOBAL cn_disc *disc = discs + index;
    const float patch_share = disc->patch / limits.max_patch;
    const int count = nodes_below(main_lobes(disc), limits);
    float energy = 0;
    for (int k = 0; k < count; k++) {
        const float seen =
            round_trip(nodes[k], 1 / disc->slab_band) * view_at(views, index, k, stride).all / 2;
        for (int which = 1; which <= 2; which++)
            energy += excess(spectrum_at(spectra, index, which, k, stride), nodes[k], seen + 1e-20f,
                             patch_share);
    }
    const float deviation = 2 * sqrtf(2 * patch_share * (float)count);
    disc->outline +=
        fmaxf(energy - 3 * deviation, 0.0f) / (disc->significance * disc->significance + 1e-12f);
}

/* The evidence of every `parts`-th disc, from number item.y on, at node item.x; see lens.h. */
ITEM_KERNEL void fit_lens_evidence(item_id item, GLOBAL const cn_disc *discs,
                                   GLOBAL const cn_radial_sample *nodes,
                                   GLOBAL const float4 *shapes, GLOBAL const float *views,
                                   GLOBAL const float *spectra, GLOBAL float2 *evidence,
                                   cn_fit_limits limits, int count, int parts)
{
    const int stride = limits.node_stride;
    const cn_radial_sample node = nodes[item.x];
    float match = 0, energy = 0;
    for (int index = item.y; index < count; index += parts) {
        if (!CN_SHOWS_LENS(discs + index))
            continue;
        const float4 shape = shapes[(size_t)index * stride + item.x];
        const float view = view_at(views, index, item.x, stride).all;
        const float2 left = round_misfit(spectrum_at(spectra, index, 0, item.x, stride),
                                         discs + index, node, shape, view, limits);
        const float weight = 2 * node.area * shape.x / fmaxf(discs[index].energy, 100.0f);
        const float seen = round_trip(node, 1 / discs[index].slab_band) * view;
        match += weight * (shape.z * left.x + shape.w * left.y);
        energy += weight * shape.x * seen * (shape.z * shape.z + shape.w * shape.w);
    }
    evidence[item.y * limits.nodes + item.x] = make_float2(match, energy);
}
