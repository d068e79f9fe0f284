/* A flow on a regular grid. */
#ifndef CN_TRACK_MOTION_LATTICE_H
#define CN_TRACK_MOTION_LATTICE_H

#include "track/motion/local_fit.h"

typedef struct cn_lattice {
    double origin[3], spacing;
    size_t counts[3], size; /* x runs fastest */
} cn_lattice;

/* In um and the detections' unit of time. From the velocity on, NaN where it is unknown. */
typedef struct cn_flow_node {
    int64_t frame;
    double time, at[3];
    double velocity[3], errors[3], vorticity[3], divergence;
    double gain; /* see local_fit.h */
} cn_flow_node;

/* 1, 2, 2.5 or 5 times a power of ten, for about this many nodes. */
double cn_round_spacing(const cn_tracers *tracers, double nodes);

/* The multiples of the spacing within the tracers' box; along an axis that has none, its middle.
 * False if they are more than `most`. */
bool cn_lattice_over(const cn_tracers *tracers, double spacing, double most, cn_lattice *lattice);

/* Sets all but the nodes' frame and time. */
void cn_lattice_fill(cn_pool *pool, const cn_lattice *lattice, const cn_swarm *swarm,
                     const cn_local_model *model, double cell, cn_flow_node *nodes);

/* Pools the tracers for their mean over time, in cells that blur nothing that they could resolve.
 */
void cn_pool_for_mean(cn_tracers *tracers);

#endif
