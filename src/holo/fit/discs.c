#include "holo/fit/discs.h"

#include "core/arithmetic.h"

#include <stdlib.h>
#include <string.h>

void cn_discs_free(cn_discs *discs)
{
    free(discs->items);
    free(discs->spare);
    free(discs->keys);
    *discs = (cn_discs){0};
}

cornu_status cn_discs_reserve(cn_discs *discs, int count, cn_error *error)
{
    if (discs->items && count <= discs->capacity)
        return CORNU_OK;
    const size_t capacity = (size_t)CN_MAX(2 * count, 256);
    cn_discs grown = {
        .items = malloc(capacity * sizeof(cn_disc)),
        .count = discs->count,
        .capacity = (int)capacity,
        .spare = malloc(capacity * sizeof(cn_disc)),
        .keys = malloc(2 * capacity * sizeof(cn_sort_key)),
    };
    if (!grown.items || !grown.spare || !grown.keys) {
        cn_discs_free(&grown);
        return cn_out_of_memory(error);
    }
    if (discs->items)
        memcpy(grown.items, discs->items, (size_t)discs->count * sizeof(cn_disc));
    cn_discs_free(discs);
    *discs = grown;
    return CORNU_OK;
}

cornu_status cn_discs_append(cn_discs *discs, const cn_disc *items, int count, cn_error *error)
{
    CN_TRY(cn_discs_reserve(discs, discs->count + count, error));
    for (int i = 0; i < count; i++)
        discs->items[discs->count++] = items[i];
    return CORNU_OK;
}

void cn_discs_compact(cn_discs *discs)
{
    int kept = 0;
    while (kept < discs->count && discs->items[kept].role != CN_DROPPED)
        kept++;
    for (int i = kept; i < discs->count; i++)
        if (discs->items[i].role != CN_DROPPED)
            discs->items[kept++] = discs->items[i];
    discs->count = kept;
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

void cn_discs_sort(cn_discs *discs, uint32_t (*key)(const cn_disc *disc))
{
    int count = 0;
    for (int i = 0; i < discs->count; i++)
        if (discs->items[i].role != CN_DROPPED)
            discs->keys[count++] = (cn_sort_key){key(&discs->items[i]), i};
    int in_order = 1;
    while (in_order < count && discs->keys[in_order - 1].key <= discs->keys[in_order].key)
        in_order++;
    if (in_order >= count) {
        cn_discs_compact(discs);
        return;
    }
    const cn_sort_key *order = cn_sort_keys(discs->keys, count);
    cn_disc *sorted = discs->spare;
    for (int i = 0; i < count; i++)
        sorted[i] = discs->items[order[i].index];
    discs->spare = discs->items;
    discs->items = sorted;
    discs->count = count;
}

uint32_t cn_float_key(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 31 ? ~bits : bits | 0x80000000u;
}

uint32_t cn_strongest_first(const cn_disc *disc)
{
    return ~cn_float_key(disc->significance);
}
