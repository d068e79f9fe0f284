#include "holo/fit/select/cost.h"

#include "core/arithmetic.h"
#include "holo/fit/select/neighbours.h"

#include <math.h>

/* A model is trusted to a quarter of its amplitude, beyond the misfit that it shows. */
static const float FLAW_SHARE = 1.0f / 16;

/* The ghost that a particle leaves in a median background is only roughly its pattern. */
static const float GHOST_FLAW_SHARE = 0.5f;

/* Two lights with the correlation c save 2 c sqrt(E1 E2) less together than apart, at worst. The
 * coupling overstates c by a third, and a peak's own coupling is weaker still. */
static const float PROBED_OVERLAP = 1.5f, PEAK_OVERLAP = 1.1f;

/* A peak's own light raises the noise that it is measured against, so it may show no more than this
 * share of its saving. */
static const float LEAST_PEAK_SHARE = 1.0f / 8;

/* Past the pixels' band, the edge of a disc of radius a has a spectrum of up to this times sqrt(a).
 * It aliases into ghosts at the disc's depth, up to the whole frame away. */
static const float ALIASED_AREA = 0.35f;

/* A hundred to one, and ten to one. */
static const float LONG_ODDS = 9, SHORT_ODDS = 4.5f;

/* Farther off, no light is coupled enough to matter. */
static const float LONGEST_REACH = 200;

/* Nine in ten materials have an index between water's and heavy glass's, or are bubbles. */
static const float COMMON_LOW = 1.3f, COMMON_HIGH = 1.7f, BUBBLE = 1.02f, RARE_PRICE = 6.5f;

float cn_index_price(const cn_fit_setup *setup, float index)
{
    const float absolute = index * (float)setup->medium;
    const bool is_bubble = absolute < BUBBLE && setup->medium > BUBBLE;
    const bool is_common = is_bubble || (absolute > COMMON_LOW && absolute < COMMON_HIGH);
    return is_common || setup->has_index_hint ? 0 : RARE_PRICE;
}

float cn_place_price(const cn_layout *layout, double expected)
{
    return (float)(2 * log(cn_layout_cells(layout) / expected));
}

float cn_profit(const cn_particle *particle, float place_price)
{
    return particle->saving - place_price - particle->price - particle->flaws;
}

/* The coupling falls with the distance, so beyond this a share of the host's amplitude is noise. */
static float reach_of(const cn_particle *host, float share)
{
    const float reach = CN_MAX(host->radius, 2) * (2 + share * sqrtf(CN_MAX(host->saving, 0)) / 5);
    return CN_MIN(reach, LONGEST_REACH);
}

/* A far particle's size is in doubt, and its strength makes up for two errors of it. */
static bool looks_opaque(const cn_particle *particle)
{
    const float strength = hypotf(particle->forward[0], particle->forward[1]);
    const float doubt =
        CN_IS_FAR(particle) ? expf(4 * fminf(particle->errors[CN_LOG_RADIUS], 0.08f)) : 1;
    return strength > 0.5f && strength < 1.15f * doubt &&
           fabsf(particle->forward[1]) < 0.25f * particle->forward[0];
}

static float flaw_share(const cn_particle *host)
{
    return cn_adds_light(host) ? GHOST_FLAW_SHARE : FLAW_SHARE;
}

/* A newcomer may be what the host's misfit was. */
static float flaw_energy(const cn_particle *host, const cn_particle *other)
{
    const float explained = other->role == CN_MODELLED ? 0 : other->saving;
    return flaw_share(host) * host->saving +
           CN_MAX(CN_MIN(host->misfit + host->outline, 1) * host->energy - explained, 0);
}

/* A model's flaws are round, so all of them may gather on its axis; elsewhere they count by the
 * coupling. They seldom look opaque, and then only a piece of the host's edge does. */
static float flaw_price(const cn_particle *host, const cn_particle *other, float coupling,
                        float place_price)
{
    const float flaws = flaw_energy(host, other);
    if (cn_is_on_axis(host, other))
        return looks_opaque(other) ? coupling * flaws + place_price
                                   : flaws + place_price * other->noise;
    const float piece =
        looks_opaque(other) ? fminf(2 * cn_resolved_radius(other) / host->radius, 1) : 1;
    return piece * coupling * coupling * flaws;
}

/* For each slab, the greatest amplitude that an aliased ghost can have there. */
static void find_ghost_areas(const cn_layout *layout, const cn_pupil *pupil,
                             const cn_particles *particles, float *areas)
{
    for (int slab = 0; slab <= layout->slab_count + 1; slab++)
        areas[slab] = 0;
    if (layout->limits.wavelength > 1.5f || (pupil->aperture > 0 && pupil->aperture < layout->band))
        return;
    for (const cn_particle *each = particles->items; each < particles->items + particles->count;
         each++) {
        const float area = ALIASED_AREA * sqrtf(each->radius) * CN_MIN(each->strength, 1);
        float *near = areas + cn_layout_slab_at(layout, each->z);
        for (int i = 0; i < 3 && each->misfit < 1; i++)
            near[i] = CN_MAX(near[i], area);
    }
}

