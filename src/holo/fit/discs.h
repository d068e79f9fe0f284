/* A growing list of discs on the host, and its ordering. */
#ifndef CN_HOLO_FIT_DISCS_H
#define CN_HOLO_FIT_DISCS_H

#include "holo/fit/layout.h"

#include <stdint.h>

typedef struct cn_sort_key {
    uint32_t key;
    int index;
} cn_sort_key;

/* Starts as zeros. */
typedef struct cn_discs {
    cn_disc *items;
    int count, capacity;

    /* Scratch for `capacity` discs; twice as many keys. */
    cn_disc *spare;
    cn_sort_key *keys;
} cn_discs;

void cn_discs_free(cn_discs *discs);
cornu_status cn_discs_reserve(cn_discs *discs, int count, cn_error *error);
cornu_status cn_discs_append(cn_discs *discs, const cn_disc *items, int count, cn_error *error);

/* Stable and rising. `keys` has room for twice `count`; the result is in one half or the other. */
const cn_sort_key *cn_sort_keys(cn_sort_key *keys, int count);

/* Removes the dropped discs. */
void cn_discs_compact(cn_discs *discs);

/* Removes the dropped discs and puts the rest in stable, rising order of their keys. */
void cn_discs_sort(cn_discs *discs, uint32_t (*key)(const cn_disc *disc));

/* Keys that order numbers, and discs from the most significant down. */
uint32_t cn_float_key(float value);
uint32_t cn_strongest_first(const cn_disc *disc);

#endif
