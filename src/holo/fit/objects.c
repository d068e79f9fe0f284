#include "holo/fit/objects.h"

#include "core/arithmetic.h"
#include "holo/fit/select/cost.h"
#include "holo/fit/select/neighbours.h"

#include <math.h>

/* Fragments this far apart may belong to one object. Faint ones are more likely cells of their own
 * than its corners. */
static const float LARGEST_OBJECT = 72, LARGEST_FAINT_OBJECT = 14, FAINT = 0.2f;

/* Of a particle's energy, in lobes. Whatever leaves a round misfit leaves as much in lobes too. */
static const float ROUND_OUTLINE = 0.04f;

/* So many particles in a row are more likely a fibre. In a crowd, some meet by chance. */
enum { SHORTEST_CHAIN = 4, CROWD = 500 };

/* How far apart in size the minima of the cost lie. */
static const float WRONG_MINIMUM = 0.15f;

/* In its own shadow, an opaque disc passes for a grey one down to this strength. From this saving,
 * a fit's restart tells the two apart. */
static const float LEAST_SHADED_STRENGTH = 0.6f, SURE_SAVING = 2500;

float cn_unexplained(const cn_particle *particle)
{
    return particle->misfit + particle->outline;
}

bool cn_fits_well(const cn_particle *particle)
{
    return cn_unexplained(particle) < 0.1f;
}

bool cn_is_round(const cn_particle *particle)
{
    return particle->model != CN_MASK &&
           particle->outline < ROUND_OUTLINE + fminf(particle->misfit, ROUND_OUTLINE) &&
           cn_unexplained(particle) < 1;
}

static void widen_errors(const cn_layout *layout, float share, cn_particle *particle)
{
    const float focus = particle->radius * particle->radius / layout->limits.wavelength;
    particle->errors[CN_Z] = fmaxf(particle->errors[CN_Z], share * focus);
    particle->errors[CN_LOG_RADIUS] = fmaxf(particle->errors[CN_LOG_RADIUS], share);
    particle->errors[CN_INDEX] = INFINITY;
}

bool cn_is_impostor(const cn_layout *layout, const cn_particle *particle)
{
    return particle->model == CN_SPHERE && particle->misfit > CN_GROSS_MISFIT &&
           cn_index_price(&layout->setup, particle->index) > 0;
}

void cn_widen_errors_unless_round(const cn_layout *layout, cn_particle *particle)
{
    if (cn_is_impostor(layout, particle))
        widen_errors(layout, WRONG_MINIMUM, particle);
    if (!cn_is_round(particle))
        widen_errors(layout, sqrtf(fminf(cn_unexplained(particle), 1)) / 2, particle);
}

void cn_widen_errors_in_own_shadow(const cn_layout *layout, cn_particle *particle)
{
    const float focus = particle->radius * particle->radius / layout->limits.wavelength;
    const bool is_open = layout->setup.quick || particle->saving < SURE_SAVING;
    if (particle->model != CN_DISC || particle->z > CN_OWN_SHADOW * focus || !is_open ||
        particle->strength > CN_SHADED_STRENGTH)
        return;
    const float share = fmaxf(particle->strength, LEAST_SHADED_STRENGTH);
    particle->errors[CN_Z] = fmaxf(particle->errors[CN_Z], particle->z * (1 / share - 1));
    particle->errors[CN_LOG_RADIUS] = fmaxf(particle->errors[CN_LOG_RADIUS], 1 - sqrtf(share));
}

void cn_widen_errors_in_blot(const cn_layout *layout, const cn_residual *residual,
                             cn_particle *particle)
{
    const cn_particle worst = {(float)residual->worst.x, (float)residual->worst.y};
    const float reach = (float)layout->limits.block + particle->radius;
    if (cn_residual_has_blot(residual) && cn_squared_distance(particle, &worst) < reach * reach)
        widen_errors(layout, WRONG_MINIMUM, particle);
}

/* The corners and ends of an object that is far from round each look a little like a small disc. */
static bool is_fragment(const cn_particle *particle)
{
    return particle->outline > 0.3f && cn_unexplained(particle) > 0.8f;
}

static bool is_faint(const cn_particle *particle)
{
    return hypotf(particle->forward[0], particle->forward[1]) < FAINT;
}

bool cn_is_smear(const cn_fit_limits *limits, const cn_particle *particle)
{
    const float across = fminf(particle->x, (float)limits->width - 1 - particle->x);
    const float down = fminf(particle->y, (float)limits->height - 1 - particle->y);
    return !cn_fits_well(particle) &&
           hypotf(particle->forward[0], particle->forward[1]) < CN_SMEAR_LEVEL &&
           fminf(across, down) < 3 * particle->radius + limits->border;
}

static float reach_of_fragment(const cn_particle *particle)
{
    return !is_fragment(particle) ? 0 : is_faint(particle) ? LARGEST_FAINT_OBJECT : LARGEST_OBJECT;
}

/* Two particles cannot be in one place, but a row of discs can pass for a rod. */
static bool overlap(const cn_layout *layout, const cn_particle *a, const cn_particle *b)
{
    const float apart = a->radius + b->radius;
    const float depth = 0.1f * apart * apart / layout->limits.wavelength;
    return cn_squared_distance(a, b) < 0.9f * apart * apart &&
           fabsf(a->z - b->z) < depth + 3 * hypotf(a->errors[CN_Z], b->errors[CN_Z]);
}

