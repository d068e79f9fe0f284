#include "holo/fit/crowd.h"

#include "core/arithmetic.h"
#include "holo/fit/prior.h"

#include <math.h>
#include <string.h>

/* How much of a disc's light may show elsewhere as a candidate: a peak of the search, a probed
 * candidate, and the flaws of a modelled disc. */
static const float PEAK_SHARE = 1.1f, PROBED_SHARE = 1.5f, FLAW_SHARE = 0.25f;

/* Nothing smaller is resolved. */
static const float LEAST_RADIUS = 1.5f;

/* Shards this far apart may belong to one object. */
static const float LARGEST_OBJECT = 72;

typedef struct crowd {
    const cn_layout *layout;
    cn_prior prior;
    float common_radius;
    /* How far to look round a disc, and what to do with each weaker one that is there. */
    float (*reach)(const cn_disc *host);
    void (*meet)(const struct crowd *crowd, cn_disc *host, cn_disc *other);
} crowd;

static float resolved_radius(const cn_disc *disc)
{
    return CN_MAX(disc->radius, LEAST_RADIUS);
}

static float resolved_diameter(const cn_disc *disc)
{
    return 2 * resolved_radius(disc);
}

static float squared_distance(const cn_disc *a, const cn_disc *b)
{
    return (a->x - b->x) * (a->x - b->x) + (a->y - b->y) * (a->y - b->y);
}

/* About the greatest correlation that the light of two discs can have. The host's light, and that
 * of its twin image, is spread over a circle in the other's plane. */
static float coupling(const cn_layout *layout, const cn_disc *host, const cn_disc *other)
{
    const cn_fit_limits *limits = &layout->limits;
    const float a = resolved_radius(host), b = resolved_radius(other);
    const float sensor = 0.35f * (float)(limits->width + limits->height) / (host->z + 1);
    const float slope = cn_layout_slope(layout, CN_MIN(0.55f / CN_MIN(a, b), layout->band));
    const float cone = CN_MIN(slope, sensor);
    const float waist = CN_MAX(CN_MAX(a, b), 0.5f * limits->wavelength / cone);
    const float apart = squared_distance(host, other);
    float greatest = 0;
    for (int side = -1; side <= 1; side += 2) {
        const float blur = (host->z + (float)side * other->z) * cone;
        const float circle = waist * waist + blur * blur;
        const float share = waist * sqrtf(circle) / CN_MAX(circle, apart);
        greatest = CN_MAX(greatest, share);
    }
    return greatest;
}

/* The discs' places, cell by cell, so that a run of cells is a run of places. */
typedef struct grid {
    int cells; /* along each side */
    float per_x, per_y;
    int *starts;
    struct place {
        float x, y;
        int index;
    } * places;
} grid;

static int cell_of(float place, float per_pixel, int cells)
{
    const float cell = place * per_pixel;
    return (int)CN_CLAMP(cell, 0, (float)(cells - 1));
}

/* It lies in the list's scratch memory. */
static grid make_grid(const cn_fit_limits *limits, const cn_discs *discs)
{
    const int cells = (int)sqrt(discs->count / 2.0) + 1;
    grid made = {cells, (float)cells / (float)limits->width, (float)cells / (float)limits->height,
                 .places = (struct place *)discs->spare};
    made.starts = (int *)(made.places + discs->count);
    memset(made.starts, 0, (size_t)(cells * cells + 1) * sizeof(int));
    for (int i = 0; i < discs->count; i++) {
        const cn_disc *disc = &discs->items[i];
        discs->keys[i].index =
            cell_of(disc->y, made.per_y, cells) * cells + cell_of(disc->x, made.per_x, cells);
        made.starts[discs->keys[i].index]++;
    }
    for (int cell = 1; cell <= cells * cells; cell++)
        made.starts[cell] += made.starts[cell - 1];
    for (int i = 0; i < discs->count; i++)
        made.places[--made.starts[discs->keys[i].index]] =
            (struct place){discs->items[i].x, discs->items[i].y, i};
    return made;
}

/* Lists the discs after number `host` that are within reach of it. Free of branches, which would
 * mostly be guessed wrong. `found` needs room for one more than it gets. */
static int list_near(const grid *map, const cn_disc *disc, int host, float reach,
                     cn_sort_key *found)
{
    const int left = cell_of(disc->x - reach, map->per_x, map->cells);
    const int right = cell_of(disc->x + reach, map->per_x, map->cells);
    const int bottom = cell_of(disc->y + reach, map->per_y, map->cells);
    int count = 0;
    for (int row = cell_of(disc->y - reach, map->per_y, map->cells); row <= bottom; row++) {
        const int *starts = map->starts + (size_t)row * map->cells;
        const struct place *end = map->places + starts[right + 1];
        for (const struct place *at = map->places + starts[left]; at < end; at++) {
            const float dx = at->x - disc->x, dy = at->y - disc->y;
            found[count].index = at->index;
            count += (at->index > host) & (dx * dx + dy * dy <= reach * reach);
        }
    }
    return count;
}

