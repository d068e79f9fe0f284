#include "core/nearest.h"

#include "core/arithmetic.h"

#include <math.h>

/* A range of sites is split by its middle one, until it is this short. */
enum { LEAF_SITES = 12, MAX_DEPTH = 40 };
enum { SHARED_SITES = 800 }; /* fewer are not worth waking a thread */

typedef struct range {
    int begin, end;
    double distance2; /* in a search: no site of the range is nearer */
} range;

static int longest_axis(const cn_site *sites, int count)
{
    double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (int i = 0; i < count; i += 1 + count / 32)
        for (int axis = 0; axis < 3; axis++) {
            low[axis] = CN_MIN(low[axis], sites[i].at[axis]);
            high[axis] = CN_MAX(high[axis], sites[i].at[axis]);
        }
    const int across = high[1] - low[1] > high[0] - low[0];
    return high[2] - low[2] > high[across] - low[across] ? 2 : across;
}

/* Hoare's selection: site `rank` ends with none greater before it and none less after it. */
static void select_rank(cn_site *sites, int count, int rank, int axis)
{
    for (int low = 0, high = count - 1; low < high;) {
        const double pivot = sites[rank].at[axis];
        int left = low, right = high;
        while (left <= right) {
            while (sites[left].at[axis] < pivot)
                left++;
            while (sites[right].at[axis] > pivot)
                right--;
            if (left <= right) {
                const cn_site moved = sites[left];
                sites[left++] = sites[right];
                sites[right--] = moved;
            }
        }
        if (right < rank)
            low = left;
        if (left > rank)
            high = right;
    }
}

/* Gives the place of the middle site. */
static int split(cn_site *sites, int count)
{
    const int axis = longest_axis(sites, count), middle = count / 2;
    select_rank(sites, count, middle, axis);
    sites[middle].axis = axis;
    return middle;
}

cn_tree cn_tree_build(cn_site *sites, int count)
{
    range pending[MAX_DEPTH] = {{0, count, 0}};
    for (int depth = 1; depth > 0;) {
        range part = pending[--depth];
        while (part.end - part.begin > LEAF_SITES) {
            const int middle = part.begin + split(sites + part.begin, part.end - part.begin);
            pending[depth++] = (range){middle + 1, part.end, 0};
            part.end = middle;
        }
    }
    return (cn_tree){sites, count};
}

static void build_half(void *argument, size_t half, int worker)
{
    (void)worker;
    const cn_tree *tree = argument;
    const int middle = tree->count / 2;
    cn_tree_build(tree->sites + (half ? middle + 1 : 0), half ? tree->count - middle - 1 : middle);
}

cn_tree cn_tree_build_in_pool(cn_pool *pool, cn_site *sites, int count)
{
    if (count < SHARED_SITES)
        return cn_tree_build(sites, count);
    cn_tree tree = {sites, count};
    split(sites, count);
    cn_pool_run(pool, 2, build_half, &tree);
    return tree;
}

cn_tree cn_tree_of_points(cn_site *sites, cn_points points)
{
    for (size_t i = 0; i < points.count; i++) {
        const double *at = points.items[i].at;
        sites[i] = (cn_site){.at = {at[0], at[1], at[2]}, .index = (int32_t)i};
    }
    return cn_tree_build(sites, (int)points.count);
}

typedef struct search {
    double at[3], scale[3], limit2;
    int most, count;
    cn_neighbour *found;
} search;

static inline void consider(search *query, const cn_site *site)
{
    const double x = (site->at[0] - query->at[0]) * query->scale[0];
    const double y = (site->at[1] - query->at[1]) * query->scale[1];
    const double z = (site->at[2] - query->at[2]) * query->scale[2];
    const double distance2 = x * x + y * y + z * z;
    if (!(distance2 < query->limit2))
        return;
    int place = query->count < query->most ? query->count++ : query->most - 1;
    for (; place > 0 && query->found[place - 1].distance2 > distance2; place--)
        query->found[place] = query->found[place - 1];
    query->found[place] = (cn_neighbour){distance2, site->index};
    if (query->count == query->most)
        query->limit2 = query->found[query->most - 1].distance2;
}

int cn_tree_nearest(const cn_tree *tree, const double at[3], const double scale[3], double limit2,
                    int most, cn_neighbour *found)
{
    search query = {{at[0], at[1], at[2]}, {scale[0], scale[1], scale[2]}, limit2, most, 0, found};
    range pending[MAX_DEPTH];
    pending[0] = (range){0, tree->count, 0};
    for (int depth = 1; depth > 0;) {
        range part = pending[--depth];
        if (part.distance2 >= query.limit2)
            continue;
        while (part.end - part.begin > LEAF_SITES) {
            const int middle = part.begin + (part.end - part.begin) / 2;
            const cn_site *parting = &tree->sites[middle];
            const double offset =
                (at[parting->axis] - parting->at[parting->axis]) * scale[parting->axis];
            const bool below = offset < 0;
            if (offset * offset < query.limit2) {
                consider(&query, parting);
                pending[depth++] = (range){below ? middle + 1 : part.begin,
                                           below ? part.end : middle, offset * offset};
            }
            part.begin = below ? part.begin : middle + 1;
            part.end = below ? middle : part.end;
        }
        for (int i = part.begin; i < part.end; i++)
            consider(&query, &tree->sites[i]);
    }
    return query.count;
}
