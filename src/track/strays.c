#include "track/strays.h"

#include "track/gate.h"

#include <stdlib.h>

enum { SHORTEST_TRACK = 5 };

/* Of the distance between strays. False detections get gates about as wide as that distance. */
static const double WIDEST_GATE = 0.25;

typedef struct stray_set {
    cn_points points;
    int32_t *origins; /* their places among all points */
    int32_t *next;
    bool *has_forerunner;
} stray_set;

static void gather(const cn_points *points, const int32_t *next, stray_set *strays)
{
    for (size_t i = 0; i < points->count; i++)
        if (next[i] >= 0)
            strays->has_forerunner[next[i]] = true;
    for (size_t i = 0; i < points->count; i++) {
        if (next[i] < 0 && !strays->has_forerunner[i]) {
            strays->origins[strays->points.count] = (int32_t)i;
            strays->points.items[strays->points.count++] = points->items[i];
        }
        strays->has_forerunner[i] = false;
    }
}

static void keep_long_tracks(const stray_set *strays, int32_t *next)
{
    for (int32_t first = 0; first < (int32_t)strays->points.count; first++) {
        if (strays->has_forerunner[first])
            continue;
        int length = 1;
        for (int32_t i = strays->next[first]; i >= 0; i = strays->next[i], length++)
            strays->has_forerunner[i] = true;
        for (int32_t i = first; length >= SHORTEST_TRACK && strays->next[i] >= 0;
             i = strays->next[i])
            next[strays->origins[i]] = strays->origins[strays->next[i]];
    }
}

static cornu_status link_set(cn_pool *pool, const stray_set *strays, const cn_link_options *options,
                             int32_t *next, cn_error *error)
{
    if (strays->points.count < SHORTEST_TRACK)
        return CORNU_OK;
    double gate[2];
    CN_TRY(cn_link(pool, &strays->points, options, strays->next, gate, error));
    if (gate[0] < WIDEST_GATE * cn_crowd_of(&strays->points).spacing)
        keep_long_tracks(strays, next);
    return CORNU_OK;
}

cornu_status cn_link_strays(cn_pool *pool, const cn_points *points, const cn_link_options *options,
                            int32_t *next, cn_error *error)
{
    stray_set strays = {.points.items = calloc(points->count, sizeof(cn_point)),
                        .origins = calloc(points->count, sizeof(int32_t)),
                        .next = calloc(points->count, sizeof(int32_t)),
                        .has_forerunner = calloc(points->count, sizeof(bool))};
    const bool has_room =
        strays.points.items && strays.origins && strays.next && strays.has_forerunner;
    if (has_room)
        gather(points, next, &strays);
    const cornu_status status =
        has_room ? link_set(pool, &strays, options, next, error) : cn_out_of_memory(error);
    free(strays.points.items);
    free(strays.origins);
    free(strays.next);
    free(strays.has_forerunner);
    return status;
}
