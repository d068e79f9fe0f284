#include "holo/fit/select/neighbours.h"

#include "core/arithmetic.h"

#include <math.h>
#include <string.h>

static const float LEAST_RESOLVED_RADIUS = 1.5f;

float cn_resolved_radius(const cn_particle *particle)
{
    return CN_MAX(particle->radius, LEAST_RESOLVED_RADIUS);
}

float cn_squared_distance(const cn_particle *a, const cn_particle *b)
{
    return (a->x - b->x) * (a->x - b->x) + (a->y - b->y) * (a->y - b->y);
}

bool cn_is_on_axis(const cn_particle *host, const cn_particle *other)
{
    const float reach = 0.3f + 0.1f * (host->radius + other->radius);
    return cn_squared_distance(host, other) < reach * reach;
}

/* Along one side of the frame: the middle and the half width of the slopes that reach the sensor.
 */
static void seen_slopes(float place, int length, float z, float cone, float *middle, float *half)
{
    const float per_z = 1 / (z + 1), far = ((float)length - place) * per_z;
    const float low = CN_CLAMP(-place * per_z, -cone, 0.8f * cone),
                high = CN_CLAMP(far, -0.8f * cone, cone);
    *middle = (low + high) / 2;
    *half = CN_MAX((high - low) / 2, 1e-6f);
}

/* The host's light, and that of its twin image, is spread over a circle in the other's plane. Where
 * the sensor sees a part of the cone, its axis leans. */
float cn_coupling(const cn_layout *layout, const cn_particle *host, const cn_particle *other)
{
    const cn_fit_limits *limits = &layout->limits;
    const float a = cn_resolved_radius(host), b = cn_resolved_radius(other);
    const float slope = cn_layout_slope(layout, CN_MIN(0.55f / CN_MIN(a, b), layout->band));
    float lean_x, lean_y, half_x, half_y;
    seen_slopes(host->x, limits->width, host->z, slope, &lean_x, &half_x);
    seen_slopes(host->y, limits->height, host->z, slope, &lean_y, &half_y);
    const float cone = sqrtf(half_x * half_y);
    const float waist = CN_MAX(CN_MAX(a, b), 0.5f * limits->wavelength / cone);
    float greatest = 0;
    for (int side = -1; side <= 1; side += 2) {
        const float depth = host->z + (float)side * other->z, blur = depth * cone;
        const float dx = other->x - host->x - depth * lean_x,
                    dy = other->y - host->y - depth * lean_y;
        const float circle = waist * waist + blur * blur;
        const float share = waist * sqrtf(circle) / CN_MAX(circle, dx * dx + dy * dy);
        greatest = CN_MAX(greatest, share);
    }
    return greatest;
}

static int cell_of(float place, float per_pixel, int cells)
{
    const float cell = place * per_pixel;
    return (int)CN_CLAMP(cell, 0, (float)(cells - 1));
}

cn_neighbour_map cn_map_neighbours(const cn_fit_limits *limits, const cn_particles *particles)
{
    const int count = particles->count, cells = (int)sqrt(count / 2.0) + 1;
    cn_neighbour_map map = {.cells = cells,
                            .per_x = (float)cells / (float)limits->width,
                            .per_y = (float)cells / (float)limits->height,
                            .places = (struct cn_ranked_place *)particles->spare};
    map.note = (float *)(map.places + count);
    map.order = (int *)(map.note + count);
    map.found = map.order + count;
    map.starts = map.found + count + 1;
    for (int i = 0; i < count; i++) {
        particles->keys[i] = (cn_sort_key){~cn_float_key(particles->items[i].saving), i};
        map.note[i] = 0;
    }
    const cn_sort_key *sorted = cn_sort_keys(particles->keys, count);
    memset(map.starts, 0, (size_t)(cells * cells + 1) * sizeof(int));
    for (int rank = 0; rank < count; rank++) {
        const cn_particle *particle = &particles->items[map.order[rank] = sorted[rank].index];
        map.found[rank] =
            cell_of(particle->y, map.per_y, cells) * cells + cell_of(particle->x, map.per_x, cells);
        map.starts[map.found[rank]]++;
    }
    for (int cell = 1; cell <= cells * cells; cell++)
        map.starts[cell] += map.starts[cell - 1];
    for (int rank = 0; rank < count; rank++) {
        const cn_particle *particle = &particles->items[map.order[rank]];
        map.places[--map.starts[map.found[rank]]] =
            (struct cn_ranked_place){particle->x, particle->y, rank};
    }
    return map;
}

/* Free of branches, which would mostly be guessed wrong. */
int cn_neighbours_below(const cn_neighbour_map *map, const cn_particle *particle, int rank,
                        float reach)
{
    const int left = cell_of(particle->x - reach, map->per_x, map->cells);
    const int right = cell_of(particle->x + reach, map->per_x, map->cells);
    const int bottom = cell_of(particle->y + reach, map->per_y, map->cells);
    int count = 0;
    for (int row = cell_of(particle->y - reach, map->per_y, map->cells); row <= bottom; row++) {
        const int *starts = map->starts + (size_t)row * map->cells;
        const struct cn_ranked_place *end = map->places + starts[right + 1];
        for (const struct cn_ranked_place *at = map->places + starts[left]; at < end; at++) {
            const float dx = at->x - particle->x, dy = at->y - particle->y;
            map->found[count] = at->rank;
            count += (at->rank > rank) & (dx * dx + dy * dy <= reach * reach);
        }
    }
    for (int i = 0; i < count; i++)
        map->found[i] = map->order[map->found[i]];
    return count;
}
