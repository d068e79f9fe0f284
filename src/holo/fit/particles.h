/* A growing list of particles on the host, and its ordering. */
#ifndef CN_HOLO_FIT_PARTICLES_H
#define CN_HOLO_FIT_PARTICLES_H

#include "holo/fit/layout.h"

#include <stdint.h>

typedef struct cn_sort_key {
    uint32_t key;
    int index;
} cn_sort_key;

/* Starts as zeros. */
typedef struct cn_particles {
    cn_particle *items;
    int count, capacity;

    /* Scratch for `capacity` particles; twice as many keys. */
    cn_particle *spare;
    cn_sort_key *keys;
} cn_particles;

void cn_particles_free(cn_particles *particles);
cornu_status cn_particles_reserve(cn_particles *particles, int count, cn_error *error);
cornu_status cn_particles_append(cn_particles *particles, const cn_particle *items, int count,
                                 cn_error *error);

/* Stable and rising. `keys` has room for twice `count`; the result is in one half or the other. */
const cn_sort_key *cn_sort_keys(cn_sort_key *keys, int count);

/* Removes the dropped particles. */
void cn_particles_compact(cn_particles *particles);

/* Removes the dropped particles and puts the rest in stable, rising order of their keys. */
void cn_particles_sort(cn_particles *particles, uint32_t (*key)(const cn_particle *particle));

/* A key that orders numbers, and its number. */
uint32_t cn_float_key(float value);
float cn_key_float(uint32_t key);

#endif