/* From the strongest disc down, each that is left meets the weaker ones within its reach. */
static void meet_neighbours(const crowd *rules, cn_discs *discs)
{
    cn_discs_sort(discs, cn_strongest_first);
    if (discs->count < 2)
        return;
    const grid map = make_grid(&rules->layout->limits, discs);
    for (int i = 0; i < discs->count; i++) {
        cn_disc *host = &discs->items[i];
        const float reach = host->role == CN_DROPPED ? 0 : rules->reach(host);
        const int count = reach > 0 ? list_near(&map, host, i, reach, discs->keys) : 0;
        for (int j = 0; j < count; j++)
            if (discs->items[discs->keys[j].index].role != CN_DROPPED)
                rules->meet(rules, host, &discs->items[discs->keys[j].index]);
    }
    cn_discs_compact(discs);
}

static float shadow_share(const cn_disc *host)
{
    return host->role == CN_MODELLED  ? FLAW_SHARE
           : host->role == CN_PROBING ? PEAK_SHARE
                                      : PROBED_SHARE;
}

static float shadow_reach(const cn_disc *host)
{
    const float reach = CN_MAX(host->radius, 2) * (2 + shadow_share(host) * host->significance / 5);
    return CN_MIN(reach, 200);
}

static void drop_if_shadowed(const crowd *rules, cn_disc *host, cn_disc *other)
{
    if (other->role == CN_MODELLED || (host->role == CN_PROBING && host->origin != other->origin))
        return;
    if (other->role == CN_REVISED && host->role == CN_MODELLED)
        return;
    /* Two sizes on one axis are rival accounts of one pattern. If both are true, the weaker one
     * comes up again. */
    const bool are_rivals = host->role == CN_PROBED && other->role == CN_PROBED &&
                            squared_distance(host, other) < 0.25f &&
                            other->radius > 2 * host->radius && host->misfit < 1;
    if (are_rivals || other->significance < shadow_share(host) * host->significance *
                                                coupling(rules->layout, host, other))
        other->role = CN_DROPPED;
}

void cn_crowd_thin(const cn_layout *layout, cn_discs *discs)
{
    meet_neighbours(&(crowd){layout, .reach = shadow_reach, .meet = drop_if_shadowed}, discs);
}

/* The edge of a disc throws a bright spot on the axis a third of d^2 / wavelength before and behind
 * it. Two discs of half the size that sit there explain much of its light. */
static bool are_false_foci(const cn_layout *layout, const cn_disc *a, const cn_disc *b)
{
    const float radius = a->radius + b->radius;
    const float depth = fabsf(a->z - b->z) * layout->limits.wavelength / (4 * radius * radius);
    return squared_distance(a, b) < 0.04f * radius * radius && depth > 0.3f && depth < 1.1f &&
           CN_MIN(a->radius, b->radius) > 0.35f * radius &&
           b->significance > 0.4f * a->significance;
}

/* Where the sensor sees a narrow cone, one particle's strength can be shared out along its axis. */
static bool share_strength(const crowd *rules, const cn_disc *a, const cn_disc *b)
{
    const float usual = expf(rules->prior.log_strength);
    return rules->prior.log_spread < 0.05f &&
           CN_MAX(a->radius, b->radius) < 1.4f * CN_MIN(a->radius, b->radius) &&
           CN_MAX(a->strength, b->strength) < 0.85f * usual &&
           fabsf(a->strength + b->strength - usual) < 0.25f * usual &&
           coupling(rules->layout, a, b) > 0.15f;
}

/* Among particles of one size, two smaller discs close together on one axis are one of them. */
static bool share_area(const crowd *rules, const cn_disc *a, const cn_disc *b)
{
    const float common = rules->common_radius;
    return CN_MAX(a->radius, b->radius) < 0.92f * common &&
           squared_distance(a, b) < 0.04f * common * common &&
           fabsf(a->z - b->z) * rules->layout->limits.wavelength < 6 * common * common;
}

