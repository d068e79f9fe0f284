#include "holo/fit/particles.h"

#include "core/arithmetic.h"

#include <stdlib.h>
#include <string.h>

void cn_particles_free(cn_particles *particles)
{
    free(particles->items);
    free(particles->spare);
    free(particles->keys);
    *particles = (cn_particles){0};
}

cornu_status cn_particles_reserve(cn_particles *particles, int count, cn_error *error)
{
    if (particles->items && count <= particles->capacity)
        return CORNU_OK;
    const size_t capacity = (size_t)CN_MAX(2 * count, 256);
    cn_particles grown = {
        .items = malloc(capacity * sizeof(cn_particle)),
        .count = particles->count,
        .capacity = (int)capacity,
        .spare = malloc(capacity * sizeof(cn_particle)),
        .keys = malloc(2 * capacity * sizeof(cn_sort_key)),
    };
    if (!grown.items || !grown.spare || !grown.keys) {
        cn_particles_free(&grown);
        return cn_out_of_memory(error);
    }
    if (particles->items)
        memcpy(grown.items, particles->items, (size_t)particles->count * sizeof(cn_particle));
    cn_particles_free(particles);
    *particles = grown;
    return CORNU_OK;
}

cornu_status cn_particles_append(cn_particles *particles, const cn_particle *items, int count,
                                 cn_error *error)
{
    CN_TRY(cn_particles_reserve(particles, particles->count + count, error));
    for (int i = 0; i < count; i++)
        particles->items[particles->count++] = items[i];
    return CORNU_OK;
}

void cn_particles_compact(cn_particles *particles)
{
    int kept = 0;
    while (kept < particles->count && particles->items[kept].role != CN_DROPPED)
        kept++;
    for (int i = kept; i < particles->count; i++)
        if (particles->items[i].role != CN_DROPPED)
            particles->items[kept++] = particles->items[i];
    particles->count = kept;
}

/* By bytes: a fit sorts often, and on a GPU the host's share of the time shows. */
const cn_sort_key *cn_sort_keys(cn_sort_key *keys, int count)
{
    cn_sort_key *from = keys, *to = keys + count;
    for (int shift = 0; shift < 32 && count > 0; shift += 8) {
        int starts[257] = {0};
        for (int i = 0; i < count; i++)
            starts[(from[i].key >> shift & 255) + 1]++;
        if (starts[(from[0].key >> shift & 255) + 1] == count)
            continue;
        for (int byte = 0; byte < 256; byte++)
            starts[byte + 1] += starts[byte];
        for (int i = 0; i < count; i++)
            to[starts[from[i].key >> shift & 255]++] = from[i];
        cn_sort_key *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

void cn_particles_sort(cn_particles *particles, uint32_t (*key)(const cn_particle *particle))
{
    int count = 0;
    for (int i = 0; i < particles->count; i++)
        if (particles->items[i].role != CN_DROPPED)
            particles->keys[count++] = (cn_sort_key){key(&particles->items[i]), i};
    int in_order = 1;
    while (in_order < count && particles->keys[in_order - 1].key <= particles->keys[in_order].key)
        in_order++;
    if (in_order >= count) {
        cn_particles_compact(particles);
        return;
    }
    const cn_sort_key *order = cn_sort_keys(particles->keys, count);
    cn_particle *sorted = particles->spare;
    for (int i = 0; i < count; i++)
        sorted[i] = particles->items[order[i].index];
    particles->spare = particles->items;
    particles->items = sorted;
    particles->count = count;
}

uint32_t cn_float_key(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 31 ? ~bits : bits | 0x80000000u;
}

float cn_key_float(uint32_t key)
{
    const uint32_t bits = key >> 31 ? key & 0x7fffffffu : ~key;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
