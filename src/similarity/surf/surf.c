/* Runs SURF's stages. Pixels and descriptors stay on the device; the host only puts the list of
 * points in order, and judges the nearest neighbours. */
#include "core/arithmetic.h"
#include "similarity/keypoints.h"
#include "similarity/surf/order.h"
#include "similarity/surf/stages.h"

#include <math.h>
#include <stdlib.h>

/* Of descriptors that differ by rounding alone. */
static const float equal_dot = 1 - 1e-5f;

/* Host memory that only grows. */
typedef struct list {
    void *items;
    size_t bytes;
} list;

typedef struct features {
    list points; /* as their descriptors lie, with padding */
    int count;
    cn_descriptors descriptors;
} features;

struct cn_surf {
    cn_arena arena;
    cn_surf_options options;
    features sides[CN_SIDES];
    cn_integral integral;
    cn_peaks peaks;
    cn_buffer *ordered;
    cn_surf_neighbours neighbours;
    list found, nearest, claims, matches;
};

cn_surf *cn_surf_create(cn_device *device, cn_surf_options options)
{
    cn_surf *surf = calloc(1, sizeof *surf);
    if (surf) {
        surf->arena.device = device;
        surf->options = options;
    }
    return surf;
}

void cn_surf_release(cn_surf *surf)
{
    if (!surf)
        return;
    for (int side = 0; side < CN_SIDES; side++)
        free(surf->sides[side].points.items);
    free(surf->found.items);
    free(surf->nearest.items);
    free(surf->claims.items);
    free(surf->matches.items);
    cn_arena_clear(&surf->arena);
    free(surf);
}

/* Growing loses the contents. */
static cornu_status reserve(list *memory, size_t bytes, cn_error *error)
{
    if (memory->items && memory->bytes >= bytes)
        return CORNU_OK;
    free(memory->items);
    memory->bytes = 2 * bytes + 1;
    memory->items = malloc(memory->bytes);
    return memory->items ? CORNU_OK : cn_out_of_memory(error);
}

static size_t padded_count(const features *side)
{
    return (size_t)side->descriptors.blocks.all * CN_BLOCK;
}

/* Leaves room, so that a stream of similar frames does not allocate again and again. */
static void reserve_on_device(cn_surf *surf, cn_buffer **buffer, size_t bytes)
{
    if (!*buffer || (*buffer)->bytes < bytes)
        cn_arena_reserve(&surf->arena, buffer, bytes + bytes / 2);
}

cornu_status cn_surf_find(cn_surf *surf, cn_side side, cn_byte_image image, cn_error *error)
{
    cn_device *device = surf->arena.device;
    features *own = &surf->sides[side];
    own->count = 0;
    own->descriptors.blocks = (cn_blocks){0};
    if (CN_MIN(image.width, image.height) <= 2 * CN_PEAK_MARGIN)
        return CORNU_OK;
    cn_integrate(&surf->arena, image, &surf->integral);
    cn_detect(&surf->arena, &surf->integral, surf->options.threshold, &surf->peaks);

    uint32_t count = 0;
    CN_TRY(cn_buffer_read(device, surf->peaks.count, 0, &count, sizeof count, error));
    const size_t room = ((size_t)count + CN_BLOCK + CN_BLOCK) * sizeof(cn_keypoint);
    CN_TRY(reserve(&surf->found, room, error));
    CN_TRY(reserve(&own->points, room, error));
    CN_TRY(cn_buffer_read(device, surf->peaks.points, 0, surf->found.items,
                          count * sizeof(cn_keypoint), error));
    own->count = CN_MIN((int)count, surf->options.max_points);
    own->descriptors.blocks =
        cn_order_keypoints(surf->found.items, count, (size_t)own->count, own->points.items);

    const size_t points = padded_count(own);
    reserve_on_device(surf, &surf->ordered, points * sizeof(cn_keypoint));
    reserve_on_device(surf, &own->descriptors.numbers, points * CN_DESCRIPTOR * sizeof(float));
    cn_buffer_write(device, surf->ordered, 0, own->points.items, points * sizeof(cn_keypoint));
    cn_describe(device, &surf->integral, surf->ordered, own->descriptors.blocks.all,
                own->descriptors.numbers);
    return cn_device_status(device, error);
}

