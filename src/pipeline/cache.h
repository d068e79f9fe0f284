/* The inside of cornu_cache: results in host memory under keys, within a budget. */
#ifndef CN_PIPELINE_CACHE_H
#define CN_PIPELINE_CACHE_H

#include "pipeline/datum.h"

#include <cornu/cache.h>

typedef struct cn_kept_piece {
    size_t time; /* of the pass that gave it */
    cn_datum datum;
} cn_kept_piece;

/* What one output gave, in order. It does not change once the cache has it. */
typedef struct cn_kept {
    atomic_int references;
    cn_kept_piece *pieces;
    size_t count, capacity, bytes;
    double seconds; /* that it took to compute */
    /* Of a node with state: the last pass that it covers, and whether that was the flush. */
    size_t until;
    bool is_flushed;

    /* The cache's own. */
    uint64_t key;
    double priority;
    struct cn_kept *next;
} cn_kept;

/* NULL when memory ran out. */
cn_kept *cn_kept_create(void);
void cn_kept_release(cn_kept *kept);

/* Adds a copy. False when memory ran out. */
bool cn_kept_add(cn_kept *kept, size_t time, const cn_datum *piece);

/* NULL gives NULL. */
cornu_cache *cn_cache_retain(cornu_cache *cache);

/* The most bytes that one cn_kept may have. */
size_t cn_cache_largest(const cornu_cache *cache);
void cn_cache_count(cornu_cache *cache, bool is_recalled);

/* Takes the reference. Of two under one key, the one that covers more passes stays. */
void cn_cache_put(cornu_cache *cache, uint64_t key, cn_kept *kept);

/* A new reference, or NULL. */
cn_kept *cn_cache_find(cornu_cache *cache, uint64_t key);

#endif