static void merge_if_double(const crowd *rules, cn_disc *host, cn_disc *other)
{
    const float near = 0.6f * resolved_radius(host);
    const bool are_common = fabsf(host->radius + other->radius - 2 * rules->common_radius) <
                            0.6f * rules->common_radius;
    if (!are_common && are_false_foci(rules->layout, host, other)) {
        const float radius = fminf(host->radius + other->radius, rules->layout->limits.max_radius);
        *host = cn_usual_disc(rules->prior, host, (host->z + other->z) / 2, radius);
        host->significance += other->significance;
        other->role = CN_DROPPED;
    } else if (share_area(rules, host, other)) {
        const float share = powf(other->radius / hypotf(host->radius, other->radius), 2);
        *host = cn_usual_disc(rules->prior, host, host->z + share * (other->z - host->z),
                              rules->common_radius);
        other->role = CN_DROPPED;
    } else if (share_strength(rules, host, other)) {
        const float share = other->strength / (host->strength + other->strength);
        host->x += share * (other->x - host->x);
        host->y += share * (other->y - host->y);
        host->z += share * (other->z - host->z);
        host->strength += other->strength;
        other->role = CN_DROPPED;
    } else if (squared_distance(host, other) < near * near &&
               coupling(rules->layout, host, other) > 0.8f) {
        other->role = CN_DROPPED;
    }
}

void cn_crowd_merge_doubles(const cn_layout *layout, cn_prior prior, cn_discs *discs)
{
    const crowd rules = {layout, prior, cn_common_radius(discs), resolved_diameter,
                         merge_if_double};
    meet_neighbours(&rules, discs);
}

static float spot_reach(const cn_disc *host)
{
    return host->role == CN_PROBED && (host->misfit > 1 || host->radius > 3 * LEAST_RADIUS) ? 4 : 0;
}

static bool is_spot_of(const cn_disc *spot, const cn_disc *disc)
{
    return spot->misfit > 1 && disc->misfit < 0.3f && disc->radius > 3 * resolved_radius(spot) &&
           disc->significance > spot->significance / 2;
}

/* A spot may stand out more than its disc, or outlast it if that must wait for a later round. */
static void drop_if_spot(const crowd *rules, cn_disc *host, cn_disc *other)
{
    (void)rules;
    if (other->role != CN_PROBED)
        return;
    if (is_spot_of(host, other))
        host->role = CN_DROPPED;
    else if (is_spot_of(other, host))
        other->role = CN_DROPPED;
}

void cn_crowd_drop_spots(const cn_layout *layout, cn_discs *discs)
{
    for (cn_disc *disc = discs->items; disc < discs->items + discs->count; disc++)
        if (disc->role == CN_PROBED && (disc->strength >= CN_MAX_STRENGTH || disc->misfit > 20))
            disc->role = CN_DROPPED;
    if (layout->level_count > 1)
        meet_neighbours(&(crowd){layout, .reach = spot_reach, .meet = drop_if_spot}, discs);
}

static bool is_unlike(const cn_disc *host, const cn_disc *other)
{
    const float ratio = other->strength / host->strength;
    return 1 + ratio * ratio - 2 * ratio * cosf(other->phase - host->phase) > 0.45f * 0.45f;
}

static float fragment_reach(const cn_disc *host)
{
    return 6 * resolved_radius(host);
}

/* What makes up for a flaw lies on its host's axis, or leaves light round it unexplained. */
static bool stands_alone(const cn_disc *host, const cn_disc *other)
{
    return other->significance > 14 && other->radius > LEAST_RADIUS &&
           cn_unexplained(other) < 0.05f &&
           squared_distance(host, other) > resolved_radius(host) * resolved_radius(host);
}

static void drop_if_fragment(const crowd *rules, cn_disc *host, cn_disc *other)
{
    if (stands_alone(host, other))
        return;
    const float coupled = coupling(rules->layout, host, other);
    const float share = other->significance / (host->significance * coupled);
    /* Farther off, it is the host's finest fringes that spoil the fit of a true neighbour. */
    const bool is_close = squared_distance(host, other) < powf(3 * resolved_radius(host), 2);
    const bool fits_badly = other->misfit > (is_close ? 0.5f : 1.5f);
    if (share < FLAW_SHARE ||
        (share < 2.5f && coupled > 0.1f && (fits_badly || is_unlike(host, other))))
        other->role = CN_DROPPED;
}

void cn_crowd_drop_fragments(const cn_layout *layout, cn_discs *discs)
{
    meet_neighbours(&(crowd){layout, .reach = fragment_reach, .meet = drop_if_fragment}, discs);
}

static float either_reach(const cn_disc *host)
{
    return CN_MAX(shadow_reach(host), fragment_reach(host));
}

static void drop_if_either(const crowd *rules, cn_disc *host, cn_disc *other)
{
    const float apart = squared_distance(host, other);
    if (apart <= powf(shadow_reach(host), 2))
        drop_if_shadowed(rules, host, other);
    if (other->role != CN_DROPPED && apart <= powf(fragment_reach(host), 2))
        drop_if_fragment(rules, host, other);
}

void cn_crowd_thin_at_once(const cn_layout *layout, cn_discs *discs)
{
    meet_neighbours(&(crowd){layout, .reach = either_reach, .meet = drop_if_either}, discs);
}