static float squared_distance(float dot)
{
    return dot >= equal_dot ? 0 : 2 - 2 * dot;
}

/* Leaves each point sought with the point that it chooses, or -1.
 *
 * A repeated pattern fails the ratio test even against itself. So a point that is in the same
 * place as before, and has an equal, chooses itself. */
static void choose(const cn_surf *surf, cn_nearest *nearest)
{
    const features *reference = &surf->sides[CN_REFERENCE], *compared = &surf->sides[CN_COMPARED];
    const cn_keypoint *sought = reference->points.items, *offered = compared->points.items;
    const float limit = surf->options.ratio * surf->options.ratio;
    size_t twin = 0;
    for (size_t i = 0; i < padded_count(reference); i++) {
        while (twin + 1 < padded_count(compared) && offered[twin].place < sought[i].place)
            twin++;
        const float distance = squared_distance(nearest[i].best);
        if (distance == 0 && offered[twin].place == sought[i].place &&
            offered[twin].strength == sought[i].strength)
            nearest[i] = (cn_nearest){.best = 1, .point = (int)twin};
        else if (!(distance < limit * squared_distance(nearest[i].second)))
            nearest[i].point = -1;
    }
}

/* Of the points that choose the same one, the nearest has it. */
static int settle(const cn_surf *surf, const cn_nearest *nearest, int *claims, cn_match *matches)
{
    const features *reference = &surf->sides[CN_REFERENCE], *compared = &surf->sides[CN_COMPARED];
    const cn_keypoint *sought = reference->points.items, *offered = compared->points.items;
    const int points = (int)padded_count(reference);
    for (size_t i = 0; i < padded_count(compared); i++)
        claims[i] = -1;
    for (int i = 0; i < points; i++) {
        const int chosen = nearest[i].point;
        if (chosen >= 0 && (claims[chosen] < 0 || nearest[i].best > nearest[claims[chosen]].best))
            claims[chosen] = i;
    }
    int count = 0;
    for (int i = 0; i < points; i++) {
        if (nearest[i].point < 0 || claims[nearest[i].point] != i)
            continue;
        const cn_keypoint a = sought[i], b = offered[nearest[i].point];
        matches[count++] = (cn_match){
            {a.x, b.x}, {a.y, b.y}, {a.scale, b.scale}, sqrtf(squared_distance(nearest[i].best))};
    }
    return count;
}

cornu_status cn_surf_match(cn_surf *surf, cn_matches *matches, cn_error *error)
{
    const features *reference = &surf->sides[CN_REFERENCE], *compared = &surf->sides[CN_COMPARED];
    *matches = (cn_matches){.keypoints = {reference->count, compared->count}};
    if (!reference->count || !compared->count)
        return CORNU_OK;
    const size_t points = padded_count(reference);
    CN_TRY(reserve(&surf->nearest, points * sizeof(cn_nearest), error));
    CN_TRY(reserve(&surf->claims, padded_count(compared) * sizeof(int), error));
    CN_TRY(reserve(&surf->matches, points * sizeof(cn_match), error));
    cn_find_nearest(&surf->arena, reference->descriptors, compared->descriptors, &surf->neighbours);
    CN_TRY(cn_buffer_read(surf->arena.device, surf->neighbours.nearest, 0, surf->nearest.items,
                          points * sizeof(cn_nearest), error));
    choose(surf, surf->nearest.items);
    matches->items = surf->matches.items;
    matches->count = settle(surf, surf->nearest.items, surf->claims.items, surf->matches.items);
    return CORNU_OK;
}
