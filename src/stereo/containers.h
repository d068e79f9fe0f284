/* A list that grows, and a map from hashed keys to numbers. Both start as zeros. */
#ifndef CN_STEREO_CONTAINERS_H
#define CN_STEREO_CONTAINERS_H

#include "core/error.h"
#include "core/random.h"

#include <stdbool.h>
#include <stdlib.h>

/* Release with free(list.items). */
#define CN_LIST(type)                                                                              \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* `items` is the address of the list's pointer. False when memory ran out. */
bool cn_make_room(void *items, size_t *capacity, size_t count, size_t item_size);

#define cn_list_reserve(list, wanted)                                                              \
    cn_make_room(&(list)->items, &(list)->capacity, wanted, sizeof *(list)->items)

/* Gives a status. The item comes last, so that it may be a literal with commas. */
#define cn_list_add(list, error, ...)                                                              \
    (cn_list_reserve(list, (list)->count + 1)                                                      \
         ? ((list)->items[(list)->count] = (__VA_ARGS__), (list)->count++, CORNU_OK)               \
         : cn_out_of_memory(error))

typedef CN_LIST(uint8_t) cn_bytes;
typedef CN_LIST(uint32_t) cn_numbers;

cornu_status cn_bytes_append(cn_bytes *list, const void *bytes, size_t size, cn_error *error);

/* Keys are 64-bit hashes, and two that are equal are taken to mean the same. */
uint64_t cn_hash_numbers(const uint64_t *numbers, size_t count);
uint64_t cn_hash_bytes(const void *bytes, size_t size);
#define CN_KEY(...)                                                                                \
    cn_hash_numbers((const uint64_t[]){__VA_ARGS__},                                               \
                    sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

typedef struct cn_map {
    struct cn_map_entry *entries;
    size_t count, capacity;
} cn_map;

/* 0 for a key that was never set, so an index is stored plus one. */
uint64_t cn_map_get(const cn_map *map, uint64_t key);
cornu_status cn_map_set(cn_map *map, uint64_t key, uint64_t value, cn_error *error);
void cn_map_clear(cn_map *map);

#endif