/* The first is the stronger. */
static bool in_one_cluster(const cn_layout *layout, const cn_particle *a, const cn_particle *b)
{
    if (overlap(layout, a, b))
        return true;
    const float defocus = fabsf(a->z - b->z) * layout->limits.wavelength;
    if (is_fragment(a) && is_fragment(b))
        return defocus < 200 + cn_squared_distance(a, b);
    const float touching = cn_resolved_radius(a) + cn_resolved_radius(b);
    const float reach = (cn_unexplained(a) < 0.02f ? 1.25f : 1.5f) * touching;
    return !(cn_fits_well(a) && cn_fits_well(b)) && cn_squared_distance(a, b) < reach * reach &&
           defocus < touching * touching;
}

bool cn_are_chained(const cn_layout *layout, const cn_particle *a, const cn_particle *b)
{
    const float touching = cn_resolved_radius(a) + cn_resolved_radius(b);
    return cn_squared_distance(a, b) < 2 * touching * touching &&
           fabsf(a->z - b->z) * layout->limits.wavelength < touching * touching / 2;
}

/* A cluster is a tree through `site`. */
static int root_of(const cn_particle *particles, int number)
{
    while (particles[number].site != number)
        number = particles[number].site;
    return number;
}

static void link_clusters(const cn_layout *layout, cn_particles *particles,
                          bool (*are_linked)(const cn_layout *, const cn_particle *,
                                             const cn_particle *))
{
    cn_particle *items = particles->items;
    const cn_neighbour_map map = cn_map_neighbours(&layout->limits, particles);
    for (int i = 0; i < particles->count; i++)
        items[i].site = i;
    for (int rank = 0; rank < particles->count; rank++) {
        const cn_particle *host = &items[map.order[rank]];
        const float reach = fmaxf(3 * cn_resolved_radius(host), reach_of_fragment(host));
        const int count = cn_neighbours_below(&map, host, rank, reach);
        for (int i = 0; i < count; i++) {
            if (!are_linked(layout, host, &items[map.found[i]]))
                continue;
            const int a = root_of(items, map.order[rank]), b = root_of(items, map.found[i]);
            items[CN_MAX(a, b)].site = CN_MIN(a, b);
        }
    }
}

/* Sums over the parts of a cluster, each weighted by the energy that it truly explains. */
typedef struct moments {
    double weight, x, y, z, square, z_square, saving, area;
} moments;

static void add_part(moments *sum, const cn_particle *part)
{
    const double weight = part->saving / (1 + cn_unexplained(part));
    sum->weight += weight;
    sum->x += weight * part->x;
    sum->y += weight * part->y;
    sum->z += weight * part->z;
    sum->square += weight * (pow(part->x, 2) + pow(part->y, 2) + pow(part->radius, 2));
    sum->z_square += weight * pow(part->z, 2);
    sum->saving += part->saving;
    sum->area += pow(part->radius, 2);
}

/* The centre and extent of the parts. Their scatter stands in for the errors. Faint parts
 * lie along a body, not at its corners, so theirs is the size of a disc of equal area. */
static void join_cluster(cn_particles *particles, int number)
{
    moments sum = {0};
    cn_particle *root = &particles->items[number], strongest = *root;
    for (int i = number; i < particles->count; i++) {
        cn_particle *part = &particles->items[i];
        if (root_of(particles->items, i) == number) {
            add_part(&sum, part);
            strongest = part->saving > strongest.saving ? *part : strongest;
            part->role = CN_DROPPED;
        }
    }
    const double x = sum.x / sum.weight, y = sum.y / sum.weight, z = sum.z / sum.weight;
    *root = strongest;
    root->site = number;
    root->role = CN_MODELLED;
    root->model = CN_DISC;
    root->x = (float)x;
    root->y = (float)y;
    root->z = (float)z;
    root->radius = (float)sqrt(sum.square / sum.weight - x * x - y * y);
    root->errors[CN_X] = root->errors[CN_Y] = root->radius / 2;
    if (is_faint(root))
        root->radius = fminf(root->radius, (float)sqrt(sum.area));
    root->errors[CN_Z] =
        hypotf(root->errors[CN_Z], (float)sqrt(fmax(sum.z_square / sum.weight - z * z, 0)));
    root->errors[CN_LOG_RADIUS] = 0.5f;
    root->outline += 1;
    root->saving = (float)sum.saving;
}

/* Of the clusters that have been linked, those with at least so many parts. */
static void flag_linked(cn_particles *particles, int fewest)
{
    cn_sort_key *sizes = particles->keys;
    for (int i = 0; i < particles->count; i++)
        sizes[i].index = 0;
    for (int i = 0; i < particles->count; i++)
        sizes[root_of(particles->items, i)].index++;
    for (int i = 0; i < particles->count; i++)
        if (sizes[root_of(particles->items, i)].index >= fewest)
            particles->items[i].outline = 1;
}

void cn_flag_clusters(const cn_layout *layout, cn_particles *particles)
{
    const bool is_crowd = particles->count > CROWD;
    link_clusters(layout, particles, cn_are_chained);
    flag_linked(particles, is_crowd ? 2 * SHORTEST_CHAIN : SHORTEST_CHAIN);
    if (is_crowd)
        return;
    link_clusters(layout, particles, in_one_cluster);
    flag_linked(particles, 2);
}

void cn_join_clusters(const cn_layout *layout, cn_particles *particles)
{
    link_clusters(layout, particles, in_one_cluster);
    for (int i = 0; i < particles->count; i++)
        if (particles->items[i].site != i && particles->items[i].role != CN_DROPPED)
            join_cluster(particles, root_of(particles->items, i));
    cn_particles_compact(particles);
}
