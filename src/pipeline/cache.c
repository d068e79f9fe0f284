/* Eviction is by GreedyDual-Size (Cao and Irani 1997): a result's priority is its cost for each
 * byte, above that of the last one evicted. Least-recently-used would let a recording's images push
 * out its tables, which are small and took just as long. */
#include "pipeline/cache.h"

#include "operation/context.h"
#include "os/threads.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 1 << 16, ALLOCATION_BYTES = 32 };

struct cornu_cache {
    atomic_int references;
    atomic_size_t computed, recalled;
    size_t budget;

    cn_mutex lock; /* of all that follows */
    size_t bytes, count;
    double inflation;
    cn_kept *buckets[BUCKETS];
};

cn_kept *cn_kept_create(void)
{
    cn_kept *kept = malloc(sizeof *kept);
    if (kept)
        *kept = (cn_kept){.references = 1, .bytes = sizeof *kept + ALLOCATION_BYTES};
    return kept;
}

void cn_kept_release(cn_kept *kept)
{
    if (!kept || --kept->references > 0)
        return;
    for (size_t i = 0; i < kept->count; i++)
        cn_datum_clear(&kept->pieces[i].datum);
    free(kept->pieces);
    free(kept);
}

static size_t text_bytes(const char *text)
{
    return text ? strlen(text) + ALLOCATION_BYTES : 0;
}

static size_t table_bytes(const cornu_table *table)
{
    size_t bytes = sizeof *table;
    for (size_t i = 0; i < table->column_count; i++) {
        const cn_column *column = &table->columns[i];
        char *const *texts = column->type == CORNU_COLUMN_TEXT ? column->texts : column->spellings;
        bytes += sizeof *column + text_bytes(column->name) +
                 table->capacity * sizeof(double) * (column->spellings ? 2 : 1);
        for (size_t row = 0; texts && row < table->rows; row++)
            bytes += text_bytes(texts[row]);
    }
    return bytes;
}

bool cn_kept_add(cn_kept *kept, size_t time, const cn_datum *piece)
{
    if (kept->count == kept->capacity) {
        cn_kept_piece *grown = realloc(kept->pieces, (2 * kept->capacity + 1) * sizeof *grown);
        if (!grown)
            return false;
        kept->bytes += (kept->capacity + 1) * sizeof *grown;
        kept->pieces = grown;
        kept->capacity = 2 * kept->capacity + 1;
    }
    cn_error unused;
    cn_datum copy = {.step = piece->step};
    if (cn_datum_detach(&copy, piece, &unused) != CORNU_OK)
        return false;
    kept->pieces[kept->count++] = (cn_kept_piece){time, copy};
    if (!piece->image) {
        kept->bytes += copy.table ? table_bytes(copy.table) : text_bytes(copy.scalar);
        return true;
    }
    const char *drawing = piece->image->drawing;
    copy.image->drawing = drawing ? strdup(drawing) : NULL;
    kept->bytes += sizeof *copy.image + cn_image_bytes(copy.image) + text_bytes(drawing);
    return !drawing || copy.image->drawing;
}

cornu_status cornu_cache_create(cornu_context *context, const char *budget, cornu_cache **cache)
{
    static const cornu_field field = {
        .name = "cache", .type = CN_BYTES, .default_value = "1GB", .maximum = "1000TB"};
    cn_value bytes;
    *cache = NULL;
    CN_TRY(cn_value_parse(&field, budget, &bytes, &context->error));
    cornu_cache *made = *cache = calloc(1, sizeof *made);
    if (!made)
        return cn_out_of_memory(&context->error);
    made->references = 1;
    made->budget = (size_t)fmax(bytes.number, 0);
    made->lock = (cn_mutex)CN_MUTEX;
    return CORNU_OK;
}

cornu_cache *cn_cache_retain(cornu_cache *cache)
{
    if (cache)
        cache->references++;
    return cache;
}

static void remove_at(cornu_cache *cache, cn_kept **place)
{
    cn_kept *kept = *place;
    *place = kept->next;
    cache->bytes -= kept->bytes;
    cache->count--;
    cn_kept_release(kept);
}

void cornu_cache_release(cornu_cache *cache)
{
    if (!cache || --cache->references > 0)
        return;
    for (size_t i = 0; i < BUCKETS; i++)
        while (cache->buckets[i])
            remove_at(cache, &cache->buckets[i]);
    free(cache);
}

double cornu_cache_get(cornu_cache *cache, const char *name)
{
    cn_lock(&cache->lock);
    const size_t bytes = cache->bytes;
    cn_unlock(&cache->lock);
    return strcmp(name, "bytes") == 0      ? (double)bytes
           : strcmp(name, "computed") == 0 ? (double)cache->computed
           : strcmp(name, "recalled") == 0 ? (double)cache->recalled
                                           : NAN;
}

size_t cn_cache_largest(const cornu_cache *cache)
{
    return cache->budget / 4;
}

void cn_cache_count(cornu_cache *cache, bool is_recalled)
{
    ++*(is_recalled ? &cache->recalled : &cache->computed);
}

static cn_kept **place_of(cornu_cache *cache, uint64_t key)
{
    cn_kept **place = &cache->buckets[(key ^ key >> 32) % BUCKETS];
    while (*place && (*place)->key != key)
        place = &(*place)->next;
    return place;
}

static void renew(const cornu_cache *cache, cn_kept *kept)
{
    kept->priority = cache->inflation + kept->seconds / (double)kept->bytes;
}

static int by_priority(const void *first, const void *second)
{
    const double a = (*(cn_kept *const *)first)->priority,
                 b = (*(cn_kept *const *)second)->priority;
    return (a > b) - (a < b);
}

/* It frees an eighth of the budget more than it must, so that sorting is rare. */
static bool make_room(cornu_cache *cache, size_t bytes)
{
    if (cache->bytes + bytes <= cache->budget)
        return true;
    cn_kept **all = malloc((cache->count + 1) * sizeof(cn_kept *));
    if (!all)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < BUCKETS; i++)
        for (cn_kept *kept = cache->buckets[i]; kept; kept = kept->next)
            all[count++] = kept;
    qsort(all, count, sizeof(cn_kept *), by_priority);
    for (size_t i = 0; i < count && cache->bytes + bytes > cache->budget / 8 * 7; i++) {
        cache->inflation = all[i]->priority;
        remove_at(cache, place_of(cache, all[i]->key));
    }
    free(all);
    return true;
}

void cn_cache_put(cornu_cache *cache, uint64_t key, cn_kept *kept)
{
    cn_lock(&cache->lock);
    cn_kept **old = place_of(cache, key);
    const bool fits = kept->bytes <= cn_cache_largest(cache);
    if (fits && *old && (*old)->until <= kept->until)
        remove_at(cache, old);
    if (fits && !*place_of(cache, key) && make_room(cache, kept->bytes)) {
        kept->key = key;
        renew(cache, kept);
        *place_of(cache, key) = kept;
        cache->bytes += kept->bytes;
        cache->count++;
    } else {
        cn_kept_release(kept);
    }
    cn_unlock(&cache->lock);
}

cn_kept *cn_cache_find(cornu_cache *cache, uint64_t key)
{
    cn_lock(&cache->lock);
    cn_kept *kept = *place_of(cache, key);
    if (kept) {
        kept->references++;
        renew(cache, kept);
    }
    cn_unlock(&cache->lock);
    return kept;
}
