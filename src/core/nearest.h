/* Nearest neighbours in three dimensions, by a k-d tree that lives in an array of sites. */
#ifndef CN_CORE_NEAREST_H
#define CN_CORE_NEAREST_H

#include "core/points.h"
#include "core/pool.h"

typedef struct cn_site {
    double at[3];
    int32_t index; /* the caller's */
    int32_t axis;  /* the tree's */
} cn_site;

typedef struct cn_tree {
    cn_site *sites;
    int count;
} cn_tree;

typedef struct cn_neighbour {
    double distance2;
    int32_t index;
} cn_neighbour;

/* Reorders the sites. */
cn_tree cn_tree_build(cn_site *sites, int count);

/* The same tree, on two threads. */
cn_tree cn_tree_build_in_pool(cn_pool *pool, cn_site *sites, int count);

/* The same for points, numbered from 0. `sites` has room for them all. */
cn_tree cn_tree_of_points(cn_site *sites, cn_points points);

/* Finds the `most` nearest sites whose squared distance is below `limit2`, nearest first, and says
 * how many there are. Distances along each axis are multiplied by its scale. */
int cn_tree_nearest(const cn_tree *tree, const double at[3], const double scale[3], double limit2,
                    int most, cn_neighbour *found);

#endif
