/* The velocities that a field is fitted to. */
#ifndef CN_TRACK_MOTION_TRACERS_H
#define CN_TRACK_MOTION_TRACERS_H

#include "core/nearest.h"
#include "track/motion/input.h"

/* Errors along a track are not independent, so whole tracks are dealt into groups that are. */
enum { CN_TRACER_GROUPS = 8 };

typedef struct cn_tracer {
    double at[3], velocity[3];
    double weight; /* 1 for a usual detection */
    int32_t group, frame;
    float errors[3]; /* of the velocity, which pooling does not lessen */
} cn_tracer;

/* In order of frame. */
typedef struct cn_tracers {
    cn_tracer *items; /* release it with free, also after a failure */
    int32_t count;
    double low[3], high[3]; /* the box that they span */
    double variance;        /* of a usual velocity, summed over the axes */
    double cell;            /* its side, once they are pooled; else 0 */
} cn_tracers;

/* One for each detection that has a velocity, at its smoothed position. */
cornu_status cn_tracers_of(cn_pool *pool, const cn_motion *motion, cn_tracers *tracers,
                           cn_error *error);

/* The side of the cubes whose corners number about `count` in the tracers' box. */
double cn_tracers_spacing(const cn_tracers *tracers, double count);

/* Merges those of a group in each cube, whatever their frame. */
void cn_tracers_pool(cn_tracers *tracers, double cell);

/* Some of them, with a tree to find them by. */
typedef struct cn_swarm {
    cn_tracer *items;
    cn_tree tree;
} cn_swarm;

/* Drops those whose velocity none around them shares, as wrong links give, and moves the rest up.
 * `variance` is the tracers' own, and `sites` has room for `count`. */
cn_swarm cn_swarm_of(cn_tracer *items, int32_t count, double variance, cn_site *sites);

static inline int cn_swarm_nearest(const cn_swarm *swarm, const double at[3], int most,
                                   cn_neighbour *found)
{
    return cn_tree_nearest(&swarm->tree, at, (const double[]){1, 1, 1}, 1e300, most, found);
}

#endif