static float ghost_energy(const cn_particle *particle, float ghost_area)
{
    const float area = (float)CN_PI * particle->radius * particle->radius *
                       sqrtf(particle->forward[0] * particle->forward[0] +
                             particle->forward[1] * particle->forward[1]);
    return particle->energy * ghost_area * ghost_area / (area * area + 1e-12f);
}

/* A newcomer that fits badly may be one of several foci on the axis of something larger. At the
 * frame's edge, half a cone is seen, and its foci lie on a slanting line. */
static float worst_overlap(const cn_layout *layout, const cn_particle *host,
                           const cn_particle *other, float coupling)
{
    const bool is_at_edge = !cn_is_in_view(&layout->limits, host);
    const float axis = (is_at_edge ? 4.0f : 1.0f) * cn_resolved_radius(host);
    const bool are_rivals =
        (is_at_edge || host->misfit > 0.1f) && cn_squared_distance(host, other) < axis * axis;
    return PROBED_OVERLAP * (are_rivals ? 1 : coupling) *
           sqrtf(host->saving * CN_MAX(other->saving, 0));
}

void cn_drop_unprofitable(const cn_layout *layout, const cn_pupil *pupil, cn_particles *particles,
                          float place_price, bool judges_model)
{
    float ghost_areas[CN_MAX_SLABS + 2];
    find_ghost_areas(layout, pupil, particles, ghost_areas);
    for (cn_particle *each = particles->items; each < particles->items + particles->count; each++)
        each->flaws = ghost_energy(each, ghost_areas[cn_layout_slab_at(layout, each->z) + 1]) +
                      (cn_is_in_view(&layout->limits, each) ? 0 : each->misfit * each->energy);

    const cn_neighbour_map map = cn_map_neighbours(&layout->limits, particles);
    float *overlaps = map.note;
    for (int rank = 0; rank < particles->count; rank++) {
        cn_particle *host = &particles->items[map.order[rank]];
        const bool is_new = host->role == CN_PROBED;
        if ((is_new || judges_model) && host->lens_gain == 0 &&
            !(cn_profit(host, place_price) > overlaps[map.order[rank]]))
            host->role = CN_DROPPED;
        if (host->role != CN_MODELLED && host->role != CN_PROBED) {
            host->role = CN_DROPPED;
            continue;
        }
        const float share =
            is_new ? PROBED_OVERLAP : sqrtf(flaw_share(host) + CN_MIN(host->misfit, 1));
        const int count = cn_neighbours_below(&map, host, rank, reach_of(host, share));
        for (int i = 0; i < count; i++) {
            cn_particle *other = &particles->items[map.found[i]];
            const float coupling = cn_coupling(layout, host, other);
            other->flaws += flaw_price(host, other, coupling, place_price);
            if (is_new && other->role == CN_PROBED)
                overlaps[map.found[i]] =
                    fmaxf(overlaps[map.found[i]], worst_overlap(layout, host, other, coupling));
        }
    }
    cn_particles_compact(particles);
}

float cn_plate_price(const cn_population *population, const cn_particle *particle)
{
    if (particle->model != CN_DISC)
        return 0;
    int spheres = 0;
    for (int material = 1; material < population->count; material++)
        spheres += population->members[material];
    const bool is_usual = population->members[CN_DISCS] >= CN_FEWEST_MEMBERS;
    const float among_spheres = spheres > population->members[CN_DISCS] ? LONG_ODDS : 0;
    if (looks_opaque(particle))
        return among_spheres;
    return is_usual ? fmaxf(among_spheres, SHORT_ODDS) : CN_MATERIAL_PRICE + LONG_ODDS;
}

float cn_trial_gain(const cn_particle *trial, const cn_particles *model,
                    const cn_population *population, float place_price, float noise)
{
    const cn_particle *first = &model->items[trial->replaces[0]];
    float gain = trial->saving;
    if (trial->model != first->model)
        gain += noise * (cn_plate_price(population, first) - cn_plate_price(population, trial));
    noise = fminf(noise, CN_WEIGHING_NOISE(first));
    gain += noise * (first->price - trial->price);
    if (trial->replaces[1] >= 0) {
        const cn_particle *second = &model->items[trial->replaces[1]];
        gain += noise * second->price + place_price + second->flaws;
    }
    return gain;
}

/* Peaks of different levels do not compete, as their heights are not alike. */
void cn_drop_hopeless_peaks(const cn_layout *layout, cn_particles *particles)
{
    const cn_neighbour_map map = cn_map_neighbours(&layout->limits, particles);
    for (int rank = 0; rank < particles->count; rank++) {
        const cn_particle *host = &particles->items[map.order[rank]];
        if (host->role == CN_DROPPED)
            continue;
        const bool is_peak = host->role == CN_PROBING;
        const float share = is_peak ? PEAK_OVERLAP : sqrtf(FLAW_SHARE * LEAST_PEAK_SHARE);
        const int count = cn_neighbours_below(&map, host, rank, reach_of(host, share));
        for (int i = 0; i < count; i++) {
            cn_particle *other = &particles->items[map.found[i]];
            if (other->role != CN_PROBING || (is_peak && host->level != other->level))
                continue;
            const float amplitude = share * cn_coupling(layout, host, other);
            if (other->saving < amplitude * amplitude * host->saving)
                other->role = CN_DROPPED;
        }
    }
    cn_particles_compact(particles);
}
