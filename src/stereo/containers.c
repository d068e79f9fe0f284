#include "stereo/containers.h"

#include "core/arithmetic.h"
#include "core/hash.h"

#include <string.h>

bool cn_make_room(void *items, size_t *capacity, size_t count, size_t item_size)
{
    if (count <= *capacity)
        return true;
    const size_t wanted = CN_MAX(count, 2 * *capacity);
    void *memory = NULL;
    memcpy(&memory, items, sizeof memory);
    memory = wanted <= SIZE_MAX / item_size ? realloc(memory, wanted * item_size) : NULL;
    if (!memory)
        return false;
    memcpy(items, &memory, sizeof memory);
    *capacity = wanted;
    return true;
}

cornu_status cn_bytes_append(cn_bytes *list, const void *bytes, size_t size, cn_error *error)
{
    if (size == 0)
        return CORNU_OK;
    if (!cn_list_reserve(list, list->count + size))
        return cn_out_of_memory(error);
    memcpy(list->items + list->count, bytes, size);
    list->count += size;
    return CORNU_OK;
}

uint64_t cn_hash_numbers(const uint64_t *numbers, size_t count)
{
    uint64_t hash = 1;
    for (size_t i = 0; i < count; i++)
        hash = cn_random_bits(hash, numbers[i]);
    return hash;
}

uint64_t cn_hash_bytes(const void *bytes, size_t size)
{
    return cn_hash(CN_HASH_START, bytes, size);
}

struct cn_map_entry {
    uint64_t key, value; /* the lowest bit of a key marks its entry as taken */
};

static struct cn_map_entry *entry_for(const cn_map *map, uint64_t key)
{
    size_t place = key >> 1;
    for (;; place++) {
        struct cn_map_entry *entry = &map->entries[place & (map->capacity - 1)];
        if (entry->key == 0 || entry->key == (key | 1))
            return entry;
    }
}

uint64_t cn_map_get(const cn_map *map, uint64_t key)
{
    return map->count ? entry_for(map, key)->value : 0;
}

static cornu_status enlarge(cn_map *map, cn_error *error)
{
    cn_map larger = {.count = map->count, .capacity = CN_MAX(2 * map->capacity, 16)};
    larger.entries = calloc(larger.capacity, sizeof *larger.entries);
    if (!larger.entries)
        return cn_out_of_memory(error);
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].key)
            *entry_for(&larger, map->entries[i].key) = map->entries[i];
    free(map->entries);
    *map = larger;
    return CORNU_OK;
}

cornu_status cn_map_set(cn_map *map, uint64_t key, uint64_t value, cn_error *error)
{
    if (2 * map->count >= map->capacity)
        CN_TRY(enlarge(map, error));
    struct cn_map_entry *entry = entry_for(map, key);
    map->count += entry->key == 0;
    *entry = (struct cn_map_entry){key | 1, value};
    return CORNU_OK;
}

void cn_map_clear(cn_map *map)
{
    free(map->entries);
    *map = (cn_map){0};
}
