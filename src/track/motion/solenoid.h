/* Takes the divergence out of a flow on a grid. */
#ifndef CN_TRACK_MOTION_SOLENOID_H
#define CN_TRACK_MOTION_SOLENOID_H

#include "track/motion/lattice.h"

/* Squares, summed over nodes and axes. */
typedef struct cn_projection_sums {
    double changes, errors, velocities;
    size_t inner_nodes;
} cn_projection_sums;

/* Makes the least change, in units of each velocity's uncertainty, after which central differences
 * give no divergence at any node whose neighbours are all known. Adds to the sums. False when
 * memory ran out. */
bool cn_remove_divergence(const cn_lattice *lattice, const cn_local_model *model,
                          cn_flow_node *nodes, cn_projection_sums *sums);

#endif