float cn_unexplained(const cn_disc *disc)
{
    /* Three deviations of what noise adds to the round part. */
    const float chance = 30 / (disc->significance * disc->significance + 1);
    return CN_MAX(disc->misfit - chance, 0) + disc->outline;
}

bool cn_fits_well(const cn_disc *disc)
{
    return cn_unexplained(disc) < 0.1f;
}

bool cn_is_round(const cn_disc *disc)
{
    return disc->outline < 0.1f && cn_unexplained(disc) < 1;
}

/* The corners and ends of an object that is far from round each look a little like a small disc. */
static bool is_shard(const cn_disc *disc)
{
    return disc->outline > 0.3f && cn_unexplained(disc) > 0.8f;
}

/* Two particles cannot be in one place, but a row of discs can pass for a rod. */
static bool overlap(const cn_layout *layout, const cn_disc *a, const cn_disc *b)
{
    const float apart = a->radius + b->radius;
    const float depth = 0.1f * apart * apart / layout->limits.wavelength;
    return squared_distance(a, b) < 0.9f * apart * apart &&
           fabsf(a->z - b->z) < depth + 3 * hypotf(a->z_error, b->z_error);
}

static float heap_reach(const cn_disc *host)
{
    return is_shard(host) ? fmaxf(fragment_reach(host), LARGEST_OBJECT) : fragment_reach(host);
}

static bool in_one_heap(const cn_layout *layout, const cn_disc *a, const cn_disc *b)
{
    if (overlap(layout, a, b))
        return true;
    if (is_shard(a) && is_shard(b))
        return fabsf(a->z - b->z) * layout->limits.wavelength < 200 + squared_distance(a, b);
    const float touching = 1.5f * (resolved_radius(a) + resolved_radius(b));
    const float diameter = resolved_radius(a) + resolved_radius(b);
    return !(cn_fits_well(a) && cn_fits_well(b)) && squared_distance(a, b) < touching * touching &&
           fabsf(a->z - b->z) < diameter * diameter / layout->limits.wavelength;
}

/* A heap is a tree through `origin`, with its strongest disc at the root. */
static cn_disc *root_of(cn_disc *disc)
{
    while (disc->origin != 0)
        disc -= disc->origin;
    return disc;
}

static void link_if_heaped(const crowd *rules, cn_disc *host, cn_disc *other)
{
    if (!in_one_heap(rules->layout, host, other))
        return;
    cn_disc *a = root_of(host), *b = root_of(other);
    CN_MAX(a, b)->origin = (int)(CN_MAX(a, b) - CN_MIN(a, b));
}

/* Sums over the parts of a heap, each weighted by the energy that it truly explains. */
typedef struct moments {
    double weight, x, y, z, square, z_square, energy;
} moments;

static void add_part(moments *sum, const cn_disc *part)
{
    const double energy = (double)part->significance * part->significance;
    const double weight = energy / (1 + cn_unexplained(part));
    sum->weight += weight;
    sum->x += weight * part->x;
    sum->y += weight * part->y;
    sum->z += weight * part->z;
    sum->square += weight * (pow(part->x, 2) + pow(part->y, 2) + pow(part->radius, 2));
    sum->z_square += weight * pow(part->z, 2);
    sum->energy += energy;
}

/* The centre and extent of the parts. Their scatter stands in for the errors. */
static void join_heap(cn_disc *root, cn_disc *end)
{
    moments sum = {0};
    for (cn_disc *part = root; part < end; part++) {
        if (root_of(part) == root) {
            add_part(&sum, part);
            part->role = part == root ? CN_MODELLED : CN_DROPPED;
        }
    }
    const double x = sum.x / sum.weight, y = sum.y / sum.weight, z = sum.z / sum.weight;
    root->x = (float)x;
    root->y = (float)y;
    root->z = (float)z;
    root->radius = (float)sqrt(sum.square / sum.weight - x * x - y * y);
    root->x_error = root->y_error = root->radius / 2;
    root->z_error = hypotf(root->z_error, (float)sqrt(fmax(sum.z_square / sum.weight - z * z, 0)));
    root->log_radius_error = 0.5f;
    root->outline += 1;
    root->significance = (float)sqrt(sum.energy);
}

void cn_crowd_join_heaps(const cn_layout *layout, cn_discs *discs)
{
    for (int i = 0; i < discs->count; i++)
        discs->items[i].origin = 0;
    meet_neighbours(&(crowd){layout, .reach = heap_reach, .meet = link_if_heaped}, discs);
    cn_disc *end = discs->items + discs->count;
    for (cn_disc *disc = discs->items; disc < end; disc++)
        if (disc->origin != 0 && disc->role != CN_DROPPED)
            join_heap(root_of(disc), end);
    cn_discs_compact(discs);
}
